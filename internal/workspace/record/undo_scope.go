package record

import (
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Scope chooses the changes to undo: one Version of a Record, a Batch, or all that a Credential did Since a time.
type Scope struct {
	Record     uuid.UUID
	Version    int
	Batch      uuid.UUID
	Credential uuid.UUID
	Since      time.Time
}

var errNoChange = fault.New(fault.NotFound, "There is no such change.")

func (s Scope) holds(c pastChange) bool {
	switch {
	case s.Batch != uuid.Nil:
		return c.batch == s.Batch
	case s.Credential != uuid.Nil:
		return c.by.credential == s.Credential && !c.at.Before(s.Since)
	default:
		return c.record == s.Record && c.version == s.Version
	}
}

// condition is holds for the row of record_changes under alias. It needs the arguments of args.
func (s Scope) condition(alias string) string {
	test := `%[1]s.record_id = @id AND %[1]s.version = @version`
	if s.Batch != uuid.Nil {
		test = `%[1]s.batch_id = @id`
	} else if s.Credential != uuid.Nil {
		test = `%[1]s.credential_id = @id AND %[1]s.at >= @since`
	}
	return fmt.Sprintf(`(%[1]s.workspace_id = @workspace AND `+test+`)`, alias)
}

func (s Scope) args(workspace uuid.UUID) pgx.NamedArgs {
	id := s.Record
	if s.Batch != uuid.Nil {
		id = s.Batch
	} else if s.Credential != uuid.Nil {
		id = s.Credential
	}
	return pgx.NamedArgs{"workspace": workspace, "id": id, "version": s.Version, "since": s.Since}
}

// MayReview reports whether p may see all that a credential of member did, in order to undo it.
func MayReview(p access.Principal, member uuid.UUID) bool {
	return p.Member.ID == member || p.May(access.ManageCredentials) || p.May(access.ManageAudit)
}

// identify finds what the scope names. What p may not see is refused like what does not exist.
func (u *undoer) identify() error {
	switch s := u.request.Scope; {
	case s.Batch != uuid.Nil:
		return u.identifyBatch(s.Batch)
	case s.Credential != uuid.Nil:
		return u.identifyCredential(s)
	default:
		return u.identifyChange(s)
	}
}

func (u *undoer) identifyBatch(id uuid.UUID) error {
	batches, err := u.batches(u.names, `b.id = $4`, 1, id)
	if err != nil {
		return err
	}
	if len(batches) == 0 {
		return errNoChange
	}
	b := batches[0]
	u.result.Scope, u.result.Kind, u.result.By, u.result.At = Scope{Batch: id}, b.Kind, b.By, b.At
	switch b.Kind {
	case UnmergeBatch:
		u.result.Obstacle = "This undid a merge. To join the records again, merge them."
	case MergeBatch:
		return u.findMerge(id)
	default:
	}
	return nil
}

func (u *undoer) identifyCredential(s Scope) error {
	by := author{credential: s.Credential}
	err := u.tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`SELECT member_id FROM credentials WHERE workspace_id = $1 AND id = $2`, u.p.Workspace.ID, s.Credential).
			QueryRow(func(row pgx.Row) error { return row.Scan(&by.member) })
	})
	if db.IsNoRows(err) || err == nil && !MayReview(u.p, by.member) {
		return fault.New(fault.NotFound, "There is no such credential.")
	}
	since := s.Since.Truncate(time.Microsecond) // as Postgres compares it
	u.result.Scope, u.result.By, u.result.At = Scope{Credential: s.Credential, Since: since}, u.names.actor(by), since
	return err
}

// identifyChange widens a change that is part of a merge to the whole merge, which is undone whole or not at all.
func (u *undoer) identifyChange(s Scope) error {
	defer u.forget()
	r, err := u.readOne(s.Record)
	if err != nil {
		return err
	}
	if s.Version < 1 || s.Version > r.version {
		return errNoChange
	}
	var entry *Entry
	err = u.eachChange([]uuid.UUID{r.id}, []int{s.Version}, func(c pastChange) {
		entry = c.entry(u.names, r.object.seenBy(u.p), nil, c.version == s.Version)
	})
	switch {
	case err != nil:
		return err
	case entry == nil:
		return errNoChange
	case entry.Kind == MergeBatch || entry.Kind == UnmergeBatch:
		return u.identifyBatch(entry.Batch)
	}
	u.result.Scope, u.result.By, u.result.At = Scope{Record: r.id, Version: s.Version}, entry.By, entry.At
	u.result.Subject = new(u.subjectOf(r))
	return nil
}

// fewArrivals is the most records whose incoming links are looked up one by one.
const fewArrivals = 1000

// openScope declares a cursor over the records in scope, in the order that locks are taken: each with
// its first version in scope, and whether others rely on it. A cursor does not see what the
// transaction goes on to write, so that answer is the same in a preview.
func (u *undoer) openScope() error {
	s := u.result.Scope
	args := s.args(u.p.Workspace.ID)
	var first *time.Time
	var arrivals []uuid.UUID
	err := u.tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`SELECT set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true), set_config('plan_cache_mode', 'force_custom_plan', true)`)
		arrived := `FROM record_changes c WHERE ` + s.condition("c") + ` AND c.action IN ('create', 'restore')`
		batch.Queue(fmt.Sprintf(`SELECT (SELECT min(c.at) %s), ARRAY(SELECT c.record_id %[1]s LIMIT %d)`, arrived, fewArrivals+1), args).
			QueryRow(func(row pgx.Row) error { return row.Scan(&first, &arrivals) })
	})
	if err != nil {
		return fmt.Errorf("find the changes to undo: %w", err)
	}
	args["first"], args["arrivals"] = first, arrivals

	var sql strings.Builder
	sql.WriteString(`DECLARE in_scope NO SCROLL CURSOR FOR SELECT id, min(version), bool_or(version IS NULL) FROM (
		SELECT c.record_id AS id, c.version FROM record_changes c WHERE ` + s.condition("c"))
	for _, object := range u.schema.readable(u.p) {
		for _, a := range object.Attributes {
			if a.Type == Relation && first != nil {
				sql.WriteString(s.linksOfOthers(object, a, args, len(arrivals) <= fewArrivals))
			}
		}
	}
	sql.WriteString(`) found GROUP BY id HAVING min(version) IS NOT NULL ORDER BY id`)
	if err := u.tx.Batch(func(batch *pgx.Batch) { batch.Queue(sql.String(), args) }); err != nil {
		return fmt.Errorf("find the changes to undo: %w", err)
	}
	return nil
}

// linksOfOthers selects what a relation names in the records that others have worked on
// since, except where the scope itself set the link last: undoing takes that one away.
func (s Scope) linksOfOthers(o *Object, a *Attribute, args pgx.NamedArgs, few bool) string {
	name := fmt.Sprint("attribute", len(args))
	args[name] = a.Name
	link, narrowed := `k.`+a.Column, `k.`+a.Column+` = ANY (@arrivals)`
	if a.Many {
		link, narrowed = `unnest(k.`+a.Column+`)`, `k.`+a.Column+` && @arrivals`
	}
	if !few {
		narrowed = `k.` + a.Column + ` IS NOT NULL`
	}
	return fmt.Sprintf(` UNION ALL SELECT %s, NULL FROM %s k
		WHERE k.workspace_id = @workspace AND NOT k.trashed AND k.updated_at > @first AND %s AND EXISTS (
			SELECT FROM record_changes o WHERE o.workspace_id = @workspace AND o.record_id = k.id AND o.at > @first AND %s IS NOT TRUE
			AND NOT EXISTS (SELECT FROM record_changes c WHERE c.record_id = k.id AND %s AND c.at > k.created_at AND c.before ? @%s
				AND (c.version > o.version OR (o.before ? @%[6]s) IS NOT TRUE) OFFSET 0) OFFSET 0)`,
		link, o.keyTable(), narrowed, s.condition("o"), s.condition("c"), name)
}

// scoped is the next records of the cursor.
type scoped struct {
	ids      []uuid.UUID
	versions []int
	linked   []bool
}

func (u *undoer) fetch() (next scoped, err error) {
	err = u.tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(fmt.Sprintf(`FETCH %d FROM in_scope`, undoChunk)).Query(func(rows pgx.Rows) error {
			var id uuid.UUID
			var version int
			var linked bool
			_, err := pgx.ForEachRow(rows, []any{&id, &version, &linked}, func() error {
				next = scoped{append(next.ids, id), append(next.versions, version), append(next.linked, linked)}
				return nil
			})
			return err
		})
	})
	return next, err
}
