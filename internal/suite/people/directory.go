package people

import (
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// Directory is the members that one piece of work names or shows, as its caller sees them. It reads no others.
type Directory struct {
	p    access.Principal
	send db.Sender
	// seesAll is whether the caller may know more of others than their ids.
	seesAll bool
	// namesOnly keeps addresses and roles from a caller who sees all.
	namesOnly bool
	seen      map[uuid.UUID]Person
	// called holds whom each name that has been looked up stands for.
	called map[string][]Person
}

// For returns a Directory that knows only the caller. It uses send for whatever was not queued in another's batch.
func For(p access.Principal, send db.Sender) *Directory {
	d := &Directory{p: p, send: send, seesAll: p.May(access.ReadPeople), seen: map[uuid.UUID]Person{}, called: map[string][]Person{}}
	if p.Member.ID != uuid.Nil {
		d.learn(Person{ID: p.Member.ID, Name: p.Member.Name})
	}
	return d
}

// Column is SQL for the members whose ids are in an array, so that a row brings the people in it. Scan it into a Named.
func Column(ids string) string {
	return `ARRAY(SELECT named FROM unnest(` + ids + `) wanted (member), LATERAL (
		SELECT (id, name, removed_at IS NOT NULL) AS named FROM members WHERE id = wanted.member LIMIT 1) member)`
}

// NoColumn stands in for a Column where no names are needed.
const NoColumn = `NULL::record[]`

// Named is the value of a Column. Only Learn may read it, as it holds more than some callers may see.
type Named []struct {
	ID      uuid.UUID
	Name    string
	Removed bool
}

// Learn adds the members of a Column to those that d can mention.
func (d *Directory) Learn(named Named) {
	for _, m := range named {
		d.learn(Person{ID: m.ID, Name: m.Name, Removed: m.Removed})
	}
}

// learn returns as much of person as the caller may see.
func (d *Directory) learn(person Person) Person {
	if !d.sees(person.ID) {
		person = Person{ID: person.ID, Removed: person.Removed}
	} else if d.namesOnly {
		person.Email, person.Role = "", ""
	}
	d.seen[person.ID] = person
	return person
}

func (d *Directory) sees(id uuid.UUID) bool { return d.seesAll || id == d.p.Member.ID }

func (d *Directory) queuePeople(batch *pgx.Batch, from string, args []any, each func(Person)) {
	batch.Queue(`SELECT `+roster.PersonColumns+` FROM `+from, args...).Query(func(rows pgx.Rows) error {
		found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Person])
		for _, person := range found {
			each(d.learn(person))
		}
		return err
	})
}

// Recall learns of a member whom no Column or name has brought.
func (d *Directory) Recall(id uuid.UUID) error {
	if _, ok := d.seen[id]; ok || id == uuid.Nil {
		return nil
	}
	return d.lookUp(id.String())
}

// Mention returns a member that d has learnt of or found. Any other is a bare id.
func (d *Directory) Mention(id uuid.UUID) Mention { return Mention{ID: id, Name: d.seen[id].Name} }

// Removed reports whether a member that d has learnt of or found has left.
func (d *Directory) Removed(id uuid.UUID) bool { return d.seen[id].Removed }

// Via returns what to call the key or app that a member acted through. Its name, like the member's, needs the right to read people.
func (d *Directory) Via(member uuid.UUID, name string) string {
	if name != "" && !d.sees(member) {
		return "an assistant"
	}
	return name
}
