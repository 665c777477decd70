// Package people names the members of a workspace for the modules, within what
// the caller may see. Without people:read, that is the caller and bare ids.
package people

import (
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Person is a member, past or present. All but ID and Removed are zero if the caller may not see them.
type Person struct {
	ID      uuid.UUID `json:"id"`
	Name    string    `json:"name,omitzero"`
	Email   string    `json:"email,omitzero"`
	Role    string    `json:"role,omitzero"`
	Service bool      `json:"service,omitzero"`
	Removed bool      `json:"removed,omitzero"`
}

// Mention is a person as results show one beside something else: an assignee, an author, an attendee.
type Mention struct {
	ID   uuid.UUID `json:"id"`
	Name string    `json:"name,omitzero"`
}

// Mention returns the short form of p.
func (p Person) Mention() Mention { return Mention{ID: p.ID, Name: p.Name} }

// Label is what a page calls m.
func (m Mention) Label() string {
	switch {
	case m.Name != "":
		return m.Name
	case m.ID == uuid.Nil:
		return "Operator"
	default:
		return "A member"
	}
}

// Directory is the members of a workspace as one caller sees them.
type Directory struct {
	p   access.Principal
	all []Person // by name
	at  map[uuid.UUID]int
}

// Load reads the directory in one query.
func Load(tx *db.Tx, p access.Principal) (d *Directory, err error) {
	if err := tx.Batch(func(batch *pgx.Batch) { d = Queue(batch, p) }); err != nil {
		return nil, fmt.Errorf("read the directory: %w", err)
	}
	return d, nil
}

// Queue is Load as part of a tenant's batch. The callbacks of later statements may use the directory.
func Queue(batch *pgx.Batch, p access.Principal) *Directory {
	d := &Directory{p: p, at: map[uuid.UUID]int{}}
	batch.Queue(`
		SELECT m.id, m.name, m.email, coalesce(r.name, ''), m.user_id IS NULL, m.removed_at IS NOT NULL
		FROM members m LEFT JOIN roles r ON r.id = m.role_id ORDER BY lower(m.name), m.id`,
	).Query(func(rows pgx.Rows) error {
		var m Person
		everyone := p.May(access.ReadPeople)
		_, err := pgx.ForEachRow(rows, []any{&m.ID, &m.Name, &m.Email, &m.Role, &m.Service, &m.Removed}, func() error {
			if !everyone && m.ID != p.Member.ID {
				m = Person{ID: m.ID, Removed: m.Removed}
			}
			d.at[m.ID], d.all = len(d.all), append(d.all, m)
			return nil
		})
		return err
	})
	return d
}

// Person returns the member with id, who may have been removed.
func (d *Directory) Person(id uuid.UUID) Person {
	if i, ok := d.at[id]; ok {
		return d.all[i]
	}
	return Person{ID: id}
}

// Mention is Person in its short form.
func (d *Directory) Mention(id uuid.UUID) Mention { return d.Person(id).Mention() }

// Via returns what to call the key or app that a member acted through. Its name, like the member's, needs the right to read people.
func (d *Directory) Via(member uuid.UUID, name string) string {
	if name != "" && d.Person(member).Name == "" {
		return "an assistant"
	}
	return name
}

// Current returns the present members whom the caller may see, by name.
func (d *Directory) Current() []Person {
	var current []Person
	for _, person := range d.all {
		if !person.Removed && person.Name != "" {
			current = append(current, person)
		}
	}
	return current
}
