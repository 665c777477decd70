package audit

import (
	"encoding/binary"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

const day = 24 * time.Hour

// Filter chooses among a workspace's entries. A nil or zero field admits all.
type Filter struct {
	// Member is the nil id for the operator, and Credential for the browser.
	Member, Credential *uuid.UUID
	// Tool is empty for what happened outside a tool call.
	Tool    *string
	Outcome Outcome
	// FirstDay and LastDay are midnights in UTC. Both days are included.
	FirstDay, LastDay time.Time
}

// seriesColumns are those of the index audit_series, between the workspace and the id.
var seriesColumns = []string{"member_id", "credential_id", "tool", "outcome"}

// selection is a Filter as SQL.
type selection struct {
	// conditions has one for each of seriesColumns, which is empty if any value will do.
	conditions []string
	args       pgx.NamedArgs
}

// selection also binds @after and @before, between which the entries' ids lie.
func (f Filter) selection(before uuid.UUID) selection {
	if before == uuid.Nil {
		before = uuid.Max
	}
	if end := IDAt(f.LastDay.Add(day)); !f.LastDay.IsZero() && end.String() < before.String() {
		before = end
	}
	s := selection{conditions: make([]string, len(seriesColumns)), args: pgx.NamedArgs{"after": IDAt(f.FirstDay), "before": before}}
	if f.Member != nil {
		s.fix(0, *f.Member)
	}
	if f.Credential != nil {
		s.fix(1, *f.Credential)
	}
	if f.Tool != nil {
		s.fix(2, *f.Tool)
	}
	if f.Outcome != "" {
		s.fix(3, string(f.Outcome))
	}
	return s
}

func (s selection) fix(column int, value any) {
	name := seriesColumns[column]
	s.conditions[column], s.args[name] = " AND "+name+" = @"+name, value
}

// narrowing returns the conditions, each after an AND.
func (s selection) narrowing() string { return strings.Join(s.conditions, "") }

// IDAt returns an id that is below those of the entries made from t on, and above all earlier ones.
func IDAt(t time.Time) (id uuid.UUID) {
	binary.BigEndian.PutUint64(id[:], uint64(max(t.UnixMilli(), 0))<<16)
	return id
}
