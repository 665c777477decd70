package tenanttest

import (
	"encoding/hex"
	"strings"
	"sync"
	"testing"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
)

// Expect fails the test unless err is a refusal with code, or nil if code is empty.
func Expect(tb testing.TB, what string, err error, code fault.Code) {
	tb.Helper()
	if fault.CodeOf(err) != code || code == "" && err != nil {
		tb.Fatalf("%s: got %q (%v), want %q", what, fault.CodeOf(err), err, code)
	}
}

// Race runs attempts at the same moment, and returns how many succeeded. The others must be refused, not fail.
func Race(tb testing.TB, attempts ...func() error) (succeeded int) {
	tb.Helper()
	errs := make([]error, len(attempts))
	var running sync.WaitGroup
	for i, attempt := range attempts {
		running.Go(func() { errs[i] = attempt() })
	}
	running.Wait()
	for _, err := range errs {
		if err == nil {
			succeeded++
		} else if fault.CodeOf(err) == "" {
			tb.Errorf("a simultaneous attempt failed: %v", err)
		}
	}
	return succeeded
}

// Stores reports whether any row of any table holds text, as text or as bytes.
func (f *Fixture) Stores(text string) (found bool) {
	f.tb.Helper()
	f.check(f.DB.Unscoped(f.tb.Context(), func(tx *db.Tx) error {
		var tables []string
		if err := tx.Raw(`SELECT quote_ident(tablename) FROM pg_tables WHERE schemaname = 'public'`).Scan(&tables).Error; err != nil {
			return err
		}
		rows := "SELECT t::text AS line FROM " + strings.Join(tables, " t UNION ALL SELECT t::text FROM ") + " t"
		return tx.Raw(`SELECT EXISTS (SELECT FROM (`+rows+`) everything WHERE strpos(line, ?) > 0 OR strpos(line, ?) > 0)`,
			text, hex.EncodeToString([]byte(text))).Scan(&found).Error
	}))
	return found
}
