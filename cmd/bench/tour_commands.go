package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// commandLine is a run of the binary. Its arguments may use $key, the output of `key create`, and the files $csv, $zip and $backup.
type commandLine struct {
	name, arguments string
	// serves is for one that runs until it is stopped, and is timed until it is ready.
	serves bool
	// once is for one that takes long. Its round trips are not counted.
	once bool
}

var commandLines = []commandLine{
	{name: "version"},
	{name: "migrate"},
	{name: "serve", serves: true},
	{name: "doctor"},
	{name: "jobs"},
	{name: "workspace create", arguments: "other-$n --owner " + ownerEmail},
	{name: "workspace list"},
	{name: "workspace quota", arguments: "acme 50GB"},
	{name: "workspace export", arguments: "acme $zip", once: true},
	{name: "workspace delete", arguments: "other-$n --confirm other-$n"},
	{name: "secret rotate"},
	{name: "user reset", arguments: "member2@acme.example"},
	{name: "key create", arguments: "--workspace acme --member " + ownerEmail + " --scopes mcp:read"},
	{name: "key list", arguments: "--workspace acme"},
	{name: "key revoke", arguments: "--workspace acme $key"},
	{name: "import", arguments: "--workspace acme --object leads $csv"},
	{name: "export", arguments: "--workspace acme --object leads"},
	{name: "backup", arguments: "$backup", once: true},
	{name: "restore", arguments: "$backup", once: true},
	{name: "demo", arguments: "--addr " + loopback, serves: true, once: true},
}

func (b *bench) runCommands(ctx context.Context, worlds [2]*world) error {
	if err := b.missedCommands(ctx); err != nil {
		return err
	}
	tolls := make([][2]toll, len(commandLines))
	for size, w := range worlds {
		for _, counting := range []bool{false, true} {
			sh, err := b.newShell(w, counting)
			if err != nil {
				return err
			}
			for i, line := range commandLines {
				if counting && line.once || size == 0 && line.name == "demo" {
					continue
				}
				r, err := sh.run(ctx, line)
				if err != nil {
					return err
				}
				if counting {
					tolls[i][size].trips = r.trips
				} else {
					tolls[i][size] = r
				}
			}
		}
	}
	return b.print(commandTable(tolls))
}

func commandTable(tolls [][2]toll) *table {
	t := &table{
		title: "Everything: commands", columns: []string{"Command", "Smaller: ms", "Larger: ms", "Round trips", "Output KB"},
		note: "One run each, on the same two workspaces. `import` adds 100 leads, `serve` and `demo` are timed until they are ready, `demo` brings its own data, " +
			"and `secret rotate` finds nothing under the older key.",
	}
	for i, line := range commandLines {
		small, large := tolls[i][0], tolls[i][1]
		cells := []string{"`" + line.name + "`", wholeMillis(small.took), wholeMillis(large.took), fmt.Sprint(small.trips, " → ", large.trips), fmt.Sprintf("%.1f", float64(large.bytes)/1000)}
		if line.once {
			cells[3] = ""
		}
		if small.took == 0 {
			cells[1] = ""
		}
		t.add(cells...)
	}
	return t
}

// helpCommand matches the name on a line of the help's list of commands.
var helpCommand = regexp.MustCompile(`(?m)^  ([a-z]+(?: [a-z]+)*)  `)

func (b *bench) missedCommands(ctx context.Context) error {
	cmd, err := b.command(ctx, "", "--help")
	if err != nil {
		return err
	}
	help, err := cmd.Output()
	listed := helpCommand.FindAllStringSubmatch(string(help), -1)
	if err != nil || len(listed) < len(commandLines) {
		return errors.Join(err, fmt.Errorf("the help lists %d commands: %s", len(listed), help))
	}
	for _, match := range listed {
		if !slices.ContainsFunc(commandLines, func(c commandLine) bool { return c.name == match[1] }) {
			err = errors.Join(err, fmt.Errorf("nothing runs postern %s", match[1]))
		}
	}
	return err
}

// shell runs commands on a world's database.
type shell struct {
	*bench
	*visit

	databaseURL string
}

func (b *bench) newShell(w *world, counting bool) (*shell, error) {
	v, err := b.newVisit(w, w.postern)
	if err != nil {
		return nil, err
	}
	sh := &shell{b, v, w.Config.DatabaseURL}
	if counting {
		sh.databaseURL = w.counter.databaseURL
	}
	dir, err := os.MkdirTemp(b.postgres.scratch.Dir, "shell-")
	if err != nil {
		return nil, err
	}
	b.onClose(func() error { return os.RemoveAll(dir) })
	for _, file := range []string{"csv", "zip", "backup"} {
		v.kept[file] = filepath.Join(dir, "file."+file)
	}
	rows := "name,company\n" + strings.Repeat("Imported,"+companyName(2)+"\n", 100)
	return sh, os.WriteFile(v.kept["csv"], []byte(rows), 0o600)
}

func (sh *shell) run(ctx context.Context, line commandLine) (r toll, err error) {
	url := sh.databaseURL
	if line.name == "restore" {
		if url, err = sh.newDatabase(ctx); err != nil {
			return r, err
		}
	}
	args := strings.Fields(line.name + " " + line.arguments)
	for i := range args {
		args[i] = sh.visit.fill(args[i])
	}
	cmd, err := sh.command(ctx, url, args...)
	if err != nil {
		return r, err
	}
	// A server for doctor to find, and an older key, without which there is no rotating.
	cmd.Env = append(cmd.Env, "POSTERN_URL="+sh.postern.URL, "POSTERN_SECRET="+benchSecret+","+strings.Repeat("older", 8))
	before, started := sh.counter.trips.Load(), time.Now()
	done := func(string) error {
		r.took, r.trips = time.Since(started), int(sh.counter.trips.Load()-before)
		return nil
	}
	if line.serves {
		err = whileRunning(cmd, done)
		return r, err
	}
	output, err := cmd.Output()
	if r.bytes = len(output); line.name == "key create" {
		sh.kept["key"] = strings.TrimSpace(string(output))
	}
	if err != nil {
		return r, fmt.Errorf("%w%.1000s", explained(cmd, err), output)
	}
	err = done("")
	return r, err
}
