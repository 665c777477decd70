package record

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Move is a record's way into being, into the trash or out of it.
type Move string

// The moves. A change of values alone has none.
const (
	MoveCreate  Move = actionCreate
	MoveTrash   Move = actionTrash
	MoveRestore Move = actionRestore
	// MoveMerge is that of the record which a merge kept.
	MoveMerge Move = actionMerge
)

// History is a stretch of one record's changes.
type History struct {
	ID      uuid.UUID
	Object  *Object
	Title   string
	Trashed bool
	// Entries are newest first. A change to nothing that the principal may read is left out.
	Entries []Entry
	// Older is the version at which the next stretch starts, or zero if there is none.
	Older int
}

// Entry is one change to a record.
type Entry struct {
	Version int
	At      time.Time
	By      *Actor
	Move    Move
	// Diffs of a creation hold the record's first values.
	Diffs []*Diff
	// Batch is what the change was part of, if Kind is not empty.
	Batch uuid.UUID
	Kind  BatchKind
	// Twin is the title of the other record of a merge, unless that has been purged.
	Twin string
}

// History returns up to limit versions of a record, which may be in the trash, from
// the given one back. Zero stands for the newest.
func (s *Service) History(ctx context.Context, p access.Principal, id uuid.UUID, from, limit int) (History, error) {
	var history History
	err := s.inspect(ctx, p, func(w *writer) error {
		r, err := w.readOne(id)
		if err != nil {
			return err
		}
		if from <= 0 || from > r.version {
			from = r.version
		}
		history = History{ID: id, Object: r.object.seenBy(p), Title: r.title(), Trashed: r.trashed(), Older: max(from-limit, 0)}
		names, values := w.newNames(), maps.Clone(r.data)
		err = w.eachChange([]uuid.UUID{id}, []int{history.Older + 1}, func(c pastChange) {
			if entry := c.entry(names, history.Object, values, c.version <= from); entry != nil {
				history.Entries = append(history.Entries, *entry)
			}
			maps.Copy(values, c.before)
		})
		if err != nil {
			return err
		}
		if err := w.nameTwins(id, history.Entries); err != nil {
			return err
		}
		return names.load()
	})
	return history, err
}

// entry returns nil if there is nothing to show. after holds the values that c left.
func (c pastChange) entry(names *names, view *Object, after Values, wanted bool) *Entry {
	if !wanted {
		return nil
	}
	entry := &Entry{Version: c.version, At: c.at, By: names.actor(c.by), Batch: c.batch, Kind: c.kind}
	if c.action != actionUpdate {
		entry.Move = Move(c.action)
	}
	for _, a := range view.Attributes {
		if before, changed := c.before[a.Name]; changed || c.action == actionCreate && after[a.Name] != nil {
			entry.Diffs = append(entry.Diffs, names.diff(a, before, after[a.Name]))
		}
	}
	if entry.Move == "" && len(entry.Diffs) == 0 {
		return nil
	}
	return entry
}

func (w *writer) nameTwins(id uuid.UUID, entries []Entry) error {
	return w.tx.Batch(func(batch *pgx.Batch) {
		for i, entry := range entries {
			if entry.Kind == MergeBatch && entry.Move != "" {
				batch.Queue(`SELECT coalesce((SELECT title FROM records r WHERE r.workspace_id = $1 AND r.id IN (m.from_id, m.into_id) AND r.id <> $3), '')
					FROM record_merges m WHERE m.workspace_id = $1 AND m.batch_id = $2`, w.p.Workspace.ID, entry.Batch, id,
				).QueryRow(func(row pgx.Row) error { return row.Scan(&entries[i].Twin) })
			}
		}
	})
}

// inspect runs fn on one moment of the workspace. It takes no locks, and fn must not write.
func (s *Service) inspect(ctx context.Context, p access.Principal, fn func(*writer) error) error {
	sch, err := s.schemaOf(ctx, p.Workspace)
	if err != nil {
		return err
	}
	return s.db.TenantSnapshot(ctx, p.Workspace.ID, func(tx *db.Tx) error { return fn(newWriter(tx, p, sch)) })
}

// readOne returns a record that the principal may read, in the trash or not.
func (w *writer) readOne(id uuid.UUID) (*row, error) {
	if err := w.read([]uuid.UUID{id}); err != nil {
		return nil, err
	}
	if r := w.rows[id]; r != nil && w.p.Can(access.Read, r.object.Name) {
		return r, nil
	}
	return nil, errNoRecord
}

// pastChange is a row of record_changes.
type pastChange struct {
	record, batch uuid.UUID
	version       int
	at            time.Time
	by            author
	action        string
	kind          BatchKind
	// before holds the old value of each attribute that changed, and nil for one that was empty.
	before Values
}

const changesFrom = `
SELECT c.record_id, c.batch_id, c.version, c.at, c.member_id, c.credential_id, c.action, c.before,
	coalesce((SELECT kind FROM record_batches b WHERE b.workspace_id = $1 AND b.id = c.batch_id LIMIT 1), '')
FROM unnest($2::uuid[], $3::int[]) w(id, version) CROSS JOIN LATERAL (
	SELECT * FROM record_changes c WHERE c.workspace_id = $1 AND c.record_id = w.id AND c.version >= w.version ORDER BY c.version DESC OFFSET 0) c`

// eachChange streams each record's changes, from the newest back to the version beside its id.
func (w *writer) eachChange(ids []uuid.UUID, versions []int, visit func(pastChange)) error {
	err := w.tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(changesFrom, w.p.Workspace.ID, ids, versions).Query(func(rows pgx.Rows) error {
			var c pastChange
			var before []byte
			columns := []any{&c.record, &c.batch, &c.version, &c.at, &c.by.member, &c.by.credential, &c.action, &before, &c.kind}
			_, err := pgx.ForEachRow(rows, columns, func() error {
				if c.before = nil; before != nil {
					if err := json.Unmarshal(before, &c.before); err != nil {
						return err
					}
				}
				for name, value := range c.before {
					if value.Kind() == 'n' {
						c.before[name] = nil
					}
				}
				visit(c)
				return nil
			})
			return err
		})
	})
	if err != nil {
		return fmt.Errorf("read history: %w", err)
	}
	return nil
}
