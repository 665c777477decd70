package record

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"maps"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

const (
	undoChunk = 500
	// mostWaiting bounds the records that wait in memory for another to give up a unique value.
	mostWaiting = 2000
)

var (
	// errRehearse ends a preview that cannot be told without writing.
	errRehearse = errors.New("the preview needs a rehearsal")

	errNotAsPreviewed = fault.New(fault.StaleVersion, "These records have changed since the preview, so nothing was undone. Check the new preview.")
	errNothingToUndo  = fault.New(fault.Conflict, "There is nothing left that can be undone.")
)

// Undo asks for changes to be taken back.
type Undo struct {
	Scope Scope
	// Overwrite also undoes what others have edited or linked to since. Without it, that stays as it is.
	Overwrite bool
}

// PreviewUndo says what Undo would do, and changes nothing.
func (s *Service) PreviewUndo(ctx context.Context, p access.Principal, request Undo) (Reversal, error) {
	var result Reversal
	err := s.inspect(ctx, p, func(w *writer) (err error) {
		result, err = s.newUndoer(w, request, false).run()
		return err
	})
	if errors.Is(err, errRehearse) {
		// Who gets a unique value depends on what was undone before. Postgres keeps
		// track of that in a transaction that is rolled back, so memory stays bounded.
		err = s.write(ctx, p, func(w *writer) (err error) {
			if result, err = s.newUndoer(w, request, true).run(); err != nil {
				return err
			}
			return errDryRun
		})
	}
	return result, err
}

// Undo takes changes back in one transaction, as new changes by p. It does exactly what the
// preview with this seal showed, or else nothing. Each part needs the right that the same edit would.
func (s *Service) Undo(ctx context.Context, p access.Principal, request Undo, seal string) (Reversal, error) {
	var result Reversal
	err := s.write(ctx, p, func(w *writer) (err error) {
		u := s.newUndoer(w, request, true)
		result, err = u.run()
		switch {
		case err != nil:
			return err
		case result.Obstacle != "":
			return fault.New(fault.Conflict, "%s", result.Obstacle)
		case !result.Possible():
			return errNothingToUndo
		case result.Seal != seal:
			return errNotAsPreviewed
		}
		return u.finish()
	})
	if err != nil {
		return Reversal{}, err
	}
	return result, nil
}

// undoer works through a scope a chunk of records at a time.
type undoer struct {
	*writer

	request     Undo
	writes      bool
	attachments map[string]Attachment
	// merge is set if the scope is one.
	merge   *pastMerge
	waiting []*plan
	// deeds are what to undo in each attachment.
	deeds map[string][]Deed

	result  Reversal
	names   *names
	seal    hash.Hash
	objects map[string]bool
}

func (s *Service) newUndoer(w *writer, request Undo, writes bool) *undoer {
	w.kind = UndoBatch
	return &undoer{
		writer: w, request: request, writes: writes, attachments: s.attachments, deeds: map[string][]Deed{},
		names: w.newNames(), seal: sha256.New(), objects: map[string]bool{},
	}
}

func (u *undoer) run() (Reversal, error) {
	if err := u.identify(); err != nil {
		return Reversal{}, err
	}
	if u.result.Obstacle == "" {
		if err := u.undoRecords(); err != nil {
			return Reversal{}, err
		}
		if err := u.planDeeds(); err != nil {
			return Reversal{}, err
		}
	}
	u.result.Seal = hex.EncodeToString(u.seal.Sum(nil))
	return u.result, u.names.load()
}

func (u *undoer) undoRecords() error {
	if err := u.openScope(); err != nil {
		return err
	}
	for more := true; more; {
		next, err := u.fetch()
		if err != nil {
			return err
		}
		plans, err := u.planChunk(next)
		if err != nil {
			return err
		}
		if err := u.storeOrHold(plans); err != nil {
			return err
		}
		if more = len(next.ids) == undoChunk; !more || len(u.waiting) >= mostWaiting {
			if err := u.store(u.waiting); err != nil {
				return err
			}
			u.waiting = nil
		}
	}
	return nil
}

func (u *undoer) load(ids []uuid.UUID) error {
	if u.writes {
		return u.lock(ids)
	}
	return u.read(ids)
}

func (u *undoer) planChunk(next scoped) ([]*plan, error) {
	if err := u.load(next.ids); err != nil {
		return nil, err
	}
	trails := make(map[uuid.UUID]*trail, len(next.ids))
	for id, r := range u.rows {
		if u.merge != nil || u.shows(r) {
			trails[id] = newTrail(r)
		}
	}
	err := u.eachChange(next.ids, next.versions, func(c pastChange) {
		if t := trails[c.record]; t != nil {
			t.step(c, u.result.Scope.holds(c))
		}
	})
	if err != nil {
		return nil, err
	}
	if err := u.findOccupied(trails); err != nil {
		return nil, err
	}
	plans := make([]*plan, 0, len(trails))
	for i, id := range next.ids {
		if t := trails[id]; t != nil {
			if next.linked[i] {
				t.relied = SnagLinked
			}
			plans = append(plans, u.plan(t))
		}
	}
	return plans, u.dropDeadLinks(plans)
}

// storeOrHold holds back the plans that want a unique value which is taken: a later plan may free it.
func (u *undoer) storeOrHold(plans []*plan) error {
	claims := map[*plan][]uniqueValue{}
	var wanted []uniqueValue
	for _, p := range plans {
		claims[p] = p.claims(u.writer)
		wanted = append(wanted, claims[p]...)
	}
	if len(wanted) > 0 && !u.writes {
		return errRehearse
	}
	if err := u.findHolders(wanted); err != nil {
		return err
	}
	var ready []*plan
	for _, p := range plans {
		if slices.ContainsFunc(claims[p], func(value uniqueValue) bool { return u.holders[value] != uuid.Nil }) {
			u.waiting = append(u.waiting, p)
		} else {
			ready = append(ready, p)
		}
	}
	return u.store(ready)
}

func (u *undoer) store(plans []*plan) error {
	if err := u.settleClaims(plans); err != nil {
		return err
	}
	for _, p := range plans {
		u.report(p)
		if !u.writes {
			continue
		}
		if c := p.change(u.writer); c.after != nil {
			u.recordTogether(c)
		}
	}
	return u.flush()
}

func (u *undoer) finish() error {
	if err := u.undoDeeds(); err != nil {
		return err
	}
	if batchID := u.result.Scope.Batch; batchID != uuid.Nil {
		err := u.tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`UPDATE record_batches SET undone = true WHERE workspace_id = $1 AND id = $2`, u.p.Workspace.ID, batchID)
		})
		if err != nil {
			return err
		}
	}
	if u.merge != nil {
		return u.finishUnmerge()
	}
	return audit.Append(u.tx, u.p, audit.Change{
		Action: "record.undo", Objects: slices.Sorted(maps.Keys(u.objects)), Targets: []string{"batch:" + u.batchID.String()},
	})
}
