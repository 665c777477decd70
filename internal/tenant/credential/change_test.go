package credential_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
)

func grantOf(level access.Level, role string, scopes ...access.Scope) credential.Grant {
	return credential.Grant{Level: level, Role: role, Scopes: scopes}
}

func TestWhoMayChangeAConnection(t *testing.T) {
	t.Parallel()
	f := tenanttest.New(t, dbtest.New(t), nil)
	admin := f.Workspace("acme")
	member, colleague, outsider := f.Member(admin, access.MemberRole), f.Member(admin, access.MemberRole), f.Workspace("globex")
	keeper := f.MemberWith(admin, access.Rights{Everywhere: []access.Action{access.Read}, Permissions: []access.Permission{access.ManageCredentials}})
	const read, write, full = access.LevelRead, access.LevelWrite, access.LevelFull
	shared := grantOf(write, "member", access.WorkspaceRead)
	personal := grantOf(write, "member", access.WorkspaceRead, access.GmailRead, access.GmailSend)

	for name, c := range map[string]struct {
		by       access.Principal
		from, to credential.Grant
		unasked  bool
		want     fault.Code
	}{
		"its member widens it":            {by: member, from: shared, to: grantOf(full, "", access.WorkspaceDelete, access.GmailSend), unasked: true},
		"a colleague":                     {by: colleague, from: shared, to: recordsAt(read), want: fault.NotFound},
		"another workspace's owner":       {by: outsider, from: shared, to: recordsAt(read), want: fault.NotFound},
		"its member's key":                {by: f.Key(member, access.AllScopes()...), from: shared, to: recordsAt(full), want: fault.AccessDenied},
		"an admin widens a shared one":    {by: admin, from: shared, to: recordsAt(full)},
		"an admin adds a personal scope":  {by: admin, from: shared, to: personal, want: fault.AccessDenied},
		"an admin switches off asking":    {by: admin, from: shared, to: shared, unasked: true, want: fault.AccessDenied},
		"an admin narrows a personal one": {by: admin, from: personal, to: grantOf(read, "viewer", access.GmailRead)},
		"an admin raises its level":       {by: admin, from: personal, to: grantOf(full, "member", personal.Scopes...), want: fault.AccessDenied},
		"an admin adds a shared scope":    {by: admin, from: personal, to: grantOf(write, "member", access.TasksRead, access.GmailRead), want: fault.AccessDenied},
		"an admin lifts its role":         {by: admin, from: personal, to: grantOf(write, "", personal.Scopes...), want: fault.AccessDenied},
		"an admin swaps in a wider role":  {by: admin, from: personal, to: grantOf(write, "admin", personal.Scopes...), want: fault.AccessDenied},
		"a lesser admin narrows it":       {by: keeper, from: shared, to: grantOf(read, "viewer", access.WorkspaceRead)},
		"a lesser admin lifts its role":   {by: keeper, from: shared, to: grantOf(write, "", access.WorkspaceRead), want: fault.AccessDenied},
		"a lesser admin adds a scope":     {by: keeper, from: shared, to: grantOf(write, "member", access.WorkspaceRead, access.WorkspaceWrite), want: fault.AccessDenied},
		"a lesser admin raises its level": {by: keeper, from: shared, to: grantOf(full, "member", access.WorkspaceRead), want: fault.AccessDenied},
		"an unknown level":                {by: member, from: shared, to: recordsAt("root"), want: fault.ValueInvalid},
		"an unknown role":                 {by: member, from: shared, to: grantOf(read, "nobody", access.WorkspaceRead), want: fault.ValueInvalid},
		"nothing within the level":        {by: member, from: shared, to: grantOf(read, "", access.WorkspaceWrite), want: fault.ValueInvalid},
	} {
		id, _ := f.Connect(member, editor, c.from)
		change := credential.Change{Grant: c.to, Unasked: credential.Asks{BeforeSend: c.unasked}}
		tenanttest.Expect(t, name, f.Credentials.Change(t.Context(), c.by, id, change), c.want)

		want, wantAsks := c.from, true
		if c.want == "" {
			want, wantAsks = c.to, !c.unasked
		}
		got, err := f.Credentials.Get(t.Context(), member, id)
		if diff := cmp.Diff(want, got.Grant()); err != nil || diff != "" || got.Asks.BeforeSend != wantAsks {
			t.Errorf("%s: %v, asks %v (-want +got):\n%s", name, err, got.Asks, diff)
		}
	}
}

func TestAnAdminWidensAnOwnersConnection(t *testing.T) {
	t.Parallel()
	f := tenanttest.New(t, dbtest.New(t), nil)
	owner := f.Workspace("acme")
	id, _ := f.Connect(owner, editor, recordsAt(access.LevelRead))
	err := f.Credentials.Change(t.Context(), f.Member(owner, access.AdminRole), id, credential.Change{Grant: recordsAt(access.LevelFull)})
	tenanttest.Expect(t, "raise", err, "")
}

func TestAChangeHoldsOnTheSameTokenAndIsNotUndoneByAStalePage(t *testing.T) {
	t.Parallel()
	f := tenanttest.New(t, dbtest.New(t), nil)
	owner := f.Workspace("acme")
	id, token := f.Connect(owner, editor, recordsAt(access.LevelFull))
	seen, err := f.Credentials.Get(t.Context(), owner, id)
	tenanttest.Expect(t, "get", err, "")
	change := func(level access.Level) error {
		return f.Credentials.Change(t.Context(), owner, id, credential.Change{Grant: recordsAt(level), Replaces: seen.Revision()})
	}

	tenanttest.Expect(t, "lower", change(access.LevelRead), "")
	tenanttest.Expect(t, "the same form again", change(access.LevelRead), "")
	tenanttest.Expect(t, "from the stale page", change(access.LevelFull), fault.StaleVersion)
	if p, err := f.Credentials.Authenticate(t.Context(), token); err != nil || !p.Opens(access.WorkspaceRead) || p.Opens(access.WorkspaceWrite) {
		t.Errorf("the token acts as %+v (%v)", p.Credential, err)
	}
	if got := f.Audited(owner); !slices.Equal(got[len(got)-2:], []string{"connection.create", "connection.update"}) {
		t.Errorf("audited %v", got)
	}
	tenanttest.Expect(t, "revoke", f.Credentials.Revoke(t.Context(), owner, id), "")
	tenanttest.Expect(t, "after its end", change(access.LevelWrite), fault.Conflict)
}

func TestConnectionsArePagedAndSearched(t *testing.T) {
	t.Parallel()
	f := tenanttest.New(t, dbtest.New(t), nil)
	owner := f.Workspace("acme")
	member := f.Member(owner, access.MemberRole)
	for i := range credential.PerPage + 1 {
		f.Connect(member, credential.Client{ID: fmt.Sprint("client", i), Name: "Batch", RedirectURI: "https://batch.example/back"}, recordsAt(access.LevelRead))
	}
	f.Connect(owner, editor, recordsAt(access.LevelRead))
	f.Key(owner, access.WorkspaceRead)

	for _, c := range []struct {
		by          access.Principal
		query       credential.Query
		page, total int
	}{
		{owner, credential.Query{}, 1, 1},
		{owner, credential.Query{Everyone: true}, 50, 52},
		{owner, credential.Query{Everyone: true, Page: 1}, 2, 52},
		{owner, credential.Query{Everyone: true, Search: " EDITOR.example"}, 1, 1},
		{owner, credential.Query{Everyone: true, Search: member.Member.Name}, 50, 51},
		{owner, credential.Query{Everyone: true, Search: "%"}, 0, 0},
		{member, credential.Query{Everyone: true, Search: "editor"}, 0, 0},
	} {
		c.query.Kind = credential.Connection
		page, err := f.Credentials.Page(t.Context(), c.by, c.query)
		if err != nil || len(page.Active) != c.page || page.AllActive != c.total {
			t.Errorf("%s, %+v: %d of %d (%v), want %d of %d", c.by.Member.Name, c.query, len(page.Active), page.AllActive, err, c.page, c.total)
		}
	}
}

func TestAClientIsKnownByWhatItCannotClaim(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		client                   credential.Client
		label, host, destination string
		local                    bool
	}{
		{editor, "Editor", "editor.example", "localhost", true},
		{credential.Client{ID: "id", RedirectURI: "http://[::1]:9/"}, "Unnamed app", "", "localhost", true},
		{credential.Client{ID: "id", Name: "a\u202eb", RedirectURI: "editor://trusted.example/back"}, "Unnamed app", "", "editor://", true},
		{credential.Client{ID: "https://\u0430pp.example/c", Name: "App", RedirectURI: "https://\u0430pp.example/back"}, "App", "xn--pp-6kc.example", "xn--pp-6kc.example", false},
		{credential.Client{ID: "id", Name: "App", RedirectURI: "https://localhost.other.example/"}, "App", "", "localhost.other.example", false},
	} {
		destination, local := c.client.Destination()
		if c.client.Label() != c.label || c.client.DocumentHost() != c.host || destination != c.destination || local != c.local {
			t.Errorf("%+v is %q of %q, returning to %q (local: %v)", c.client, c.client.Label(), c.client.DocumentHost(), destination, local)
		}
	}
}

func TestWhereConsentStarts(t *testing.T) {
	t.Parallel()
	f := tenanttest.New(t, dbtest.New(t), nil)
	owner := f.Workspace("acme")
	member := f.Member(owner, access.MemberRole)
	expect := func(what string, p access.Principal, client credential.Client, asked []access.Scope, want credential.Grant) {
		t.Helper()
		proposal, err := f.Credentials.Propose(t.Context(), p, client, asked)
		if diff := cmp.Diff(want, proposal.Start); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", what, err, diff)
		}
	}
	expect("nothing asked", owner, editor, nil, recordsAt(access.LevelRead))
	expect("deleting asked", owner, editor, []access.Scope{access.WorkspaceDelete}, recordsAt(access.LevelWrite))
	expect("another toolset asked", owner, editor, []access.Scope{access.TasksRead},
		grantOf(access.LevelRead, "", slices.Concat(access.WorkspaceTools.Scopes(), access.TasksTools.Scopes())...))

	f.Connect(owner, editor, recordsAt(access.LevelRead))
	f.Connect(owner, editor, grantOf(access.LevelFull, "member", access.WorkspaceRead, access.GmailSend))
	expect("the latest choice, short of Full", owner, editor, access.AllScopes(), grantOf(access.LevelWrite, "member", access.WorkspaceRead, access.GmailSend))
	expect("another member", member, editor, nil, recordsAt(access.LevelRead))
	namesake := credential.Client{ID: "other", Name: editor.Name, RedirectURI: editor.RedirectURI}
	expect("another client of the same name", owner, namesake, nil, recordsAt(access.LevelRead))
}
