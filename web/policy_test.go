package web_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/policy"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

var (
	hostedChat   = credential.Client{ID: "registered", Name: "Hosted chat", RedirectURI: "https://chat.example/back"}
	namesake     = credential.Client{ID: "registered-too", Name: "chat.example", RedirectURI: "other://chat.example/back"}
	everyRecords = credential.Grant{Scopes: access.WorkspaceTools.Scopes(), Level: access.LevelFull}
)

func TestAPolicyIsReviewedAndThenHoldsAtOnce(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	member := s.Member(owner, access.MemberRole)
	adminKey, memberKey := mcptest.New(t, s.URL+mcp.Path, s.Key(owner).Token), mcptest.New(t, s.URL+mcp.Path, s.Key(member).Token)
	s.Connect(owner, hostedChat, everyRecords)
	_, token := s.Connect(member, namesake, everyRecords)
	app := mcptest.New(t, s.URL+mcp.Path, token)
	b := browserOf(t, s, owner)

	form := b.Get("/w/acme").Follow("Policy").Expect(http.StatusOK, "Connected now: chat.example other://")
	review := form.Submit("Review changes", webtest.Fields{"admit": {"listed"}, "clients": {"chat.example\r\n"}, "level": {"read"}})
	review.Expect(http.StatusOK, "Highest level full becomes read", "It affects 2 of 4 active credentials")
	want := []string{
		"chat.example member1's connection Blocked This client is not among those that may connect.",
		"Test key member1's key Loses 38 tools: write, edit_content, organize, propose_memory, tasks_create_task, tasks_update_task and 32 more.",
	}
	if diff := cmp.Diff(want, review.Texts("#affected li")); diff != "" {
		t.Error(diff)
	}
	if !slices.Contains(app.Names(), "write") {
		t.Fatal("the review changed something")
	}

	review.Submit("Keep editing", nil).Submit("Review changes", nil).Submit("Save policy", nil).Expect(http.StatusOK, "The policy is saved")
	if r := app.Request("tools/list", nil); r.Status != http.StatusUnauthorized || !strings.Contains(r.Body, "policy does not admit this client") {
		t.Errorf("the blocked client gets %d: %s", r.Status, r.Body)
	}
	if slices.Contains(memberKey.Names(), "write") || !slices.Contains(adminKey.Names(), "delete") {
		t.Errorf("the member lists %v and the admin %v", memberKey.Names(), adminKey.Names())
	}
	if marks := b.Get("/w/acme/keys").Texts(".policy-mark"); !slices.Equal(marks, []string{"Capped by policy"}) {
		t.Errorf("the keys are marked %q", marks)
	}

	b.Get("/w/acme/apps").Follow("Everyone's").Follow("Blocked by policy").Expect(http.StatusOK, "Every request is refused.")

	b.Get("/w/acme/policy").Submit("Review changes", nil).Expect(http.StatusOK, "nothing to save")
	b.Get("/w/acme/policy").Submit("Review changes", webtest.Fields{"admit": {"any"}, "level": {"full"}}).
		Expect(http.StatusOK, "Works again.", "Gets back 38 tools").Submit("Save policy", nil)
	if !slices.Contains(app.Names(), "write") {
		t.Errorf("with the policy undone, the same token lists %v", app.Names())
	}
}

func TestThePolicyFormKeepsWhatItRefuses(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	form := browserOf(t, s, owner).Get("/w/acme/policy")
	for field, value := range map[string]string{"clients": "</textarea><b>Claude", "key_days": "a month"} {
		page := form.Submit("Review changes", webtest.Fields{"admit": {"listed"}, field: {value}})
		if control := page.Find("[name=" + field + "]"); page.FieldError(field) == "" || control.AttrOr("value", control.Text()) != value {
			t.Errorf("%s: the page has no error beside %q: %s", field, value, page.Text("main"))
		}
	}

	review := form.Submit("Review changes", webtest.Fields{"key_days": {"30"}})
	s.SetPolicy(owner, policy.Settings{MaxLevel: access.LevelRead})
	review.Submit("Save policy", nil).Expect(http.StatusConflict, "Someone has changed the policy").
		Submit("Review changes", nil).Expect(http.StatusOK, "Highest level read becomes full", "no limit becomes 30")

	member := browserOf(t, s, s.Member(owner, access.MemberRole))
	member.Get("/w/acme/policy").Expect(http.StatusForbidden)
	member.Post("/w/acme/policy", webtest.Fields{"level": {"full"}}).Expect(http.StatusForbidden)
}

func TestTheKeyFormOffersOnlyWhatPolicyAllows(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	s.SetPolicy(owner, policy.Settings{MaxLevel: access.LevelWrite, MaxKeyDays: 14})
	page := browserOf(t, s, s.Member(owner, access.MemberRole)).Get("/w/acme/keys/new")
	if got := page.Texts("[name=lifetime] option"); !slices.Equal(got, []string{"In 7 days", "In 14 days, the most that policy allows"}) {
		t.Errorf("the lifetimes are %q", got)
	}
	if page.Find(`[value="mcp:delete"][disabled], [value="mcp:write"]:not([disabled])`).Length() != 2 {
		t.Error("Delete should be out of reach, and Write not")
	}
	page.Submit("Create key", webtest.Fields{"name": {"Script"}}).Expect(http.StatusOK, "Your key is ready")
}

func TestPolicyAndExplainInChromiumWithoutScripts(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	member := s.Member(owner, access.MemberRole)
	role := s.Role(owner, access.Rights{Everywhere: []access.Action{access.Read}, Objects: map[string][]access.Action{"contacts": {access.Create, access.Update}}})
	s.Key(member, access.WorkspaceTools.Scopes()...)
	s.Connect(member, namesake, everyRecords)
	s.Connect(owner, hostedChat, everyRecords)
	key := s.NarrowedKey(owner, role, access.WorkspaceTools.Scopes()...)
	c := webtest.NewChromium(t, s.URL)
	c.DisableScripts()
	c.SignIn(owner.Email, owner.Password)

	c.Open("/w/acme/policy")
	if c.Visible("[name=clients]") {
		t.Error("the list of clients shows while any may connect")
	}
	c.Click("[value=listed]")
	c.Fill("[name=clients]", "chat.example")
	c.Fill("[name=role]", role)
	c.Fill("[name=key_days]", "30")
	c.Click("[value='mcp:delete']")
	c.Screenshot("policy")
	c.Follow("#policy .primary")
	c.Screenshot("policy-review")
	c.Follow("main form .primary")

	c.Open("/w/acme/keys")
	c.Screenshot("keys-under-policy")
	c.Open("/w/acme/credentials/" + key.ID.String())
	c.Screenshot("explain")
	if text := c.Text("#tool-verdicts"); !strings.Contains(text, "mcp:delete is switched off") {
		t.Errorf("the tools are explained as %s", text)
	}
	c.Follow("[href$='/try/write']")
	c.Follow("main form .primary")
	c.Screenshot("try")
	if text := c.Text("#answer"); !strings.Contains(text, "Result") {
		t.Errorf("the example is answered with %s", text)
	}
}
