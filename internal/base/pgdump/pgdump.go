// Package pgdump runs pg_dump and pg_restore on a database that a URL names.
package pgdump

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"strings"
)

// Dump writes the whole database, as of one moment, in pg_dump's custom format.
func Dump(ctx context.Context, program, databaseURL string, to io.Writer) error {
	return run(ctx, program, databaseURL, nil, to, "--format=custom")
}

// Restore loads a dump, all of it or none. Its objects come to belong to the URL's user.
func Restore(ctx context.Context, program, databaseURL string, from io.Reader) error {
	return run(ctx, program, databaseURL, from, nil, "--single-transaction", "--no-owner", "--no-comments", "--no-tablespaces")
}

func run(ctx context.Context, program, databaseURL string, in io.Reader, out io.Writer, args ...string) error {
	address, password, err := forLibpq(databaseURL)
	if err != nil {
		return err
	}
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, program, append(args, "--no-password", "--dbname="+address)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, &complaint
	if password != "" {
		cmd.Env = append(os.Environ(), "PGPASSWORD="+password)
	}
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%.500s (%w)", bytes.TrimSpace(complaint.Bytes()), err)
	}
	return nil
}

// forLibpq takes out the password, which any user could read among the arguments, and the parameters that only pgx knows.
func forLibpq(databaseURL string) (address, password string, err error) {
	u, err := url.Parse(databaseURL)
	if err != nil || !strings.HasPrefix(u.Scheme, "postgres") {
		return "", "", errors.New("the database must be given as a postgres:// URL")
	}
	query := u.Query()
	if password = query.Get("password"); u.User != nil {
		if given, ok := u.User.Password(); ok {
			password = given
		}
		u.User = url.User(u.User.Username())
	}
	for name := range query {
		if name == "password" || name == "default_query_exec_mode" || strings.HasPrefix(name, "pool_") || strings.HasSuffix(name, "_cache_capacity") {
			query.Del(name)
		}
	}
	u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20") // libpq takes a plus for itself
	return u.String(), password, nil
}
