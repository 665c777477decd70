package record

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Deeds is an Attachment that can take back what a credential added to it or deleted from it.
type Deeds interface {
	// Deeds returns, in a fixed order, what still stands of that since the given time.
	Deeds(tx *db.Tx, p access.Principal, credential uuid.UUID, since time.Time) ([]Deed, error)
	// Undo takes the deeds back. The records are locked, and the rights checked.
	Undo(tx *db.Tx, p access.Principal, deeds []Deed) error
}

// Occupant is an Attachment that can tell which records it holds something on, so that undoing their creation does not hide it unasked.
type Occupant interface {
	// QueueOccupied queues a query for those of the records that hold something. It leaves out what the credential put there, unless that is the nil id.
	QueueOccupied(batch *pgx.Batch, workspace uuid.UUID, records []uuid.UUID, credential uuid.UUID) *pgx.QueuedQuery
}

// Deed is one thing that a credential added to a record, deleted from it, or renamed.
type Deed struct {
	ID, Record uuid.UUID
	Name       string
	Removed    bool
	// Was, if set, is the name or path from which the item was only renamed or moved.
	Was string
	// EditedSince is set if someone else has worked on what was added.
	EditedSince bool
}

// DeedStep is the undoing of a Deed.
type DeedStep struct {
	Deed
	Fate

	On Subject
}

// findOccupied marks the created records on which others have hung something.
func (u *undoer) findOccupied(trails map[uuid.UUID]*trail) error {
	var born []uuid.UUID
	for id, t := range trails {
		if t.born && !t.row.trashed() {
			born = append(born, id)
		}
	}
	if born == nil {
		return nil
	}
	mark := func(rows pgx.Rows) error {
		ids, err := pgx.CollectRows(rows, pgx.RowTo[uuid.UUID])
		for _, id := range ids {
			trails[id].relied = SnagOccupied
		}
		return err
	}
	err := u.tx.Batch(func(batch *pgx.Batch) {
		for _, attachment := range u.attachments {
			if occupant, ok := attachment.(Occupant); ok {
				occupant.QueueOccupied(batch, u.p.Workspace.ID, born, u.result.Scope.Credential).Query(mark)
			}
		}
	})
	if err != nil {
		return fmt.Errorf("look for what hangs on records: %w", err)
	}
	return nil
}

func (u *undoer) planDeeds() error {
	s := u.result.Scope
	if s.Credential == uuid.Nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(u.attachments)) {
		attachment, ok := u.attachments[name].(Deeds)
		if !ok {
			continue
		}
		deeds, err := attachment.Deeds(u.tx, u.p, s.Credential, s.Since)
		if err != nil {
			return fmt.Errorf("list changes to the %s: %w", name, err)
		}
		for chunk := range slices.Chunk(deeds, undoChunk) {
			ids := make([]uuid.UUID, len(chunk))
			for i, deed := range chunk {
				ids[i] = deed.Record
			}
			if err := u.load(ids); err != nil {
				return err
			}
			for _, deed := range chunk {
				u.planDeed(name, deed)
			}
			u.forget()
		}
	}
	return nil
}

func (u *undoer) planDeed(attachment string, deed Deed) {
	r := u.rows[deed.Record]
	if r == nil || !u.shows(r) {
		return
	}
	step := DeedStep{Deed: deed, Fate: Fate{Applies: true}, On: u.subjectOf(r)}
	if !u.p.Can(access.Update, r.object.Name) || !deed.Removed && deed.Was == "" && !u.p.Can(access.Delete, r.object.Name) {
		step.Fate = Fate{Snag: SnagDenied}
	} else if deed.EditedSince {
		step.Fate = Fate{Snag: SnagEdited, Applies: u.request.Overwrite}
	}
	u.seal.Write(fmt.Appendf(nil, "\n%s %t %q %q %s %t", deed.ID, deed.Removed, deed.Name, deed.Was, step.Snag, step.Applies))
	if step.Applies {
		u.deeds[attachment] = append(u.deeds[attachment], deed)
		u.objects[r.object.Name] = true
		u.result.DeedCount++
	}
	// Those with a snag are all shown, since no count stands for them.
	if len(u.result.Deeds) < MaxSteps || step.Snag != "" {
		u.result.Deeds = append(u.result.Deeds, step)
	}
}

func (u *undoer) undoDeeds() error {
	for name, deeds := range u.deeds {
		if attachment, ok := u.attachments[name].(Deeds); ok {
			if err := attachment.Undo(u.tx, u.p, deeds); err != nil {
				return fmt.Errorf("undo changes to the %s: %w", name, err)
			}
		}
	}
	return nil
}
