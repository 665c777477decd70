package db

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river"
	"gorm.io/gorm"
)

// Tx is one transaction. It is a GORM handle, and sends pgx batches on the same connection.
type Tx struct {
	*gorm.DB

	conn        *sql.Conn
	sql         *sql.Tx
	queue       *river.Client[*sql.Tx]
	workspace   *uuid.UUID // nil while unscoped
	afterCommit []func()
}

func (d *DB) transact(ctx context.Context, options *sql.TxOptions, fn func(*Tx) error) error {
	conn, err := d.sql.Conn(ctx)
	if err != nil {
		return fmt.Errorf("take a connection: %w", err)
	}
	defer func() { _ = conn.Close() }()

	// database/sql would roll back from another goroutine when ctx ends, under a running batch.
	// Each statement still carries ctx.
	sqlTx, err := conn.BeginTx(context.WithoutCancel(ctx), options)
	if err != nil {
		return fmt.Errorf("begin: %w", err)
	}
	defer func() { _ = sqlTx.Rollback() }() // does nothing after a commit
	if err := d.joinSnapshot(ctx, sqlTx); err != nil {
		return err
	}

	orm := d.orm.Session(&gorm.Session{Context: ctx, NewDB: true})
	orm.Statement.ConnPool = sqlTx
	tx := &Tx{DB: orm, conn: conn, sql: sqlTx, queue: d.queue}
	if err := fn(tx); err != nil {
		return asRefusal(err)
	}
	if err := sqlTx.Commit(); err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	for _, done := range tx.afterCommit {
		done()
	}
	return nil
}

func inWorkspace(workspace uuid.UUID, fn func(*Tx) error) func(*Tx) error {
	return func(tx *Tx) error {
		if err := tx.bind(&workspace); err != nil {
			return err
		}
		return fn(tx)
	}
}

// Context returns the context that the transaction was begun with.
func (tx *Tx) Context() context.Context { return tx.Statement.Context }

// SQL returns the transaction as River takes it.
func (tx *Tx) SQL() *sql.Tx { return tx.sql }

// AfterCommit runs done once the transaction has committed, and never if it has not.
func (tx *Tx) AfterCommit(done func()) { tx.afterCommit = append(tx.afterCommit, done) }

// Batch sends the statements that queue adds in one round trip.
func (tx *Tx) Batch(queue func(*pgx.Batch)) error {
	batch := &pgx.Batch{}
	queue(batch)
	return tx.conn.Raw(func(driverConn any) error {
		conn, ok := driverConn.(*stdlib.Conn)
		if !ok {
			return fmt.Errorf("the driver's connection is a %T, not pgx's", driverConn)
		}
		return conn.Conn().SendBatch(tx.Context(), batch).Close()
	})
}

// Tenant binds the transaction to a workspace while fn runs. It is for work that
// begins unscoped and learns its workspace on the way, such as accepting an invitation.
func (tx *Tx) Tenant(workspace uuid.UUID, fn func() error) error { return tx.while(&workspace, fn) }

// Unscoped lifts row-level security while fn runs, for the one step of a
// tenant's work that needs the owner, such as creating a table.
func (tx *Tx) Unscoped(fn func() error) error { return tx.while(nil, fn) }

// while restores the scope even after a refusal, because the caller may carry on.
func (tx *Tx) while(workspace *uuid.UUID, fn func() error) error {
	previous := tx.workspace
	if err := tx.bind(workspace); err != nil {
		return err
	}
	err := fn()
	if restoreErr := tx.bind(previous); err == nil {
		return restoreErr
	}
	return err
}

func (tx *Tx) bind(workspace *uuid.UUID) error {
	var err error
	if workspace == nil {
		_, err = tx.sql.ExecContext(tx.Context(), leaveTenant)
	} else {
		_, err = tx.sql.ExecContext(tx.Context(), enterTenant, workspace.String())
	}
	if err != nil {
		return fmt.Errorf("set the transaction's workspace: %w", err)
	}
	tx.workspace = workspace
	return nil
}
