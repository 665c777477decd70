package pdf_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/pdfengine"
	"github.com/postern-mcp/postern/internal/base/pdfengine/pdftest"
	"github.com/postern-mcp/postern/internal/pdf"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestMain(m *testing.M) {
	pdfengine.ServeIfChild()
	dbtest.Main(m)
}

// Each server starts children of its own, so the tests are parts of one, and have a workspace each.
func TestPDFs(t *testing.T) {
	t.Parallel()
	s := servertest.StartGmail(t, servertest.AllowLoopback)
	for name, test := range map[string]func(fixture){
		"fill":      fillsAFormAllOrNothing,
		"flat":      writesOnAFlatForm,
		"paging":    pagesALongForm,
		"refusals":  refusesBadFiles,
		"overlap":   losesNoOverlappingEdit,
		"rights":    followsTheCredentialsRights,
		"mail":      goesFromAMailToADraft,
		"upkeep":    endsOldSessions,
		"removal":   endsWithItsMember,
		"sign":      onlyThePersonSigns,
		"decline":   unlocksWhenDeclinedOrLapsed,
		"race":      signsWhatWasShown,
		"private":   keepsTheSignersFieldsFromTheAssistant,
		"settled":   signingRedrawsNothing,
		"placement": refusesABadRequest,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := fixture{T: t, s: s, owner: s.Workspace(name)}
			test(f.with())
		})
	}
}

// fixture is a workspace, as one of its owner's keys sees it.
type fixture struct {
	*testing.T

	s     *servertest.Gmail
	owner servertest.User
	token string
}

var registration = pdftest.Registration("Harborlight")

// with returns f with a new key, which has every scope if none is given.
func (f fixture) with(scopes ...access.Scope) fixture {
	f.token = f.s.Key(f.owner, scopes...).Token
	return f
}

// call takes the tool's name and its arguments in one format.
func (f fixture) call(format string, args ...any) mcptest.Response {
	f.Helper()
	name, arguments, _ := strings.Cut(fmt.Sprintf(format, args...), " ")
	return mcptest.New(f, f.s.MCPURL(), f.token).Call(name, arguments)
}

func source(file []byte) string {
	return fmt.Sprintf(`{"filename":"form.pdf","data_base64":%q}`, base64.StdEncoding.EncodeToString(file))
}

func (f fixture) open(file []byte) (id string) {
	f.Helper()
	return f.describe(`"source":%s,"render_pages":[]`, source(file)).DocID
}

func (f fixture) describe(format string, args ...any) (d pdf.Description) {
	f.Helper()
	f.call("pdf_open {"+format+"}", args...).Into(&d)
	return d
}

func (f fixture) values(id string) string {
	f.Helper()
	var values []string
	for _, field := range f.describe(`"doc_id":%q,"render_pages":[]`, id).Fields {
		if field.Value != "" && field.Value != false {
			values = append(values, fmt.Sprint(field.Name, "=", field.Value))
		}
	}
	return strings.Join(values, " ")
}

func (f fixture) set(id, name, value string) mcptest.Response {
	f.Helper()
	return f.call(`pdf_edit {"doc_id":%q,"ops":[{"op":"set_field","name":%q,"value":%q}]}`, id, name, value)
}

func (f fixture) export(id, destination string) (e pdf.Exported) {
	f.Helper()
	f.call(`pdf_export {"doc_id":%q,"destination":%s}`, id, destination).Into(&e)
	return e
}

func (f fixture) fetch(url string) *webtest.Page {
	f.Helper()
	b := webtest.NewBrowser(f, f.s.URL)
	request := b.NewRequest(http.MethodGet, url, "", nil)
	request.Header.Set("Authorization", "Bearer "+f.token)
	return b.Do(request)
}

func (f fixture) download(id string) []byte {
	f.Helper()
	return []byte(f.fetch(f.export(id, `{"type":"download"}`).URL).Expect(http.StatusOK).Body)
}

func (f fixture) browser(user servertest.User) *webtest.Browser {
	f.Helper()
	b := webtest.NewBrowser(f, f.s.URL)
	b.SignIn(user.Email, user.Password)
	return b
}

func (f fixture) refused(r mcptest.Response, code fault.Code, parts ...string) {
	f.Helper()
	refusal := r.Refusal()
	if refusal.Code != code {
		f.Errorf("got %+v, want %q", refusal, code)
	}
	f.contains(refusal.Message, parts...)
}

func (f fixture) contains(text string, parts ...string) {
	f.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			f.Errorf("%q is not in %.1500q", part, text)
		}
	}
}

func (f fixture) same(what string, got, want any) {
	f.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (f fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// sql runs a statement in the workspace, and returns its first value.
func (f fixture) sql(statement string, args ...any) (value string) {
	f.Helper()
	f.check(f.s.DB.Tenant(f.Context(), f.owner.Workspace.ID, func(tx *db.Tx) error { return tx.Raw(statement, args...).Scan(&value).Error }))
	return value
}

func (f fixture) stored() string {
	f.Helper()
	return f.sql(`SELECT (SELECT count(*) FROM pdf_sessions) || ' sessions, ' || (SELECT count(*) FROM blobs) || ' files'`)
}
