package record

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
)

// Adding or dropping a column or an index needs the key table alone. Readers queue behind
// a transaction that waits for that, so it asks in short turns, and does nothing slow once it has it.

const (
	exclusiveTurn  = 200 * time.Millisecond
	exclusiveTurns = 8
)

// errSpareAdded commits an alteration that has only added a column, and runs it again.
var errSpareAdded = errors.New("added a spare column")

// spareColumn is in a key table but in no definition. If its change fails after all, it stays, empty and unused.
type spareColumn struct {
	object uuid.UUID
	name   string
}

// asOwner runs statements that the tenant's role may not.
func (al *alteration) asOwner(statements ...string) error {
	return al.tx.Unscoped(func() error { return al.tx.Exec(strings.Join(statements, ";")).Error })
}

// reservation keeps index builds off the key table, and makes autovacuum give way. It holds up no reader.
func (al *alteration) reservation() string {
	return "LOCK TABLE " + al.object.keyTable() + " IN SHARE UPDATE EXCLUSIVE MODE"
}

// exclusively runs statements with the key table to itself, which it keeps until the transaction ends.
func (al *alteration) exclusively(statements ...string) error {
	if len(statements) == 0 {
		return nil
	}
	if err := al.asOwner(al.reservation(), setLockTimeout(exclusiveTurn)); err != nil {
		return err
	}
	return al.tx.Unscoped(func() error {
		for turn := 1; ; turn++ {
			err := al.tx.Exec("SAVEPOINT turn; LOCK TABLE " + al.object.keyTable()).Error
			if err == nil {
				return al.tx.Exec(strings.Join(statements, ";")).Error
			}
			if !db.IsLockTimeout(err) || turn == exclusiveTurns {
				return err
			}
			if err := al.tx.Exec("ROLLBACK TO turn").Error; err != nil {
				return err
			}
			time.Sleep(exclusiveTurn)
		}
	})
}

// newColumn gives a a column that the table has never had, and returns the statement that adds it.
func (al *alteration) newColumn(a *Attribute) (add string, err error) {
	a.Column, err = ask[string](al, `SELECT 'a' || max(substring(attname FROM '^a(\d+)$')::int) + 1 FROM pg_attribute WHERE attrelid = $1::text::regclass`,
		al.object.keyTable())
	if err != nil {
		return "", fmt.Errorf("choose a column: %w", err)
	}
	return al.alterColumns(a, func(column db.Column) string {
		if a.Type == Checkbox {
			return "ADD " + columnDefinition(column) + " DEFAULT false" // kept in the catalogue, so no row is touched
		}
		return "ADD " + columnDefinition(column)
	}), nil
}

func (al *alteration) hasSpare() bool { return al.spare.object == al.object.ID }

// takeSpare gives a a column that is already committed, so that it can be filled and indexed
// while reads go on. The first time, it adds one and returns errSpareAdded: write nothing before it.
func (al *alteration) takeSpare(a *Attribute) error {
	if al.hasSpare() {
		a.Column = al.spare.name
		return nil
	}
	add, err := al.newColumn(a)
	if err != nil {
		return err
	}
	if err := al.exclusively(add); err != nil {
		return err
	}
	al.spare = spareColumn{al.object.ID, a.Column}
	return errSpareAdded
}

func (al *alteration) dropColumn(a *Attribute) {
	al.closing = append(al.closing, al.alterColumns(a, func(column db.Column) string { return "DROP " + column.Name }))
}

func (al *alteration) alterColumns(a *Attribute, clause func(db.Column) string) string {
	var clauses []string
	for _, column := range a.keyColumns() {
		clauses = append(clauses, clause(column))
	}
	return "ALTER TABLE " + al.object.keyTable() + " " + strings.Join(clauses, ", ")
}

// indexLater leaves the indexes of a large object to a job, and reports whether it is one.
func (al *alteration) indexLater() (bool, error) {
	large, err := ask[bool](al, `SELECT reltuples >= $2 FROM pg_class WHERE oid = $1::text::regclass`, al.object.keyTable(), LargeObject)
	if err != nil || !large {
		return false, err
	}
	return true, al.tx.Enqueue(IndexJob{})
}

// index builds the index of an attribute whose column is committed. A unique one cannot wait for a job.
func (al *alteration) index(a *Attribute) error {
	later, err := al.indexLater()
	if err != nil || later && !a.Unique || !a.IsSortable() {
		return err
	}
	return al.asOwner(al.object.keyIndexDefinition(a))
}

// setUnique swaps a's index for the other kind. It refuses duplicates.
func (al *alteration) setUnique(a *Attribute, unique bool) error {
	if a.Unique == unique {
		return nil
	}
	if unique {
		if err := al.refuseDuplicates(a); err != nil {
			return err
		}
	}
	old, _ := al.object.keyIndex(a)
	a.Unique = unique
	al.closing = append(al.closing, "DROP INDEX IF EXISTS "+keySchema+old)
	return al.index(a)
}

// setOptions gives a new options, and moves the keys of those that are now in another place.
func (al *alteration) setOptions(a *Attribute, options []string) error {
	places := make([]int, len(a.Options))
	var moved []int
	for from, option := range a.Options {
		if places[from] = slices.Index(options, option); places[from] != from {
			moved = append(moved, from)
		}
	}
	if a.Options = options; len(moved) == 0 {
		return nil
	}
	sql := `UPDATE %s SET %s = ($1::int2[])[%[2]s + 1] WHERE %[2]s = ANY ($2::int2[])`
	if a.IsList() {
		sql = `UPDATE %s SET %s = ARRAY(SELECT ($1::int2[])[item + 1] FROM unnest(%[2]s) item) WHERE %[2]s && $2::int2[]`
	}
	return al.exec(fmt.Sprintf(sql, al.object.keyTable(), a.Column), places, moved)
}
