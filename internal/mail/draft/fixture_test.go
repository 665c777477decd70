package draft_test

import (
	"bytes"
	"encoding/base64"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/jhillyerd/enmime/v2"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/draft"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

const ben = `"Okafor, Ben (Legal)" <ben@example.org>`

type args = map[string]any

// fixture is Mara's mailbox, and a client with every scope that asks before it sends.
type fixture struct {
	*servertest.Gmail
	mcptest.Client

	t    *testing.T
	mara servertest.User
	key  credential.Issued
	box  *gmailsim.Account
}

// setup lifts the quota, of which a test spends a morning's in a second.
func setup(t *testing.T, configure ...func(*server.Config)) *fixture {
	t.Helper()
	t.Parallel()
	g := servertest.StartGmail(t, append([]func(*server.Config){func(c *server.Config) { c.GmailQuota = 1 << 30 }}, configure...)...)
	f := &fixture{Gmail: g, t: t, mara: g.Workspace("acme")}
	f.Sim.AddAccount("mara@example.com", "Mara Lind").SetLimits(gmailsim.Limits{})
	f.box = g.Link(f.mara, "mara@example.com")
	f.box.AddAlias(gmailsim.Alias{Address: "sales@example.com", Name: "Sales", ReplyTo: "desk@example.com", Signature: "<b>The sales desk</b>"})
	f.box.AddAlias(gmailsim.Alias{Address: "unverified@example.com", Pending: true})
	f.key = g.Key(f.mara)
	f.Client = mcptest.New(t, g.MCPURL(), f.key.Token)
	return f
}

func (f *fixture) scoped(scopes ...access.Scope) mcptest.Client {
	return mcptest.New(f.t, f.MCPURL(), f.Key(f.mara, scopes...).Token)
}

// unasking returns the token of a key whose member has switched asking off.
func (f *fixture) unasking() string {
	f.t.Helper()
	key, err := f.Credentials.CreateKey(f.t.Context(), f.mara.Principal, credential.NewKey{Name: "Trusted", Scopes: access.AllScopes(), NoApproval: true})
	check(f.t, err)
	return key.Token
}

func (f *fixture) browser(user servertest.User) *webtest.Browser {
	b := webtest.NewBrowser(f.t, f.URL)
	b.SignIn(user.Email, user.Password)
	return b
}

func (f *fixture) draft(tool string, arguments any) (d draft.Draft) {
	f.t.Helper()
	f.Call(tool, arguments).Into(&d)
	return d
}

// compose makes a draft to Ida, with more arguments over those.
func (f *fixture) compose(more args) draft.Draft {
	f.t.Helper()
	return f.draft("gmail_compose", composing(more))
}

func composing(more args) args {
	all := args{"to": "ida@example.net", "subject": "Pickup", "body": "At 9:30."}
	maps.Copy(all, more)
	return all
}

func send(c mcptest.Client, id string) (outcome draft.Outcome) {
	c.Call("gmail_send", args{"draft_id": id}).Into(&outcome)
	return outcome
}

// leaseThread delivers two messages, which the sample from Gmail's page answers.
func (f *fixture) leaseThread() gmailsim.Message {
	a := f.box.Deliver(gmailsim.Mail{From: ben, To: "mara@example.com", Subject: "Lease", Text: "Is it ready?", MessageID: "<a@example.org>"})
	return f.box.Deliver(gmailsim.Mail{
		From: ben, To: "mara@example.com, ida@example.net", Cc: "zoe@example.com, sales@example.com",
		Text: "Could you send the lease?", MessageID: "<b@example.org>", Answers: a.ID,
	})
}

// sample returns a draft that another program wrote.
func sample(t *testing.T, name string) gmailsim.Mail {
	t.Helper()
	raw, err := os.ReadFile("../rawmail/testdata/" + name + ".eml")
	check(t, err)
	return gmailsim.Mail{Raw: raw}
}

func (f *fixture) raw(id string) []byte {
	f.t.Helper()
	m, ok := f.box.Draft(id)
	if !ok {
		f.t.Fatalf("Gmail has no draft %s", id)
	}
	return m.Raw
}

// read has a library that Postern does not write with read a message.
func read(t *testing.T, raw []byte) *enmime.Envelope {
	t.Helper()
	e, err := enmime.ReadEnvelope(bytes.NewReader(raw))
	check(t, err)
	e.Text = strings.ReplaceAll(e.Text, "\r\n", "\n")
	return e
}

func file(name, content string) args {
	return args{"filename": name, "data_base64": base64.StdEncoding.EncodeToString([]byte(content))}
}

func names(files []draft.Attachment) (all []string) {
	for _, f := range files {
		all = append(all, f.Name)
	}
	return all
}

// column returns the values of a query of one column, in any workspace.
func (f *fixture) column(query string) (values []string) {
	f.t.Helper()
	check(f.t, f.DB.Unscoped(f.t.Context(), func(tx *db.Tx) error { return tx.Raw(query).Scan(&values).Error }))
	return values
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %.2000q", part, text)
		}
	}
}

func refused(t *testing.T, r mcptest.Response, code fault.Code, parts ...string) {
	t.Helper()
	refusal := r.Refusal()
	if refusal.Code != code {
		t.Errorf("got %+v, want %s", refusal, code)
	}
	has(t, refusal.Message+" "+refusal.Expected+" "+refusal.Next, parts...)
}
