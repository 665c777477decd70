package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func importInto(object string, args ...string) []string {
	return append([]string{"import", "--workspace", "acme", "--object", object}, args...)
}

func (sh shell) export(object string) string {
	sh.t.Helper()
	return sh.ok("export", "--workspace", "acme", "--object", object)
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func TestImportAndExport(t *testing.T) {
	t.Parallel()
	sh := withDatabase(t)
	const people = "Given,Family,\"Address, work\",Employer,Shoe size\nAda,Byron,ada@one.example,Engines,38\nAlan,Turner,alan@two.example,Engines,43\n"
	check(t, os.WriteFile(filepath.Join(sh.dir, "people.csv"), []byte(people), 0o600))
	args := importInto("contacts", "--map", "Given+Family=name", "--map", "Address, work=email", "--map", "Employer=company", "--map", "*=skip",
		"--match", "email", "--create-related", "people.csv")
	empty := sh.export("contacts")

	wantIn(t, sh.ok(append(args, "--dry-run")...), "Dry run", "2 created")
	if got := sh.export("contacts"); got != empty {
		t.Errorf("a dry run stored:\n%s", got)
	}
	wantIn(t, sh.ok(args...), "2 created", "Shoe size")
	wantIn(t, sh.ok(args...), "0 created, 0 updated, 2 unchanged")

	exported := sh.export("contacts")
	wantIn(t, exported, "Ada Byron", "alan@two.example", "Engines")
	edited := strings.Replace(exported, "Alan Turner", "Alan M. Turner", 1)
	wantIn(t, sh.piping(edited).ok(importInto("contacts", "-")...), "0 created, 1 updated, 1 unchanged")

	sh.fails(exitFailure, "nothing", "export", "--workspace", "acme", "--object", "nothing")
}

func TestRefusedImportNamesItsLinesAndFlags(t *testing.T) {
	t.Parallel()
	sh := withDatabase(t).piping("name,amount,close_date\nRenewal,\"1,250\",03/04/2026\n")
	empty := sh.export("deals")

	sh.fails(exitFailure, "--map", importInto("deals", "--map", "name", "-")...)
	sh.fails(exitFailure, "--date-order", importInto("deals", "--date-order", "soon", "-")...)
	stdout, stderr, code := sh.run(importInto("deals", "--currency", "EUR", "--decimal-mark", "point", "-")...)
	if stdout != "" || code != exitFailure {
		t.Errorf("an ambiguous date: exit %d, output %q", code, stdout)
	}
	wantIn(t, stderr, "\nLine 2: ", "--date-order")
	if got := sh.export("deals"); got != empty {
		t.Errorf("refused imports stored:\n%s", got)
	}

	sh.ok(importInto("deals", "--currency", "EUR", "--decimal-mark", "point", "--date-order", "dmy", "-")...)
	wantIn(t, sh.export("deals"), "1250", "EUR", "2026-04-03")
}
