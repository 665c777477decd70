package people

import (
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// selection is some of the members whom the caller may see. The zero value is all who are present.
type selection struct {
	// text keeps those whose name or address holds its every word, whatever the case and accents.
	text string
	// group keeps the members of one.
	group Group
	// from skips those whose names come before this member's.
	from                    uuid.UUID
	withRemoved, noServices bool
}

func (s selection) leavesOut(p Person) bool {
	return p.Removed && !s.withRemoved || p.Service && s.noServices
}

// Group is SQL that selects the ids of some members, and its one argument, which is $1.
type Group struct {
	SQL string
	Of  uuid.UUID
}

func (g Group) members() string { return roster.WithIDs(`ARRAY(` + g.SQL + `)`) }

// from returns the rest of a query on members m, and its arguments.
func (d *Directory) from(s selection) (sql string, args []any) {
	bind := func(value any) string {
		args = append(args, value)
		return fmt.Sprint("$", len(args))
	}
	sql = `members m WHERE true`
	if s.group.SQL != "" {
		sql, args = s.group.members()+` WHERE true`, []any{s.group.Of}
	}
	if !d.seesAll {
		sql += ` AND m.id = ` + bind(d.p.Member.ID)
	}
	if !s.withRemoved {
		sql += ` AND m.removed_at IS NULL`
	}
	if s.noServices {
		sql += ` AND m.user_id IS NOT NULL`
	}
	if text := tidy(s.text); text != "" {
		searched := "m.folded_text"
		if d.namesOnly {
			searched = "m.folded_name"
		}
		sql += ` AND ` + roster.HoldsWords(searched, bind(text))
	}
	if s.from != uuid.Nil {
		sql += ` AND ` + roster.NotBefore(bind(s.from))
	}
	return sql, args
}

func (d *Directory) queueList(batch *pgx.Batch, s selection, limit int, into *[]Person) {
	sql, args := d.from(s)
	sql += fmt.Sprintf(` ORDER BY m.folded_name, m.id LIMIT $%d`, len(args)+1)
	d.queuePeople(batch, sql, append(args, limit), func(person Person) { *into = append(*into, person) })
}

func (d *Directory) queueCount(batch *pgx.Batch, s selection, into *int) {
	sql, args := d.from(s)
	batch.Queue(`SELECT count(*) FROM `+sql, args...).QueryRow(func(row pgx.Row) error { return row.Scan(into) })
}

func (d *Directory) list(s selection, limit int) (found []Person, err error) {
	if err := d.send(func(batch *pgx.Batch) { d.queueList(batch, s, limit, &found) }); err != nil {
		return nil, fmt.Errorf("list people: %w", err)
	}
	return found, nil
}

// Mentions returns all of a group's present members, even those whom the caller may know only by id. It orders them by what the caller sees.
func (d *Directory) Mentions(group Group) (all []Mention, err error) {
	err = d.send(func(batch *pgx.Batch) {
		d.queuePeople(batch, group.members()+` WHERE m.removed_at IS NULL ORDER BY CASE WHEN $2 THEN m.folded_name END, m.id`, []any{group.Of, d.seesAll},
			func(person Person) { all = append(all, person.Mention()) })
	})
	if err != nil {
		return nil, fmt.Errorf("list people: %w", err)
	}
	return all, nil
}

// Page returns one page of a group's present members, by name, and the cursor of the next.
func (d *Directory) Page(group Group, limit int, token string) (page []Person, next string, err error) {
	return d.page(selection{group: group}, group.Of.String(), limit, token)
}

// page takes and gives cursors that belong to request. One holds the first person of its page, whose row outlives their removal.
func (d *Directory) page(s selection, request string, limit int, token string) (page []Person, next string, err error) {
	if s.from, err = cursor.Decode[uuid.UUID](request, token); err != nil {
		return nil, "", err
	}
	found, err := d.list(s, limit+1)
	if err != nil {
		return nil, "", err
	}
	shown := cursor.Fit(found, limit, cursor.Budget)
	if shown < len(found) {
		next, err = cursor.Encode(request, found[shown].ID)
	}
	return found[:shown], next, err
}
