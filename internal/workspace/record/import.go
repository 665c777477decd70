package record

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math/bits"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/event"
)

const (
	// MatchID as an Import's Match finds each row's record by the reference under that name in its Data.
	MatchID = "id"
	// MaxProblems is how many bad rows an import names before it stops looking.
	MaxProblems = 100

	importChunkRows  = 2000
	importChunkBytes = 8 << 20
)

// Import is any number of rows for one object, stored all together or not at all.
type Import struct {
	Object string
	// Match is a unique attribute or MatchID. A row then updates the record that
	// has its value. Without it, every row makes a new record.
	Match string
	// CreateRelated makes a record for each name that a relation does not find.
	CreateRelated bool
	DryRun        bool
	// Rows is read once, and an error from it ends the import.
	Rows iter.Seq2[ImportRow, error]
	// BeforeCommit, if set, runs in the import's transaction when every row has been accepted.
	BeforeCommit func(*db.Tx, Imported) error
}

// ImportRow is one row, with values in the forms that Write takes.
type ImportRow struct {
	Line int
	Data Values
	// Refusal marks a row that could not be read, so that it is reported in order with the rest.
	Refusal *fault.Error
}

// Imported says what an import did or, after a dry run or with Problems, would have done.
type Imported struct {
	Created, Updated, Unchanged int
	// Related counts the records that CreateRelated made.
	Related int
	// Problems are the bad rows, by line. If there are any, nothing was stored.
	Problems []Problem
	// Stopped is set when the import gave up at MaxProblems, so the counts are short.
	Stopped bool
	// Batch names the stored changes, to undo them. It is the nil id if there are none.
	Batch uuid.UUID
}

// Problem is a bad row. Reason.Field names its attribute, if one is to blame.
type Problem struct {
	Line   int
	Reason *fault.Error
}

// Import stores rows in one transaction. Bad rows are not an error: they are the result's Problems.
func (s *Service) Import(ctx context.Context, p access.Principal, request Import) (Imported, error) {
	if _, _, err := s.open(ctx, p, request.Object, access.Create, access.Update); err != nil {
		return Imported{}, err
	}
	im := &importer{request: request, lines: map[uuid.UUID]int{}, namesakes: map[string][]uuid.UUID{}}
	err := s.underSchema(ctx, p, func(w *writer) (err error) {
		w.adds = true
		if im.writer, im.object = w, w.schema.named(request.Object); im.object == nil {
			return w.schema.unknownObject(p, request.Object)
		}
		if request.Match != "" && request.Match != MatchID {
			if im.match, err = im.object.matchable(request.Match); err != nil {
				return err
			}
		}
		im.kind, im.createRelated = ImportBatch, request.CreateRelated
		return im.run()
	})
	switch {
	case lostRace(err):
		return Imported{}, errContended
	case err != nil && !errors.Is(err, errDryRun):
		return Imported{}, err
	}
	return im.result, nil
}

type importer struct {
	*writer

	request Import
	object  *Object
	match   *Attribute // nil unless Match is an attribute
	result  Imported
	// lines holds the line that made or matched each record.
	lines map[uuid.UUID]int
	// namesakes holds, by title, the records that a row with nothing to match on may still mean.
	namesakes map[string][]uuid.UUID
	// selfLinks are relations within the object. They wait until every row is stored, since they may name a later one.
	selfLinks []selfLink
}

// selfLink is small, because there may be one for every row.
type selfLink struct {
	id        uuid.UUID
	line      int
	unchanged bool // the rest of its row changed nothing
	patch     jsontext.Value
}

type importDraft struct {
	draft

	line int
	// reference is the row's value for MatchID.
	reference string
	selfLinks Values
}

func (im *importer) run() error {
	err := im.tx.Batch(func(batch *pgx.Batch) {
		// Two imports take turns, so that the second finds what the first made. And a
		// plan made while the tables were small must not scan them as they grow.
		batch.Queue(`SELECT pg_advisory_xact_lock(hashtextextended($1, 0)), set_config('enable_seqscan', 'off', true),
			set_config('jit', 'off', true), set_config('plan_cache_mode', 'force_custom_plan', true)`, "import "+im.p.Workspace.ID.String())
	})
	if err != nil {
		return fmt.Errorf("begin an import: %w", err)
	}
	if err := im.storeRows(); err != nil {
		return err
	}
	if err := im.storeSelfLinks(); err != nil {
		return err
	}
	im.result.Related = im.related
	slices.SortStableFunc(im.result.Problems, func(a, b Problem) int { return a.Line - b.Line })
	if im.request.DryRun || len(im.result.Problems) > 0 {
		return errDryRun
	}
	return im.finish()
}

func (im *importer) storeRows() error {
	var chunk []*importDraft
	size, chunks := 0, uint(0)
	for row, err := range im.request.Rows {
		if err != nil {
			return err
		}
		chunk = append(chunk, im.draftOf(row))
		for _, value := range row.Data {
			size += len(value)
		}
		if len(chunk) < importChunkRows && size < importChunkBytes {
			continue
		}
		if err := im.storeChunk(chunk); err != nil || im.result.Stopped {
			return err
		}
		chunk, size = nil, 0
		// Autovacuum sees none of these rows. Told by it that the table is empty, Postgres would look each key up
		// by reading a whole index. This corrects that, and its lock keeps autovacuum off until the import ends.
		// It is repeated, ever more seldom, as it is skipped while autovacuum is at work.
		if chunks++; bits.OnesCount(chunks) == 1 {
			if err := im.analyse("(workspace_id, trashed)"); err != nil {
				return err
			}
		}
	}
	return im.storeChunk(chunk)
}

// analyse must not wait for an index that is being built, since that waits for this transaction.
func (im *importer) analyse(columns string) error {
	if err := im.tx.Unscoped(func() error { return im.tx.Exec("ANALYZE (SKIP_LOCKED) " + im.object.keyTable() + columns).Error }); err != nil {
		return fmt.Errorf("analyse %s: %w", im.object.Name, err)
	}
	return nil
}

func (im *importer) draftOf(row ImportRow) *importDraft {
	d := &importDraft{draft: draft{object: im.object}, line: row.Line}
	if row.Refusal != nil {
		d.refusal = row.Refusal
		return d
	}
	data := row.Data
	if reference, ok := data[MatchID]; ok {
		data = maps.Clone(data)
		delete(data, MatchID)
		if im.request.Match == MatchID && !isBlank(reference) {
			d.reference = textOf(reference)
		}
	}
	d.refusal = d.parse(im.p, data, nil)
	for _, a := range im.object.Attributes {
		if value := d.patch[a.Name]; a.Target == im.object.Name && value != nil {
			if d.selfLinks == nil {
				d.selfLinks = Values{}
			}
			d.selfLinks[a.Name] = value
			delete(d.patch, a.Name)
		}
	}
	return d
}

func draftsOf(chunk []*importDraft) []*draft {
	drafts := make([]*draft, len(chunk))
	for i, d := range chunk {
		drafts[i] = &d.draft
	}
	return drafts
}

func (im *importer) storeChunk(chunk []*importDraft) error {
	if err := im.prepare(draftsOf(chunk), im.match); err != nil {
		return err
	}
	if err := im.prepareMatches(chunk); err != nil {
		return err
	}
	for _, d := range chunk {
		if d.refusal == nil {
			d.refusal = im.stageRow(d)
		}
		if d.refusal != nil {
			im.refuse(d)
			continue
		}
		*im.count(d.outcome)++
		if _, seen := im.lines[d.stored.id]; !seen {
			im.lines[d.stored.id] = d.line
		}
		if d.selfLinks != nil {
			im.selfLinks = append(im.selfLinks, selfLink{d.stored.id, d.line, d.outcome == Unchanged, encode(d.selfLinks)})
		}
	}
	return im.flush()
}

func (im *importer) storeSelfLinks() error {
	for links := range slices.Chunk(im.selfLinks, importChunkRows) {
		if im.result.Stopped {
			break
		}
		ids, chunk := make([]uuid.UUID, len(links)), make([]*importDraft, len(links))
		for i, link := range links {
			ids[i], chunk[i] = link.id, &importDraft{draft: draft{object: im.object, id: link.id, patch: decode[Values](link.patch)}, line: link.line}
		}
		if err := im.lock(ids); err != nil {
			return err
		}
		if err := im.prepare(draftsOf(chunk), nil); err != nil {
			return err
		}
		for i, d := range chunk {
			if d.refusal == nil {
				d.refusal = im.stage(&d.draft)
			}
			if d.refusal != nil {
				im.refuse(d)
			} else if links[i].unchanged && d.outcome == Updated {
				im.result.Unchanged--
				im.result.Updated++
			}
		}
		if err := im.flush(); err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) count(outcome Outcome) *int {
	switch outcome {
	case Created:
		return &im.result.Created
	case Updated:
		return &im.result.Updated
	default:
		return &im.result.Unchanged
	}
}

func (im *importer) refuse(d *importDraft) {
	if len(im.result.Problems) == MaxProblems {
		im.result.Stopped = true
		return
	}
	reason, _ := fault.As(d.refusal)
	if duplicate, ok := errors.AsType[duplicateError](d.refusal); ok && im.lines[duplicate.holder] != 0 {
		name := duplicate.attribute.Name
		reason = fault.New(fault.Duplicate, "Line %d has the same %s.", im.lines[duplicate.holder], name).On(name)
	}
	im.result.Problems = append(im.result.Problems, Problem{Line: d.line, Reason: reason})
}

func (im *importer) finish() error {
	if im.result.Created+im.result.Updated+im.result.Related > 0 {
		im.result.Batch = im.batchID
	}
	if im.request.BeforeCommit != nil {
		if err := im.request.BeforeCommit(im.tx, im.result); err != nil {
			return err
		}
	}
	// The first queries should not have to wait for autovacuum to learn what the table holds.
	if im.result.Created+im.result.Updated >= importChunkRows {
		if err := im.analyse(""); err != nil {
			return err
		}
		if err := im.tx.Enqueue(IndexJob{}); err != nil {
			return err
		}
	}
	if err := event.Emit(im.tx, im.event()); err != nil {
		return err
	}
	return audit.Append(im.tx, im.p, audit.Change{
		Action: "record.import", Objects: []string{im.object.Name}, Targets: []string{"batch:" + im.batchID.String()},
	})
}
