// Package localpg runs a private Postgres for a Postern that was given none.
//
// The cluster belongs to no one process. Each process that opens it takes a
// lease, the first starts it, and it stops when the last lease ends, however its
// holder ended. So commands and a server may come and go in any order.
//
// It listens on loopback only, and asks for a password that only the owner of
// its directory can read.
package localpg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
)

// Database is the database that a new cluster holds.
const Database = "postern"

const (
	ownerRole = "postern"
	superRole = "postgres"
	host      = "127.0.0.1"
)

// The contents of a cluster's directory.
const (
	dataName      = "data"
	passwordsName = "passwords"
	logName       = "postgres.log"
	leaseName     = "lease"
	gateLock      = "gate.lock"    // held while a process takes or ends its lease
	runningLock   = "running.lock" // inherited by every Postgres process, so held until the last exits
	serverLock    = "server.lock"
)

// ErrInUse refuses a second server on the same data.
var ErrInUse = errors.New("another Postern server is already running on this data")

// Options says where a cluster lives and how it is used.
type Options struct {
	// Dir holds the cluster, and is made if it is missing.
	Dir string
	// BinDir, if set, is the only place to look for initdb and postgres.
	BinDir string
	// Server claims the cluster against other callers that set it. Those that do not are still let in.
	Server bool
	// Scratch, if set, is the temporary directory that holds Dir. The cluster then
	// never waits for the disk, and Scratch is removed once it has stopped.
	Scratch *Scratch
	// Port, if set, is where a cluster that Open starts listens, in place of any free port.
	Port int
	// Log hears of a download. It may be nil.
	Log *slog.Logger
}

// Cluster is a lease on a running Postgres.
type Cluster struct {
	options   Options
	port      int
	passwords passwords
	lease     *os.File
	claim     *os.File // nil unless Options.Server
}

// Missing reports whether dir holds no cluster, so that Open would make one.
func Missing(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, dataName))
	return errors.Is(err, fs.ErrNotExist)
}

// Open joins the cluster in options.Dir, after creating and starting it if need be.
func Open(ctx context.Context, options Options) (*Cluster, error) {
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	var err error
	if options.Dir, err = filepath.Abs(options.Dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(options.Dir, 0o700); err != nil {
		return nil, err
	}
	c := &Cluster{options: options}
	if options.Server {
		if c.claim, err = tryLock(c.path(serverLock)); errors.Is(err, errLocked) {
			return nil, fmt.Errorf("%w: %s", ErrInUse, options.Dir)
		} else if err != nil {
			return nil, err
		}
	}
	if err := c.open(ctx); err != nil {
		closeAll(c.lease)
		unlock(c.claim)
		return nil, err
	}
	return c, nil
}

func (c *Cluster) open(ctx context.Context) error {
	gate, err := lock(ctx, c.path(gateLock))
	if err != nil {
		return err
	}
	defer closeAll(gate)

	if c.lease, err = joinLease(c.path(leaseName)); err != nil {
		return err
	}
	if c.lease == nil {
		if err := c.start(ctx); err != nil {
			return err
		}
	}
	if c.passwords, err = readPasswords(c.path(passwordsName)); err != nil {
		return err
	}
	c.port, err = readyPort(c.path(dataName))
	return err
}

// URL connects to a database as the owner of Database, who is no superuser.
func (c *Cluster) URL(database string) string { return c.url(ownerRole, c.passwords.owner, database) }

// SuperuserURL connects to a database as the cluster's superuser.
func (c *Cluster) SuperuserURL(database string) string {
	return c.url(superRole, c.passwords.super, database)
}

func (c *Cluster) url(role, password, database string) string {
	address := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(role, password),
		Host:     net.JoinHostPort(host, strconv.Itoa(c.port)),
		Path:     database,
		RawQuery: "sslmode=disable",
	}
	return address.String()
}

// Close ends the lease. If it was the last, Close returns once Postgres has stopped.
func (c *Cluster) Close() error {
	defer unlock(c.claim)
	defer closeAll(c.lease)
	ctx := context.Background()
	gate, err := lock(ctx, c.path(gateLock))
	if err != nil {
		return err
	}
	defer closeAll(gate)

	closeAll(c.lease)
	if held, err := leaseHeld(c.path(leaseName)); err != nil || held {
		return err
	}
	running, err := c.awaitStop(ctx)
	if err != nil {
		return err
	}
	closeAll(running)
	return os.Remove(c.path(leaseName)) // a pipe left behind would trip tools that copy the directory
}

func (c *Cluster) path(name string) string { return filepath.Join(c.options.Dir, name) }

// closeAll closes handles that hold no unwritten data. Nil and closed ones are harmless.
func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
