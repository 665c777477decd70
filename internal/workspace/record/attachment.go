package record

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Attachment is something that another feature hangs on records, such as a drive. Its methods
// run in the transaction that merges or purges, with the records locked and the rights checked.
type Attachment interface {
	// Merge moves what hangs on from to into. The receipt, nil if nothing moved, is kept for Unmerge.
	Merge(tx *db.Tx, p access.Principal, from, into uuid.UUID) (receipt jsontext.Value, err error)
	// Unmerge moves it back. What has been added to into since stays there, and nothing is lost.
	Unmerge(tx *db.Tx, p access.Principal, from, into uuid.UUID, receipt jsontext.Value) error
	// Purge erases what hangs on the records.
	Purge(tx *db.Tx, workspace uuid.UUID, records []uuid.UUID) error
}

// Attach makes a follow records through merges and purges. The name is stored with its receipts.
// Call it before the Service is first used.
func (s *Service) Attach(name string, a Attachment) { s.attachments[name] = a }

// Held is a record that stays as it is until the transaction ends.
type Held struct {
	Object *Object
	Title  string
}

// Hold locks a record in another feature's transaction, so that it is not trashed or merged meanwhile
// and changes to what hangs on it take turns. p must be allowed action on it, and it must not be in the trash.
func (s *Service) Hold(tx *db.Tx, p access.Principal, id uuid.UUID, action access.Action) (Held, error) {
	sch, ok := s.schemas.Get(p.Workspace.ID)
	if !ok || sch.version < p.Workspace.SchemaVersion {
		// Not schemaOf: waiting for a second connection while holding one can exhaust the pool.
		sch = &schema{}
		if err := tx.Batch(sch.loader(p.Workspace.ID)); err != nil {
			return Held{}, fmt.Errorf("load the schema: %w", err)
		}
	}
	w := newWriter(tx, p, sch)
	if err := w.lock([]uuid.UUID{id}); err != nil {
		return Held{}, err
	}
	r, err := w.permitted(id, action)
	switch {
	case err != nil:
		return Held{}, err
	case r.trashed():
		return Held{}, errInTrash
	}
	return Held{Object: r.object.seenBy(p), Title: r.title()}, nil
}

func (s *Service) purgeAttachments(tx *db.Tx, workspace uuid.UUID, records []uuid.UUID) error {
	for name, attachment := range s.attachments {
		if err := attachment.Purge(tx, workspace, records); err != nil {
			return fmt.Errorf("purge the records' %s: %w", name, err)
		}
	}
	return nil
}
