// Package db is Postern's only way into Postgres.
//
// Tenant work runs as a role that row-level security binds to one workspace,
// whoever DATABASE_URL names. Unscoped work runs as the tables' owner, and is
// for what has no workspace yet: sign-in, credential look-up and sweeps.
// Every setting is local to its transaction, so a pooler cannot mix tenants.
package db

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/postern-mcp/postern/internal/base/share"
)

const (
	enterTenant = `SELECT set_config('role', 'postern_tenant', true), set_config('app.workspace', $1, true)`
	leaveTenant = `SELECT set_config('role', 'none', true), set_config('app.workspace', '', true)`

	defaultPoolSize = 16
	connectTimeout  = 5 * time.Second
	// trustedFor is how long an idle connection is used without a ping.
	trustedFor = time.Second
)

// DB is a pool of connections, shared by GORM, batches and River.
type DB struct {
	pool   *pgxpool.Pool
	sql    *sql.DB
	orm    *gorm.DB
	queue  *river.Client[*sql.Tx]
	shares *share.Shares
	// direct is for LISTEN. It is pool, unless that is behind a pooler.
	direct *pgxpool.Pool
	// listenerName is what Postgres shows for the connections that LISTEN.
	listenerName string
	// snapshot is empty unless the DB comes from Snapshot.
	snapshot string
	// lastHangUp is when Postgres last ended one of the connections, in Unix nanoseconds.
	lastHangUp atomic.Int64
}

// Open connects to the Postgres at url, and fails if it does not answer.
func Open(ctx context.Context, url string) (*DB, error) {
	return open(ctx, url, pgx.QueryExecModeCacheStatement)
}

// OpenPooled is Open for a pooler in transaction mode. It prepares no statements, as the
// next transaction may run on another connection, unless url sets default_query_exec_mode.
func OpenPooled(ctx context.Context, url string) (*DB, error) {
	// The modes that skip describing would have to guess each argument's type.
	return open(ctx, url, pgx.QueryExecModeCacheDescribe)
}

func open(ctx context.Context, url string, mode pgx.QueryExecMode) (*DB, error) {
	config, err := poolConfig(url)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(url, "default_query_exec_mode") {
		config.ConnConfig.DefaultQueryExecMode = mode
	}
	// A quarter of the pool is out of any one workspace's reach, so that its slow queries hold up only itself.
	d := &DB{shares: share.New(int(config.MaxConns - config.MaxConns/4))}
	config.ConnConfig.OnPgError = d.staysOpen
	config.ShouldPing = d.mayBeDead
	if d.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, fmt.Errorf("open the database pool: %w", err)
	}
	d.sql, d.direct = stdlib.OpenDBFromPool(d.pool), d.pool
	d.orm, err = gorm.Open(postgres.New(postgres.Config{Conn: d.sql}), &gorm.Config{
		SkipDefaultTransaction: true,
		Logger:                 logger.Discard, // GORM's log would hold users' values
		NowFunc:                Now,
	})
	if err != nil {
		d.Close()
		return nil, fmt.Errorf("connect to the database: %w", err)
	}
	if d.queue, err = newQueue(d.sql); err != nil {
		d.Close()
		return nil, fmt.Errorf("open the job queue: %w", err)
	}
	return d, nil
}

func poolConfig(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("read the database URL: %w", err)
	}
	// pgxpool consumes its own parameters, so only a plain parse shows whether the URL set one.
	if plain, err := pgx.ParseConfig(url); err == nil && plain.RuntimeParams["pool_max_conns"] == "" {
		config.MaxConns = defaultPoolSize // pgx would take one for each core, which Postgres may not allow
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	config.ConnConfig.RuntimeParams["timezone"] = "UTC"
	config.AfterConnect = func(_ context.Context, conn *pgx.Conn) error {
		registerTypes(conn.TypeMap())
		return nil
	}
	return config, nil
}

func (d *DB) staysOpen(_ *pgconn.PgConn, err *pgconn.PgError) bool {
	fatal := isFatal(err)
	if fatal {
		d.lastHangUp.Store(time.Now().UnixNano())
	}
	return !fatal
}

// mayBeDead widens the pool's own rule after a hang-up. A restart ends every
// connection, and each would otherwise fail a request of its own.
func (d *DB) mayBeDead(_ context.Context, conn pgxpool.ShouldPingParams) bool {
	return conn.IdleDuration > trustedFor || time.Since(time.Unix(0, d.lastHangUp.Load())) < trustedFor
}

// Now is the current time as Postgres will store it, so that a value equals itself when read back.
func Now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

// NewID returns a time-ordered id, which keeps inserts at the end of their index.
func NewID() uuid.UUID { return uuid.Must(uuid.NewV7()) }

// Close releases every connection.
func (d *DB) Close() {
	_ = d.sql.Close() // it holds no connections of its own
	d.pool.Close()
	d.direct.Close()
}

// Ping reports whether Postgres answers.
func (d *DB) Ping(ctx context.Context) error { return d.pool.Ping(ctx) }

// Drivers returns the unscoped handles that migrations and River are built on.
func (d *DB) Drivers() (*sql.DB, *pgxpool.Pool) { return d.sql, d.pool }

// Tenant runs fn in a transaction that sees and writes one workspace only.
// It commits if fn returns nil.
func (d *DB) Tenant(ctx context.Context, workspace uuid.UUID, fn func(*Tx) error) error {
	return d.shares.Within(ctx, workspace, func() error { return d.transact(ctx, nil, inWorkspace(workspace, fn)) })
}

// TenantSnapshot is Tenant for long reads: every statement sees the same moment.
func (d *DB) TenantSnapshot(ctx context.Context, workspace uuid.UUID, fn func(*Tx) error) error {
	return d.shares.Within(ctx, workspace, func() error {
		return d.transact(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead}, inWorkspace(workspace, fn))
	})
}

// TenantBatch is Tenant in one round trip, for hot paths: queue adds statements
// and their callbacks, and they run as one implicit transaction.
func (d *DB) TenantBatch(ctx context.Context, workspace uuid.UUID, queue func(*pgx.Batch)) error {
	if d.snapshot != "" {
		return d.Tenant(ctx, workspace, func(tx *Tx) error { return tx.Batch(queue) })
	}
	batch := &pgx.Batch{}
	batch.Queue(enterTenant, workspace.String())
	queue(batch)
	return d.shares.Within(ctx, workspace, func() error { return asRefusal(d.pool.SendBatch(ctx, batch).Close()) })
}

// Unscoped runs fn in a transaction that row-level security does not bind.
func (d *DB) Unscoped(ctx context.Context, fn func(*Tx) error) error {
	return d.transact(ctx, nil, fn)
}

// UnscopedBatch is Unscoped in one round trip.
func (d *DB) UnscopedBatch(ctx context.Context, queue func(*pgx.Batch)) error {
	batch := &pgx.Batch{}
	queue(batch)
	return d.pool.SendBatch(ctx, batch).Close()
}
