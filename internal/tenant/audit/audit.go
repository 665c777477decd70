// Package audit records who did what, and how it ended. It never stores content.
//
// A change appends its row inside its own transaction. A tool call gets exactly
// one row: its change's if it committed one, else the one that Log.Finish writes.
package audit

import (
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Outcome is how an action ended.
type Outcome string

// The outcomes.
const (
	OK      Outcome = "ok"
	Partial Outcome = "partial" // some members of a batch were refused
	Refused Outcome = "refused"
	Failed  Outcome = "failed"
)

// Change describes what a transaction did.
type Change struct {
	// Action is a dotted verb, such as "key.revoke".
	Action string
	// Objects are the names of the objects touched.
	Objects []string
	// Targets are references to what changed, such as "key:<id>".
	Targets []string
	// Details say how access changed. They hold names and settings, never content.
	Details []Detail
}

// Entry is one row of the log.
type Entry struct {
	Change

	Workspace, ID uuid.UUID
	At            time.Time
	// Member is the nil id for the operator, and Credential for the browser.
	Member, Credential uuid.UUID
	Tool               string
	Outcome            Outcome
	Code               fault.Code
	Duration           time.Duration
}

func newEntry(p access.Principal) Entry {
	return Entry{Workspace: p.Workspace.ID, Member: p.Member.ID, Credential: p.CredentialID(), Outcome: OK}
}

const insertEntry = `
INSERT INTO audit_entries (workspace_id, id, at, member_id, credential_id, tool, action, objects, targets, outcome, code, duration_us, details)
VALUES ($1, $2, $3, $4, $5, $6, $7, coalesce($8::text[], '{}'), coalesce($9::text[], '{}'), $10, $11, $12, $13)`

func (e Entry) queue(batch *pgx.Batch) { e.queueAs(batch, db.NewID()) }

// queueAs dates the row by its id, so that a range of ids is exactly a range of time.
func (e Entry) queueAs(batch *pgx.Batch, id uuid.UUID) {
	batch.Queue(insertEntry, e.Workspace, id, time.Unix(id.Time().UnixTime()), e.Member, e.Credential,
		e.Tool, e.Action, e.Objects, e.Targets, string(e.Outcome), string(e.Code), e.Duration.Microseconds(), encodeDetails(e.Details))
}

// Append records a change in the transaction that makes it, so that neither
// exists without the other. Call it last: it is also the row of the running tool call.
func Append(tx *db.Tx, p access.Principal, change Change) error {
	e := newEntry(p)
	if call := callOf(tx.Context()); call != nil {
		call.touch(change.Objects)
		e = call.entry(p, nil)
		change.Objects, change.Details = e.Objects, slices.Concat(change.Details, e.Details)
		tx.AfterCommit(func() { call.recorded = true })
	}
	e.Change = change
	if err := tx.Batch(e.queue); err != nil {
		return fmt.Errorf("audit %s: %w", change.Action, err)
	}
	return nil
}
