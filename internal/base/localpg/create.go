package localpg

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"runtime"
	"strings"
)

// The owner may not create roles, so the one that tenant transactions switch to is made here.
// Each line is a statement.
const bootstrap = `ALTER ROLE ` + superRole + ` PASSWORD '%s'
CREATE ROLE ` + ownerRole + ` LOGIN PASSWORD '%s'
CREATE ROLE postern_tenant NOLOGIN ROLE ` + ownerRole + `
CREATE DATABASE ` + Database + ` OWNER ` + ownerRole + `
`

type passwords struct{ super, owner string }

func readPasswords(path string) (passwords, error) {
	var p passwords
	text, err := os.ReadFile(path)
	if err != nil {
		return p, fmt.Errorf("read the database's passwords: %w", err)
	}
	if _, err := fmt.Sscan(string(text), &p.super, &p.owner); err != nil {
		return p, fmt.Errorf("read the database's passwords in %s: %w", path, err)
	}
	return p, nil
}

func (p passwords) write(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_TRUNC|os.O_WRONLY|os.O_SYNC, 0o600)
	if err != nil {
		return err
	}
	defer closeAll(file)
	_, err = fmt.Fprintln(file, p.super, p.owner)
	return err
}

// create makes the cluster aside and then moves it into place, so that an
// interrupted first start leaves nothing that looks finished.
func (c *Cluster) create(ctx context.Context, run runner) error {
	draft := c.path(dataName + ".new")
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	if err := os.Mkdir(draft, 0o700); err != nil {
		return err
	}
	if err := run.user.own(draft); err != nil {
		return err
	}
	secrets := passwords{super: rand.Text(), owner: rand.Text()}
	if err := secrets.write(c.path(passwordsName)); err != nil {
		return err
	}
	if err := c.initialise(ctx, run, draft, secrets); err != nil {
		return err
	}
	return os.Rename(draft, c.path(dataName))
}

func (c *Cluster) initialise(ctx context.Context, run runner, path string, secrets passwords) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer closeAll(dir)

	// Byte order never changes under an index, as a system locale's may. Case still follows Unicode.
	initdb := run.command(ctx, dir, run.program("initdb"), "-D", run.pathOf(dir), "--username", superRole,
		"--auth-host=scram-sha-256", "--auth-local=reject", "--encoding=UTF8", "--locale=C", "--lc-ctype="+unicodeLocale())
	single := run.command(ctx, dir, run.program("postgres"), "--single", "-D", run.pathOf(dir), "-c", "exit_on_error=on")
	single.Stdin = strings.NewReader(fmt.Sprintf(bootstrap, secrets.super, secrets.owner))
	if c.options.Scratch != nil {
		initdb.Args = append(initdb.Args, "--no-sync")
		single.Args = append(single.Args, "-c", "fsync=off")
	}
	single.Args = append(single.Args, "postgres")

	if output, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("create the database in %s: %s (%w)", c.options.Dir, lastComplaint(output), err)
	}
	if output, err := single.CombinedOutput(); err != nil {
		return fmt.Errorf("create the database's roles: %s (%w)", lastComplaint(output), err)
	}
	return nil
}

func unicodeLocale() string {
	if runtime.GOOS == "darwin" {
		return "en_US.UTF-8"
	}
	return "C.UTF-8"
}
