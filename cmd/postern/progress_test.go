package main

import (
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/workspace/transfer"
)

func TestProgressIsOneLineThatIsErased(t *testing.T) {
	t.Parallel()
	var terminal strings.Builder
	line := progressLine{terminal: &terminal}
	line.draw(transfer.Progress{Stage: transfer.Storing, Done: 500, Total: 2000})
	line.draw(transfer.Progress{Stage: transfer.Finishing})
	line.erase()
	if want := eraseLine + "Importing: 500 of 2,000 rows (25%)" + eraseLine + "Finishing…" + eraseLine; terminal.String() != want {
		t.Errorf("drew %q, want %q", terminal.String(), want)
	}
}

func TestProgressStaysOutOfAPipe(t *testing.T) {
	t.Parallel()
	if _, stderr, code := withDatabase(t).piping("name\nAda\n").run(importInto("contacts", "-")...); code != 0 || stderr != "" {
		t.Errorf("exit code %d, standard error %q", code, stderr)
	}
}
