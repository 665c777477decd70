package demo

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

const historyDays = 30

// call is a kind of tool call, and how likely it is beside the others of its habit.
type call struct {
	weight               int
	tool, object, action string
	refusal              fault.Code
}

// habit is how the holder of a key uses it.
type habit struct {
	// sittings is how many there are on a weekday, of up to length calls each.
	sittings, length int
	calls            []call
}

const assistantKey = "Research assistant"

var habits = map[string]habit{
	"Demo key": {5, 9, []call{
		{20, "search", "contacts", "", ""},
		{18, "query", "deals", "", ""},
		{14, "read", "companies", "", ""},
		{10, "write", "deals", "record.update", ""},
		{4, "edit_content", "companies", "record.edit", ""},
		{1, "write", "deals", "", fault.StaleVersion},
		{1, "query", "", "", audit.ArgumentsInvalid},
	}},
	assistantKey: {4, 7, []call{
		{16, "search", "companies", "", ""},
		{14, "read", "contacts", "", ""},
		{12, "query", "deals", "", ""},
		{3, "write", "", "", audit.ToolWithheld},
		{1, "delete", "", "", audit.ToolWithheld},
	}},
	"Contact form": {6, 2, []call{
		{12, "write", "contacts", "record.upsert", ""},
		{6, "query", "companies", "", ""},
		{1, "write", "contacts", "", fault.ValueInvalid},
		{1, "write", "deals", "", fault.AccessDenied},
	}},
}

// AddHistory makes it look as if the seeded workspaces had been set up a month ago, and used since.
func AddHistory(ctx context.Context, database *db.DB, services Services, workspaces []Workspace) error {
	for i, workspace := range workspaces {
		h := &historian{Services: services, db: database, random: rand.New(rand.NewPCG(uint64(i), 0))} //nolint:gosec // samples
		if err := h.write(ctx, workspace); err != nil {
			return fmt.Errorf("make the history of %s: %w", workspace.Slug, err)
		}
	}
	return nil
}

type historian struct {
	Services

	db      *db.DB
	random  *rand.Rand
	records map[string][]record.Record
}

func (h *historian) write(ctx context.Context, workspace Workspace) error {
	owner, err := h.Credentials.Authenticate(ctx, workspace.Key)
	if err != nil {
		return err
	}
	owner.Credential = nil
	if err := h.addAssistant(ctx, owner, workspace.Member.Email); err != nil {
		return err
	}
	h.records = map[string][]record.Record{}
	for _, object := range []string{"contacts", "companies", "deals"} {
		page, err := h.Records.Query(ctx, owner, record.Query{Object: object})
		if err != nil {
			return err
		}
		h.records[object] = page.Records
	}
	keys, err := h.Credentials.List(ctx, owner, credential.Key)
	if err != nil {
		return err
	}
	entries, err := h.takeSetUp(ctx, owner.Workspace.ID)
	if err != nil {
		return err
	}
	for _, key := range keys {
		entries = append(entries, h.use(key)...)
	}
	if err := audit.Backdate(ctx, h.db, owner.Workspace.ID, entries); err != nil {
		return err
	}
	return h.db.Tenant(ctx, owner.Workspace.ID, func(tx *db.Tx) error {
		return tx.Exec(`UPDATE credentials c SET last_used_at = (SELECT max(at) FROM audit_entries WHERE credential_id = c.id)`).Error
	})
}

func (h *historian) addAssistant(ctx context.Context, owner access.Principal, email string) error {
	members, err := h.Accounts.Members(ctx, owner)
	for _, member := range members {
		if member.Email == email {
			_, err = h.Credentials.CreateKey(ctx, member.In(owner.Workspace), credential.NewKey{Name: assistantKey, Scopes: []access.Scope{access.WorkspaceRead}})
		}
	}
	return err
}

// takeSetUp removes the entries that seeding left, and returns them dated on the eve of the history.
func (h *historian) takeSetUp(ctx context.Context, workspace uuid.UUID) (setUp []audit.Entry, err error) {
	at := time.Now().AddDate(0, 0, -historyDays)
	err = audit.Reader{DB: h.db, Workspace: workspace}.Each(ctx, audit.Filter{}, func(entries []audit.Entry) error {
		for _, entry := range entries {
			at = at.Add(-4 * time.Minute)
			entry.At = at
			setUp = append(setUp, entry)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return setUp, h.db.Unscoped(ctx, func(tx *db.Tx) error {
		return tx.Exec(`DELETE FROM audit_entries WHERE workspace_id = ?`, workspace).Error
	})
}

// use returns a key's calls: in office hours, fewer at weekends, and more as the month goes on.
func (h *historian) use(key credential.Credential) (entries []audit.Entry) {
	habit, now := habits[key.Name], time.Now().UTC()
	for day := range historyDays {
		morning := now.Truncate(24*time.Hour).AddDate(0, 0, day+1-historyDays).Add(8 * time.Hour)
		sittings := habit.sittings * (historyDays + day) / (historyDays + h.random.IntN(historyDays))
		if weekday := morning.Weekday(); weekday == time.Saturday || weekday == time.Sunday {
			sittings /= 4
		}
		for range sittings {
			at := morning.Add(h.upTo(9 * time.Hour))
			for range 1 + h.random.IntN(habit.length) {
				at = at.Add(h.upTo(40 * time.Second))
				entries = append(entries, h.entry(key, h.pick(habit.calls), at))
			}
		}
	}
	return slices.DeleteFunc(entries, func(e audit.Entry) bool { return e.At.After(now) })
}

func (h *historian) upTo(d time.Duration) time.Duration {
	return time.Duration(h.random.Int64N(int64(d)))
}

func (h *historian) pick(calls []call) (picked call) {
	total := 0
	for _, c := range calls {
		if total += c.weight; h.random.IntN(total) < c.weight {
			picked = c
		}
	}
	return picked
}

func (h *historian) entry(key credential.Credential, c call, at time.Time) audit.Entry {
	e := audit.Entry{At: at, Member: key.Member.ID, Credential: key.ID, Tool: c.tool, Outcome: audit.OK, Duration: time.Millisecond + h.upTo(8*time.Millisecond)}
	if c.object != "" {
		e.Objects = []string{c.object}
	}
	if c.refusal != "" {
		e.Outcome, e.Code = audit.Refused, c.refusal
	}
	if records := h.records[c.object]; c.action != "" {
		e.Action, e.Targets = c.action, []string{records[h.random.IntN(len(records))].ID.String()}
	}
	return e
}
