package mcptest

import (
	"bufio"
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Errand is a piece of work on a workspace's records, with the answers that it must get.
type Errand struct {
	// URL is the endpoint's, and Revision is Modern or Legacy.
	URL      string `json:"url"`
	Revision string `json:"revision"`
	// Key may read, write and delete. ReadOnlyKey holds mcp:read alone, until Revoke ends it.
	Key         string `json:"key"`
	ReadOnlyKey string `json:"readOnlyKey"`
	Revoke      func() `json:"-"`

	Object string `json:"object"`
	// Search must find the record with this Title, which is then renamed, edited
	// in its "notes", deleted, and at last restored under its old name.
	Search string `json:"search"`
	Title  string `json:"title"`
	// Filters is query's argument, and Matches the number of rows on all its pages.
	Filters jsontext.Value `json:"filters"`
	Matches int            `json:"matches"`
	// Aggregate is query's argument, and Groups an object that holds each group's value under its key.
	Aggregate jsontext.Value `json:"aggregate"`
	Groups    jsontext.Value `json:"groups"`
}

// Run has the official TypeScript client do the errand. It skips as Node does.
func (e Errand) Run(t testing.TB) {
	t.Helper()
	cmd := Node(t, "errand.js")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}

	// If the script has ended, writing fails, and Wait says why.
	_ = json.MarshalWrite(stdin, e)
	fmt.Fprintln(stdin)
	var last string
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if last = lines.Text(); last == "revoke" {
			e.Revoke()
			fmt.Fprintln(stdin, "revoked")
		}
	}
	if err := cmd.Wait(); err != nil || last != "done" {
		t.Fatalf("the TypeScript client, in revision %s: %v\n%s", e.Revision, err, &stderr)
	}
}
