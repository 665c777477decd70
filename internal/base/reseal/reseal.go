// Package reseal moves what the database holds from the older keys of the secret to the newest.
package reseal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/secret"
)

const (
	batchSize = 200
	// A row that a server has locked is left for the next pass.
	maxPasses = 50
	passPause = 200 * time.Millisecond
)

// Column declares a column of sealed values. Its SQL never comes from a user.
type Column struct {
	Table, Name string
	// Purpose is the one given to Seal, and Row an expression for the row given to it.
	Purpose, Row string
	// Where picks the sealed values, if the column holds others too.
	Where string
	// Erase is the assignments that give up a value which no key opens. Without them, its row is deleted.
	Erase string
	// Loss says what such values are, and what members must then do. It is empty if nobody would notice.
	Loss string
}

// Outcome counts the values of one column that were not under the newest key.
type Outcome struct {
	Resealed int
	// Lost are those that no key opens.
	Lost int
}

// Rotation is one run over any number of columns. It may stop anywhere, and run beside servers that have Ring.
type Rotation struct {
	DB   *db.DB
	Ring secret.Ring
	// EraseLost gives up the values that no key opens, which are otherwise left as they are.
	EraseLost bool
}

// Run returns once a whole pass over c has found nothing to change, since a server may copy a value to a row that was passed.
func (r Rotation) Run(ctx context.Context, c Column) (total Outcome, err error) {
	w := walk{Rotation: r, Column: c}
	if err := w.findKey(ctx); err != nil {
		return total, fmt.Errorf("find the key of %s: %w", c.Table, err)
	}
	for range maxPasses {
		w.due, w.done, w.left = 0, Outcome{}, 0
		if err := w.pass(ctx); err != nil {
			return total, fmt.Errorf("re-encrypt %s.%s: %w", c.Table, c.Name, err)
		}
		total.Resealed, total.Lost = total.Resealed+w.done.Resealed, total.Lost+w.done.Lost
		if w.due == 0 {
			total.Lost += w.left
			return total, nil
		}
		if w.done == (Outcome{}) {
			time.Sleep(passPause)
		}
	}
	return total, errors.New(c.Table + " has rows that stay locked, or that a server goes on writing under an older key; try again")
}

// walk goes through a column in the order of its table's primary key.
type walk struct {
	Rotation
	Column

	key []string
	// The counts of one pass: the values to change, those that were, and the lost ones that stay.
	due  int
	done Outcome
	left int
}

type value struct {
	sealed []byte
	row    string
	key    []any
}

func (w *walk) findKey(ctx context.Context) error {
	return w.DB.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(`
			SELECT array_agg(quote_ident(attname) ORDER BY array_position(conkey, attnum))
			FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
			WHERE conrelid = $1::text::regclass AND contype = 'p'`, w.Table).QueryRow(func(row pgx.Row) error { return row.Scan(&w.key) })
	})
}

// keyIs compares the primary key with the first arguments of a statement.
func (w *walk) keyIs(operator string) string {
	places := make([]string, len(w.key))
	for i := range places {
		places[i] = fmt.Sprint("$", i+1)
	}
	return fmt.Sprintf("(%s) %s (%s)", strings.Join(w.key, ", "), operator, strings.Join(places, ", "))
}

func (w *walk) pass(ctx context.Context) error {
	for after := []any(nil); ; {
		values, err := w.read(ctx, after)
		if err != nil || len(values) == 0 {
			return err
		}
		err = w.DB.UnscopedBatch(ctx, func(batch *pgx.Batch) {
			for _, v := range values {
				w.queueChange(batch, v)
			}
		})
		if err != nil {
			return err
		}
		after = values[len(values)-1].key
	}
}

func (w *walk) read(ctx context.Context, after []any) (values []value, err error) {
	where := cmp.Or(w.Where, "true")
	if after != nil {
		where += " AND " + w.keyIs(">")
	}
	query := fmt.Sprintf(`SELECT %[1]s, (%[2]s)::text AS sealed_under, %[3]s FROM %[4]s WHERE octet_length(%[1]s) > 0 AND %[5]s ORDER BY %[3]s LIMIT %[6]d`,
		w.Name, w.Row, strings.Join(w.key, ", "), w.Table, where, batchSize)
	err = w.DB.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(query, after...).Query(func(rows pgx.Rows) (err error) {
			values, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (value, error) {
				v := value{key: make([]any, len(w.key))}
				into := []any{&v.sealed, &v.row}
				for i := range v.key {
					into = append(into, &v.key[i])
				}
				err := row.Scan(into...)
				return v, err
			})
			return err
		})
	})
	return values, err
}

// queueChange changes a value only if it is still the one that was read. It waits for no lock, so it can deadlock no server.
func (w *walk) queueChange(batch *pgx.Batch, v value) {
	if _, err := w.Ring.Newest().Open(w.Purpose, v.row, v.sealed); err == nil {
		return
	}
	args := append(append([]any{}, v.key...), v.sealed)
	unchanged := fmt.Sprintf(` WHERE (%[1]s) = (SELECT %[1]s FROM %[2]s WHERE %[3]s AND %[4]s = $%[5]d FOR NO KEY UPDATE SKIP LOCKED)`,
		strings.Join(w.key, ", "), w.Table, w.keyIs("="), w.Name, len(args))

	change, count := "DELETE FROM "+w.Table, &w.done.Lost
	switch plain, err := w.Ring.Open(w.Purpose, v.row, v.sealed); {
	case err == nil:
		args = append(args, w.Ring.Seal(w.Purpose, v.row, plain))
		change, count = fmt.Sprintf("UPDATE %s SET %s = $%d", w.Table, w.Name, len(args)), &w.done.Resealed
	case !w.EraseLost:
		w.left++
		return
	case w.Erase != "":
		change = "UPDATE " + w.Table + " SET " + w.Erase
	}
	w.due++
	batch.Queue(change+unchanged, args...).Exec(func(tag pgconn.CommandTag) error {
		*count += int(tag.RowsAffected())
		return nil
	})
}
