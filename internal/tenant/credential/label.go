package credential

import (
	"strconv"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// Label is as much of a credential as history needs to name it.
type Label struct {
	ID, MemberID     uuid.UUID
	Kind             Kind
	Name, MemberName string
	Ended            bool
}

// The functions below fill their results once the batch has run. Their caller decides who sees which.

const selectLabels = `SELECT c.id, c.member_id, c.kind, c.name, (SELECT name FROM members WHERE id = c.member_id), NOT (` + credentialLives + `) FROM `

// QueueLabels adds the credentials with ids, past or present, to labels.
func QueueLabels(batch *pgx.Batch, ids []uuid.UUID, labels map[uuid.UUID]Label) {
	batch.Queue(selectLabels+`unnest($1::uuid[]) wanted (id), LATERAL (SELECT * FROM credentials WHERE id = wanted.id LIMIT 1) c`, ids).Query(func(rows pgx.Rows) error {
		found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Label])
		for _, label := range found {
			labels[label.ID] = label
		}
		return err
	})
}

// Newest are the latest credentials of each kind: up to PerPage active ones, and a few that have ended.
type Newest struct {
	Labels []Label
	// More says that there are older ones.
	More bool
}

const endedLabels = 10

// QueueNewest reads a member's, or everyone's if member is nil.
func QueueNewest(batch *pgx.Batch, member *uuid.UUID, into *Newest) {
	for _, kind := range []Kind{Key, Connection} {
		whose, args := ``, []any{kind}
		if member != nil {
			whose, args = ` AND c.member_id = $2`, append(args, *member)
		}
		queue := func(condition string, limit int) {
			batch.Queue(selectLabels+`(SELECT * FROM credentials c WHERE c.kind = $1 AND `+condition+whose+
				` ORDER BY c.created_at DESC, c.id DESC LIMIT `+strconv.Itoa(limit+1)+`) c ORDER BY c.created_at DESC, c.id DESC`, args...,
			).Query(func(rows pgx.Rows) error {
				found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Label])
				into.Labels, into.More = append(into.Labels, found[:min(len(found), limit)]...), into.More || len(found) > limit
				return err
			})
		}
		queue(credentialLives, PerPage)
		queue(`NOT (`+credentialLives+`)`, endedLabels)
	}
}
