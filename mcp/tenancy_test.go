package mcp_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/pdfengine/pdftest"
	"github.com/postern-mcp/postern/internal/demo"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/webhook"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/mcp/tool"
	"github.com/postern-mcp/postern/server/servertest"
)

// Every id of one sample workspace's kinds is put in every argument of every
// tool. Another workspace must not be able to tell it from an id that was never issued.
func TestAnotherWorkspaceCannotTellOurIDsFromNone(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("-short leaves out thousands of probes")
	}
	s := servertest.Start(t)
	ours, theirs := seed(t, s)
	owner, stranger := connect(t, s, ours.key), connect(t, s, theirs.key)
	// The sample data has no PDF session, so that the demo starts without the engine.
	owner.Call("pdf_open", map[string]any{"source": map[string]any{"data_base64": pdftest.New("A form")}, "render_pages": []int{}}).OK()
	ids := ours.ids(t, s.DB, owner, s.Tools.All())

	before := ours.rows(t, s.DB)
	// Those that read go first, or a search would find the ids that other probes had written as text.
	readers := slices.DeleteFunc(slices.Clone(s.Tools.All()), func(t tool.Tool) bool { return !t.Hints.ReadOnly })
	writers := slices.DeleteFunc(slices.Clone(s.Tools.All()), func(t tool.Tool) bool { return t.Hints.ReadOnly })
	for _, declared := range slices.Concat(readers, writers) {
		t.Run(declared.Name, func(t *testing.T) {
			if leak := firstDifference(t, stranger, declared, ids); leak != "" {
				t.Errorf("it leaks: %s", leak)
			}
		})
	}
	if diff := cmp.Diff(before, ours.rows(t, s.DB)); diff != "" {
		t.Errorf("the other workspace changed our tables:\n%s", diff)
	}

	// The same probes must get through for the owner, or they prove nothing.
	for _, declared := range s.Tools.All() {
		takesID := anywhere(declared.Schema, func(p tool.Property) bool { return idName.MatchString(p.Name) })
		t.Run(declared.Name+" for its owner", func(t *testing.T) {
			if takesID && !takesMailIDs(declared) && firstDifference(t, owner, declared, ids) == "" {
				t.Error("it takes ids, but no probe reached one: the sample data needs something for it to find")
			}
		})
	}
}

func TestTheProbesFindALeak(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("-short leaves out thousands of probes")
	}
	s := servertest.Start(t)
	ours, theirs := seed(t, s)
	type args struct {
		Mode  string `json:"mode" enum:"tight,loose"`
		Items []struct {
			Note string `json:"note,omitzero"`
		} `json:"items" min:"1"`
	}
	// It shows nothing of a record, but looks for it in every workspace, and words its refusal by that.
	leaky := tool.New(tool.Spec[args, struct{}]{
		Name: "leaky", Title: "Leak", Description: "Leaks.", Toolset: access.WorkspaceTools, Scope: access.WorkspaceRead,
		Run: func(ctx context.Context, _ access.Principal, in args) (struct{}, error) {
			return struct{}{}, s.DB.Unscoped(ctx, func(tx *db.Tx) error {
				var found int64
				if err := tx.Table("records").Where("'record:' || id = ?", in.Items[0].Note).Count(&found).Error; err != nil {
					return err
				}
				if found > 0 && in.Mode == "loose" {
					return fault.New(fault.NotFound, "There is no such record here.")
				}
				return fault.New(fault.NotFound, "There is no such record.")
			})
		},
	})
	registry, err := tool.NewRegistry(leaky)
	check(t, err)
	f := setup(t, func(c *mcp.Config) { c.Tools, c.Authenticate = registry, s.Credentials.Authenticate })

	ids := ours.ids(t, s.DB, connect(t, s, ours.key), s.Tools.All())
	if leak := firstDifference(t, f.as(theirs.key), leaky, ids); !strings.Contains(leak, "no such record here") {
		t.Errorf("the leak was not found: %q", leak)
	}
}

// firstDifference describes the first probe whose answer depends on whether its id exists.
func firstDifference(t *testing.T, client mcptest.Client, declared tool.Tool, ids []sampleID) string {
	t.Helper()
	// Only the workspace verbs take every kind of reference. Another tool gets the kinds that it mentions.
	if entry := string(declared.Entry(tool.Portable)); declared.Toolset != access.WorkspaceTools {
		ids = slices.DeleteFunc(slices.Clone(ids), func(id sampleID) bool { return id.prefix != "" && !strings.Contains(entry, id.prefix+"<id>") })
	}
	for _, probe := range probesOf(t, declared) {
		missing := map[string]string{} // the last answer for an id that does not exist, by prefix
		for _, id := range ids {
			ask := func(value string) string {
				r := client.Call(declared.Name, strings.ReplaceAll(probe, `\u0000id`, id.prefix+value))
				if r.Status >= 500 || strings.Contains(r.Body, "Internal server error") {
					t.Errorf("%s failed on %s with %s", declared.Name, probe, id.prefix+value)
				}
				return id.mask(r.Body)
			}
			if missing[id.prefix] == "" {
				missing[id.prefix] = ask(id.twin())
			}
			// A call may change what the next one gets, so a difference has to hold on both sides.
			if actual := ask(id.value); actual != missing[id.prefix] {
				if missing[id.prefix] = ask(id.twin()); actual != missing[id.prefix] {
					return fmt.Sprintf("%s with %s\nour id:   %s\nno one's: %s", probe, id.prefix+id.value, actual, missing[id.prefix])
				}
			}
		}
	}
	return ""
}

// probesOf returns each probe once, as JSON, with every value of every required enum in some probe.
func probesOf(t *testing.T, declared tool.Tool) []string {
	t.Helper()
	variants := 1
	anywhere(declared.Schema, func(p tool.Property) bool {
		variants = max(variants, len(p.Schema.Enum))
		return false
	})
	all := map[string]bool{}
	for variant := range variants {
		for _, probe := range probes(declared.Schema, variant) {
			text, err := json.Marshal(probe, json.Deterministic(true))
			check(t, err)
			all[string(text)] = true
		}
	}
	return slices.Sorted(maps.Keys(all))
}

// sampleID is one of our ids, written bare or as a reference of some kind.
type sampleID struct{ prefix, value string }

const (
	idStart   = 8
	twinStart = "ffffffff"
)

// twin is an id of the same form that does not exist.
func (id sampleID) twin() string { return twinStart + id.value[idStart:] }

// means reports whether the owner can tell a reference from its twin. If they cannot, it names nothing.
func (id sampleID) means(owner mcptest.Client) bool {
	read := func(value string) string { return id.mask(owner.Call("read", `{"refs":["`+id.prefix+value+`"]}`).Body) }
	return read(id.value) != read(id.twin())
}

var fresh = regexp.MustCompile(freshDraft + `|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)`)

// mask hides what must differ: the id where an answer repeats it, whole or cut
// short, and the ids and times of what the call has just made.
func (id sampleID) mask(body string) string {
	body = strings.ReplaceAll(body, twinStart, id.value[:idStart])
	return fresh.ReplaceAllString(strings.ReplaceAll(body, id.value, "<id>"), "<fresh>")
}

type sampleWorkspace struct {
	id  uuid.UUID
	key string
}

func seed(t *testing.T, s *servertest.Server) (ours, theirs sampleWorkspace) {
	t.Helper()
	made, err := demo.Seed(t.Context(), s.DemoServices())
	check(t, err)
	owner, err := s.Credentials.Authenticate(t.Context(), made[0].Key)
	check(t, err)
	// No tool imports, so nothing is ever sent to it.
	hook := webhook.Request{URL: "https://hooks.acme.example", Types: []event.Type{event.ImportCompleted}}
	_, err = s.Webhooks.Add(t.Context(), access.Principal{Workspace: owner.Workspace, Member: owner.Member}, owner.CredentialID(), hook)
	check(t, err)
	// Or extraction would change the rows while they are being compared.
	check(t, s.DB.Unscoped(t.Context(), func(tx *db.Tx) error {
		return errors.Join(tx.Exec(`SELECT FROM documents FOR UPDATE`).Error, tx.Exec(`UPDATE files SET content_status = 'no_text'`).Error)
	}))
	return sampleWorkspace{owner.Workspace.ID, made[0].Key}, sampleWorkspace{key: made[1].Key}
}

// eachTable runs a query, which names its table as %s, on every table that has a workspace_id and the column.
func (w sampleWorkspace) eachTable(t *testing.T, database *db.DB, column, query string) map[string]string {
	t.Helper()
	answers := map[string]string{}
	check(t, database.Unscoped(t.Context(), func(tx *db.Tx) error {
		var tables []string
		err := tx.Raw(`SELECT format('%I.%I', table_schema, table_name) FROM information_schema.columns
			WHERE column_name IN ('workspace_id', ?) GROUP BY table_schema, table_name
			HAVING bool_or(column_name = 'workspace_id') AND bool_or(column_name = ?)`, column, column).Scan(&tables).Error
		for _, table := range tables {
			var answer string
			check(t, tx.Raw(fmt.Sprintf(query, table), w.id).Scan(&answer).Error)
			answers[table] = answer
		}
		return err
	}))
	return answers
}

// rows returns a digest of w's rows in each table.
func (w sampleWorkspace) rows(t *testing.T, database *db.DB) map[string]string {
	t.Helper()
	digests := w.eachTable(t, database, "workspace_id",
		`SELECT md5(coalesce(string_agg(t::text, '' ORDER BY t::text), '')) FROM %s t WHERE workspace_id = ?`)
	// Jobs derive these at their own pace from tables that are compared.
	delete(digests, "public.storage")
	delete(digests, "public.audit_tallies")
	delete(digests, "public.audit_marks")
	return digests
}

var (
	resultField   = regexp.MustCompile(`\\"(\w+)\\":\\"(?:[a-z]+:)?([\w-]{12,})\\"`)
	referenceKind = regexp.MustCompile(`\b([a-z]+:)<id>`)
)

// ids returns one id from each of w's tables and from each field of each reading tool's
// result, since not every id is stored. Each comes bare, and as every kind of reference in which it means something.
func (w sampleWorkspace) ids(t *testing.T, database *db.DB, owner mcptest.Client, tools []tool.Tool) (ids []sampleID) {
	t.Helper()
	sources := w.eachTable(t, database, "id", `SELECT coalesce(min(id::text), '') FROM %s WHERE workspace_id = ?`)
	prefixes := map[string]bool{"": true}
	for _, declared := range tools {
		for _, kind := range referenceKind.FindAllSubmatch(declared.Entry(tool.Portable), -1) {
			prefixes[string(kind[1])] = true
		}
		arguments := members(declared.Schema, 0)
		if text := fmt.Sprint(arguments); !declared.Hints.ReadOnly || strings.Contains(text, slot) {
			continue
		}
		for _, field := range resultField.FindAllStringSubmatch(owner.Call(declared.Name, arguments).Body, -1) {
			if idName.MatchString(field[1]) {
				sources[declared.Name+" "+field[1]] = field[2]
			}
		}
	}
	for _, value := range slices.Compact(slices.Sorted(maps.Values(sources))) {
		for _, prefix := range slices.Sorted(maps.Keys(prefixes)) {
			if id := (sampleID{prefix, value}); len(value) > idStart && (prefix == "" || id.means(owner)) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}
