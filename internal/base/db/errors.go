package db

import (
	"cmp"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/gorm"
)

// IsNoRows reports whether a look-up found nothing, through GORM or pgx.
func IsNoRows(err error) bool {
	return errors.Is(err, gorm.ErrRecordNotFound) || errors.Is(err, pgx.ErrNoRows) || errors.Is(err, sql.ErrNoRows)
}

// IsDuplicate reports whether a unique index refused a row.
func IsDuplicate(err error) bool { return sqlState(err) == "23505" }

// IsDeadlock reports whether Postgres ended the transaction to let another finish.
func IsDeadlock(err error) bool { return sqlState(err) == "40P01" }

// IsLockTimeout reports whether a statement gave up waiting for a lock.
func IsLockTimeout(err error) bool { return sqlState(err) == "55P03" }

// IsUnavailable reports whether Postgres could not be reached or is going down,
// so that the same request may succeed later.
func IsUnavailable(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		// The classes for connection faults, exhausted resources and shutdown. A pooler may pass on any reason for a refused login.
		return strings.HasPrefix(e.Code, "08") || strings.HasPrefix(e.Code, "53") || strings.HasPrefix(e.Code, "57P") || isFatal(e)
	}
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return true
	}
	// The pool says this, with no type, when each new connection fails its ping, as behind a pooler that has lost Postgres.
	if err != nil && strings.Contains(err.Error(), "pgxpool: too many failed attempts acquiring connection") {
		return true
	}
	return errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, pgconn.ErrConnClosed)
}

// isFatal reports whether err ends its connection.
func isFatal(err *pgconn.PgError) bool {
	return cmp.Or(err.SeverityUnlocalized, err.Severity) == "FATAL" // PgBouncer sends only the second
}

func sqlState(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}
