package web_test

import (
	"encoding/csv"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

const (
	activityPath = "/w/acme/activity"
	writeDeal    = `{"action":"create","object":"deals","items":[{"data":{"name":"Night ferry","notes":"private terms"}}]}`
)

type activityFixture struct {
	*servertest.Server

	t             *testing.T
	owner, member servertest.User
}

func startActivity(t *testing.T) *activityFixture {
	t.Helper()
	f := &activityFixture{Server: servertest.Start(t), t: t}
	f.owner = f.Workspace("acme")
	f.member = f.Member(f.owner, access.MemberRole)
	return f
}

func (f *activityFixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *activityFixture) client(token string) mcptest.Client {
	return mcptest.New(f.t, f.URL+"/mcp", token)
}

func (f *activityFixture) as(user servertest.User) *webtest.Browser {
	return browserOf(f.t, f.Server, user)
}

func TestActivityTellsEveryCallRefusalAndChangeOfAccess(t *testing.T) {
	t.Parallel()
	f := startActivity(t)
	key, expired := f.Key(f.member, access.WorkspaceRead, access.WorkspaceWrite), f.Key(f.member, access.WorkspaceRead)
	client := f.client(key.Token)
	client.Call("write", writeDeal).OK()
	client.Call("query", `{"object":"deals"}`).OK()
	client.Call("query", `{"object":7}`)
	client.Call("delete", `{}`)
	client.Call("drop_tables", `{}`)
	f.check(f.Credentials.Revoke(t.Context(), f.owner.Principal, key.ID))
	f.check(f.DB.Unscoped(t.Context(), func(tx *db.Tx) error {
		return tx.Exec(`UPDATE credentials SET expires_at = now() WHERE id = ?`, expired.ID).Error
	}))
	for _, token := range []string{key.Token, key.Token, expired.Token, secret.Prefix("pstn_key_").New()} {
		if r := f.client(token).Request("tools/list", nil); r.Status != http.StatusUnauthorized {
			t.Fatalf("status %d, want 401", r.Status)
		}
	}
	f.check(f.Accounts.ChangeRole(t.Context(), f.owner.Principal, f.member.Member.ID, access.ViewerRole))

	b, name := f.as(f.owner), f.member.Member.Name
	page := b.Get(activityPath).Expect(http.StatusOK)
	want := []string{
		"Changed the role of " + name + " role: member →changed to viewer",
		"Sent a request that was turned away The credential has expired.",
		"Sent a request that was turned away The credential has been revoked.",
		"Revoked the key " + key.Name + " of " + name,
		"Tried to call a tool that does not exist name: drop_tables",
		"Tried to call delete The credential may not use this tool.",
		"Tried to call query The arguments did not fit the tool.",
		"Called query on Deals",
		"Created Night ferry in Deals Undo from here",
	}
	squeeze := func(text string) string { return strings.ReplaceAll(text, " ", "") }
	if got := page.Texts(".what")[:len(want)]; !slices.EqualFunc(got, want, func(a, b string) bool { return squeeze(a) == squeeze(b) }) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	expectTexts(t, page, ".chart-totals strong", "7", "5")
	page.Follow("Night ferry").Expect(http.StatusOK, "private terms")
	if export := b.Get(activityPath + "/export.csv").Body; strings.Contains(export, "Night ferry") || strings.Contains(export+page.Body, "private terms") {
		t.Error("the log shows content")
	}

	yesterday := time.Now().UTC().AddDate(0, 0, -2).Format(time.DateOnly)
	for query, events := range map[string]int{
		"credential=" + key.ID.String(): 6, "tool=query": 2, "tool=query&outcome=ok": 1, "tool=(unknown)": 1, "outcome=failed": 0,
		"outcome=refused&from=" + yesterday: 5, "to=" + yesterday: 0, "from=9999-01-01": 0, "member=" + f.member.Member.ID.String(): 9,
	} {
		if got := b.Get(activityPath + "?" + query).Expect(http.StatusOK).Find(".what").Length(); got != events {
			t.Errorf("%s: %d events, want %d", query, got, events)
		}
	}
	for query, field := range map[string]string{"from=soon": "from", "from=2026-02-02&to=2026-02-01": "to", "outcome=x": "outcome", "member=1": "member"} {
		if page := b.Get(activityPath + "?" + query); page.Status < 400 || page.FieldError(field) == "" || page.Find(".what").Length() > 0 {
			t.Errorf("%s: status %d, with %q beside the field", query, page.Status, page.FieldError(field))
		}
	}
}

func TestActivityShowsOnlyWhatTheViewerMaySee(t *testing.T) {
	t.Parallel()
	f := startActivity(t)
	key := f.Key(f.owner, access.WorkspaceRead, access.WorkspaceWrite)
	f.client(key.Token).Call("write", writeDeal).OK()
	f.Role(f.owner, access.Rights{Objects: map[string][]access.Action{"deals": {access.Read}}})
	f.client(f.Key(f.member, access.WorkspaceRead).Token).Call("query", `{"object":"contacts"}`).OK()
	f.client(f.Key(f.Workspace("globex"), access.WorkspaceRead).Token).Call("query", `{"object":"companies"}`).OK()
	auditor := f.Member(f.owner, f.Role(f.owner, access.Rights{
		Objects: map[string][]access.Action{"contacts": {access.Read}}, Permissions: []access.Permission{access.ManageAudit},
	}))
	purged, operator := "document:"+db.NewID().String(), access.Operator(f.owner.Workspace)
	f.check(f.DB.Tenant(t.Context(), operator.Workspace.ID, func(tx *db.Tx) error {
		return audit.Append(tx, operator, audit.Change{Action: "document.purge", Targets: []string{purged}})
	}))

	for _, tc := range []struct {
		viewer        servertest.User
		shown, hidden []string
		calls         string
	}{
		{f.owner, []string{"night ferry", "deals: read", "record:", purged}, []string{"query on companies"}, "2"},
		{auditor, []string{"created records", "query on contacts"}, []string{"night ferry", "deals", "record:", purged}, "2"},
		{f.member, []string{"query on contacts"}, []string{"night ferry", f.owner.Member.ID.String(), key.ID.String()}, "1"},
	} {
		b := f.as(tc.viewer)
		page := b.Get(activityPath).Expect(http.StatusOK)
		expectTexts(t, page, ".chart-totals strong", tc.calls, "0")
		seen := strings.ToLower(page.Body + b.Get(activityPath+"/export.csv").Body)
		for _, text := range slices.Concat(tc.shown, tc.hidden) {
			if got := strings.Contains(seen, text); got != slices.Contains(tc.shown, text) {
				t.Errorf("%s sees %q: %v", tc.viewer.Email, text, got)
			}
		}
	}
	b := f.as(f.member)
	for _, path := range []string{activityPath, activityPath + "/export.csv"} {
		b.Get(path+"?credential="+key.ID.String()).Expect(http.StatusNotFound, "There is no such credential.")
		b.Get(path+"?member="+f.owner.Member.ID.String()).Expect(http.StatusForbidden, "only your own")
	}
}

func TestActivityPagesAndExportsEveryEventAsText(t *testing.T) {
	t.Parallel()
	f := startActivity(t)
	key, err := f.Credentials.CreateKey(t.Context(), f.owner.Principal, credential.NewKey{Name: "=1+1,<b>", Scopes: []access.Scope{access.WorkspaceRead}})
	f.check(err)
	for range 53 {
		f.client(key.Token).Call("delete", `{}`)
	}
	page := f.as(f.owner).Get("/w/acme/keys").Within("tr", key.Name).Follow("Activity").Submit("Filter", webtest.Fields{"outcome": {"refused"}})
	if first, second := page.Texts(".via .truncate"), page.Follow("Older").Texts(".via .truncate"); len(first) != 50 || len(second) != 3 || first[0] != key.Name {
		t.Errorf("the pages show %q, then %q", first, second)
	}
	rows, err := csv.NewReader(strings.NewReader(page.Follow("Export CSV").Body)).ReadAll()
	f.check(err)
	if len(rows) != 54 || rows[1][3] != "'"+key.Name {
		t.Errorf("%d rows, beginning %q", len(rows), rows[:2])
	}
}

func TestRetentionIsBoundedAuditedAndForAuditorsOnly(t *testing.T) {
	t.Parallel()
	f := startActivity(t)
	f.as(f.member).Post(activityPath+"/retention", webtest.Fields{"days": {"30"}}).Expect(http.StatusForbidden)
	b := f.as(f.owner)
	for _, days := range []string{"29", "3651", "soon"} {
		b.Post(activityPath+"/retention", webtest.Fields{"days": {days}}).Expect(http.StatusUnprocessableEntity, "from 30 to 3650")
	}
	b.Get(activityPath).Expect(http.StatusOK, "Kept for 1 year").Submit("Save retention", webtest.Fields{"days": {"90"}}).
		Expect(http.StatusOK, "Kept for 90 days", "Changed how long activity is kept", "retention: 365 days")
}
