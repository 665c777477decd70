package document_test

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/pdfengine"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
)

func TestMain(m *testing.M) {
	pdfengine.ServeIfChild()
	dbtest.Main(m)
}

// fixture is an assistant connected to a real server, and one deal.
type fixture struct {
	mcptest.Client

	t      *testing.T
	server *servertest.Server
	owner  servertest.User
	token  string
	deal   string
}

func setup(t *testing.T) fixture {
	t.Helper()
	f := fixture{t: t, server: servertest.Start(t)}
	f.owner = f.server.Workspace("acme")
	f = f.as(f.server.Key(f.owner).Token)
	f.deal = f.create("deals", "Pilot")
	return f
}

func (f fixture) as(token string) fixture {
	f.token, f.Client = token, mcptest.New(f.t, f.server.URL+"/mcp", token)
	return f
}

func (f fixture) narrowedTo(object string, actions ...access.Action) fixture {
	role := f.server.Role(f.owner, access.Rights{Objects: map[string][]access.Action{object: actions}})
	return f.as(f.server.NarrowedKey(f.owner, role).Token)
}

func (f fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// call takes the tool's name and its arguments in one format.
func (f fixture) call(format string, args ...any) mcptest.Response {
	f.t.Helper()
	name, arguments, _ := strings.Cut(fmt.Sprintf(format, args...), " ")
	return f.Call(name, arguments)
}

func (f fixture) refuses(code fault.Code, format string, args ...any) fault.Error {
	f.t.Helper()
	refusal := f.call(format, args...).Refusal()
	if refusal.Code != code {
		f.t.Errorf("%.200s\ngot %+v, want %s", fmt.Sprintf(format, args...), refusal, code)
	}
	return refusal
}

func (f fixture) create(object, name string) string {
	f.t.Helper()
	var written record.Written
	f.call(`write {"action":"create","object":%q,"data":{"name":%q}}`, object, name).Into(&written)
	return written.Records[0].ID.String()
}

func (f fixture) idOf(reference string) uuid.UUID {
	f.t.Helper()
	r, err := ref.Parse(reference)
	f.check(err)
	return r.ID
}

// attach returns the references of the document and of the new file.
func (f fixture) attach(target, folder, name, content string) (doc, file string) {
	f.t.Helper()
	var entry document.Entry
	f.call(`organize {"action":"attach","target":%q,"folderPath":%q,"file":{"filename":%q,"data_base64":%q}}`,
		target, folder, name, base64.StdEncoding.EncodeToString([]byte(content))).Into(&entry)
	return entry.ID.String(), entry.Files[len(entry.Files)-1].ID.String()
}

// extract does a file's job now, rather than wait for the server's worker.
func (f fixture) extract(file string) {
	f.t.Helper()
	f.check(f.server.Documents.Extract(f.t.Context(), document.ExtractJob{Workspace: f.owner.Workspace.ID, File: f.idOf(file)}, false))
}

type result struct {
	Ref       string              `json:"ref"`
	Code      fault.Code          `json:"code"`
	Files     []document.FileInfo `json:"files"`
	Status    document.Status     `json:"contentStatus"`
	Note      string              `json:"contentNote"`
	Text      string              `json:"text"`
	Truncated []string            `json:"truncated"`
	URL       string              `json:"url"`
	Drive     struct {
		Folders   []string         `json:"folders"`
		Documents []document.Entry `json:"documents"`
		Trash     []document.Entry `json:"trash"`
	} `json:"drive"`
}

type page struct {
	Results []result     `json:"results"`
	Hits    []record.Hit `json:"hits"`
	Next    string       `json:"next_cursor"`
}

// pages follows next_cursor, and checks that every page stays within what clients show.
func (f fixture) pages(name, format string, args ...any) (all page) {
	f.t.Helper()
	for first := true; first || all.Next != ""; first = false {
		response := f.call(`%s {"cursor":%q,%s}`, name, all.Next, fmt.Sprintf(format, args...))
		if size := len(response.OK()); size > 30_000 {
			f.t.Errorf("a page takes %d bytes", size)
		}
		var p page
		response.Into(&p)
		all = page{append(all.Results, p.Results...), append(all.Hits, p.Hits...), p.Next}
	}
	return all
}

func (f fixture) read(reference string) result {
	f.t.Helper()
	return f.pages("read", `"refs":[%q]`, reference).Results[0]
}

// drive lists folders with a final slash, documents by path, and the trash in brackets.
func (f fixture) drive(of string) (lines []string) {
	f.t.Helper()
	for _, r := range f.pages("read", `"refs":[%q],"include":["drive"]`, of).Results {
		for _, folder := range r.Drive.Folders {
			lines = append(lines, folder+"/")
		}
		for _, d := range r.Drive.Documents {
			lines = append(lines, strings.TrimSuffix(d.FolderPath, "/")+"/"+d.Title)
		}
		for _, item := range r.Drive.Trash {
			lines = append(lines, "["+item.Title+"]")
		}
	}
	return lines
}

func (f fixture) wantDrive(of string, want ...string) {
	f.t.Helper()
	if got := f.drive(of); !slices.Equal(got, want) {
		f.t.Errorf("the drive holds %q, want %q", got, want)
	}
}

func (f fixture) wantHits(query string, want ...string) {
	f.t.Helper()
	var got []string
	for _, hit := range f.pages("search", `"query":%q,"kinds":["record","document","file"],"limit":1`, query).Hits {
		got = append(got, hit.ID.String())
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		f.t.Errorf("a search for %q finds %v, want %v", query, got, want)
	}
}

// sql runs a statement outside row-level security, and returns its one value if it has one.
func (f fixture) sql(statement string, args ...any) (value string) {
	f.t.Helper()
	f.check(f.server.DB.Unscoped(f.t.Context(), func(tx *db.Tx) error { return tx.Raw(statement, args...).Scan(&value).Error }))
	return value
}

// stored counts the rows that drives take up.
func (f fixture) stored() string {
	f.t.Helper()
	return f.sql(`SELECT concat_ws(' ', (SELECT count(*) FROM blobs), (SELECT count(*) FROM blob_chunks), (SELECT count(*) FROM documents),
		(SELECT count(*) FROM files), (SELECT count(*) FROM folders), (SELECT count(*) FROM drive_changes),
		(SELECT count(*) FROM search_entries WHERE id NOT IN (SELECT id FROM records)))`)
}

const nothingStored = "0 0 0 0 0 0 0"
