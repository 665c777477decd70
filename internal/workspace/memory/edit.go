package memory

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

var errNoEntry = fault.New(fault.NotFound, "This entry is no longer on the page.")

// editing is a transaction that has one page to itself.
type editing struct {
	tx    *db.Tx
	p     access.Principal
	page  Page
	about subject
}

// edit runs change if p is a person who may edit the page, and audits it as action.
func (s *Service) edit(ctx context.Context, p access.Principal, page Page, action string, change func(editing) error) error {
	if err := requirePerson(p); err != nil {
		return err
	}
	return s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) (err error) {
		e := editing{tx: tx, p: p, page: page}
		if e.about, err = s.hold(tx, p, page); err != nil {
			return err
		}
		if err := change(e); err != nil {
			return err
		}
		return audit.Append(tx, p, e.about.change(action))
	})
}

func (s *Service) hold(tx *db.Tx, p access.Principal, page Page) (subject, error) {
	if page.Kind != Record {
		if !page.mayEdit(p, "") {
			return subject{}, p.RequirePermission(access.ManageMemory)
		}
		return subject{}, tx.Batch(func(batch *pgx.Batch) { takeTurns(batch, p.Workspace.ID, fmt.Sprint(page.key(p))) })
	}
	held, err := s.records.Hold(tx, p, page.Record, access.Read)
	if err != nil {
		return subject{}, err
	}
	return subject{page.Record, held.Object}, p.Require(access.Update, held.Object.Name)
}

// Add puts an entry on a page. Text that is there already is not added twice.
func (s *Service) Add(ctx context.Context, p access.Principal, page Page, text string) error {
	return s.edit(ctx, p, page, "memory.add", func(e editing) error { return e.add(text, uuid.Nil) })
}

const insertEntry = `
INSERT INTO memory_entries (workspace_id, kind, subject_id, topic, id, topic_name, text, version, updated_at, updated_by, credential_id)
VALUES ($1, $2, $3, $4, $5, $6, $7, 1, now(), $8, $9)`

func (e editing) add(text string, proposer uuid.UUID) error {
	text, err := clean("text", text, MaxText)
	if err != nil {
		return err
	}
	var count int
	var present bool
	var topic string
	err = e.tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`SELECT count(*), coalesce(bool_or(e.text = $5), false), coalesce(min(e.topic_name), $6) FROM memory_entries e WHERE `+onPage,
			e.page.key(e.p, text, e.page.Topic)...).QueryRow(func(row pgx.Row) error { return row.Scan(&count, &present, &topic) })
	})
	switch {
	case err != nil:
		return fmt.Errorf("count a memory page: %w", err)
	case present:
		return nil
	case count >= MaxEntries:
		return fault.New(fault.TooLarge, "A page holds %d entries, and that one is full. Remove some, or use another page.", MaxEntries)
	}
	return e.tx.Batch(func(batch *pgx.Batch) {
		id := db.NewID()
		batch.Queue(insertEntry, e.page.key(e.p, id, topic, text, db.NullID(e.p.Member.ID), db.NullID(proposer))...)
		index(batch, e.p, e.page, e.about, id, text)
	})
}

// Edit replaces an entry's text, unless someone has changed it since the given version.
func (s *Service) Edit(ctx context.Context, p access.Principal, page Page, id uuid.UUID, version int, text string) error {
	return s.edit(ctx, p, page, "memory.edit", func(e editing) error {
		current, err := e.versionOf(id)
		if err != nil {
			return err
		}
		if text, err = clean("text", text, MaxText); err != nil {
			return err
		}
		if current != version {
			return fault.New(fault.StaleVersion, "Someone changed this entry while you were editing it. Save again to replace their text with yours.").On("text")
		}
		return e.tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`UPDATE memory_entries SET text = $3, version = version + 1, updated_at = now(), updated_by = $4 WHERE workspace_id = $1 AND id = $2`,
				p.Workspace.ID, id, text, db.NullID(p.Member.ID))
			index(batch, p, page, e.about, id, text)
		})
	})
}

// Remove erases an entry.
func (s *Service) Remove(ctx context.Context, p access.Principal, page Page, id uuid.UUID) error {
	return s.edit(ctx, p, page, "memory.remove", func(e editing) error {
		if _, err := e.versionOf(id); err != nil {
			return err
		}
		return e.tx.Batch(func(batch *pgx.Batch) { batch.Queue(erasing(`workspace_id = $1 AND id = $2`), p.Workspace.ID, id) })
	})
}

// versionOf also proves that the entry is on the page whose rights were checked.
func (e editing) versionOf(id uuid.UUID) (version int, err error) {
	err = e.tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`SELECT e.version FROM memory_entries e WHERE `+onPage+` AND e.id = $5`, e.page.key(e.p, id)...).
			QueryRow(func(row pgx.Row) error { return row.Scan(&version) })
	})
	if db.IsNoRows(err) {
		return 0, errNoEntry
	}
	return version, err
}
