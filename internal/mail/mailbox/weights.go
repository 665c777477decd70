package mailbox

import (
	"context"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

const (
	// MaxWeight is the most points that a label adds or takes away.
	MaxWeight = 100
	// MaxWeights is how many labels of a mailbox can have one. Each may cost the ranking a search.
	MaxWeights = 20

	longestLabel = 225 // as in Gmail
)

func defaultWeights() map[string]int { return map[string]int{"Needs Reply": 30} }

// Weigh sets the points of a label, named in any case. Zero takes its weight away.
func (s *Service) Weigh(ctx context.Context, p access.Principal, id uuid.UUID, label string, points int) error {
	if err := Require(p, access.GmailWrite); err != nil {
		return err
	}
	label = strings.TrimSpace(label)
	switch {
	case label == "" || !utf8.ValidString(label) || utf8.RuneCountInString(label) > longestLabel || strings.ContainsFunc(label, unicode.IsControl):
		return fault.New(fault.ValueInvalid, "Give the label's name as Gmail shows it.").On("label")
	case points < -MaxWeight || points > MaxWeight:
		return ErrPoints
	}
	err := s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		var links []link
		if err := tx.Batch(queueLinks(&links, selectLinks(`id = $1 AND member_id = $2`)+` FOR NO KEY UPDATE`, id, p.Member.ID)); err != nil {
			return err
		}
		if len(links) == 0 {
			return errNoMailbox
		}
		weights := links[0].LabelWeights
		for name := range weights {
			if strings.EqualFold(name, label) {
				delete(weights, name)
			}
		}
		if points != 0 {
			weights[label] = points
		}
		if len(weights) > MaxWeights {
			return fault.New(fault.TooLarge, "A mailbox can weight %d labels. Remove one first.", MaxWeights).On("label")
		}
		if err := tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`UPDATE mailboxes SET label_weights = $2 WHERE id = $1`, id, weights)
		}); err != nil {
			return err
		}
		return audit.Append(tx, p, audit.Change{Action: "mailbox.weigh", Targets: []string{Ref(id)}})
	})
	if err != nil {
		return fmt.Errorf("weigh a label: %w", err)
	}
	return nil
}

var (
	// ErrPoints refuses a weight that is out of range, or no number.
	ErrPoints = fault.New(fault.ValueInvalid, "Give a whole number from -%d to %d.", MaxWeight, MaxWeight).On("points")

	errNoMailbox = fault.New(fault.NotFound, "There is no such mailbox.")
)
