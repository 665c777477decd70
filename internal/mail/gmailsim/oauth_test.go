package gmailsim_test

import (
	"errors"
	"net/http"
	"net/url"
	"testing"
	"time"

	"golang.org/x/oauth2"

	"github.com/postern-mcp/postern/internal/mail/gmailsim"
)

func oauthCode(err error) string {
	if e, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return e.ErrorCode
	}
	return ""
}

func (f *fixture) code(answer gmailsim.Answer, options ...oauth2.AuthCodeOption) string {
	return must(url.Parse(must(f.sim.Consent(f.oauth.AuthCodeURL("state", options...), f.box.Address, answer)))).Query().Get("code")
}

func TestConsentPage(t *testing.T) {
	f := setup(t)
	f.sim.AddAccount("ben@example.org", "Ben")
	authURL := f.oauth.AuthCodeURL("s", oauth2.SetAuthURLParam("login_hint", "ben@example.org"))
	answer := func(form url.Values) url.Values {
		return must(postForm(authURL, form).Location()).Query()
	}
	equal(t, "chosen account", show(authURL).Find("[name=account][checked]").AttrOr("value", ""), "ben@example.org")

	equal(t, "after Cancel", answer(url.Values{"answer": {"deny"}}), url.Values{"error": {"access_denied"}, "state": {"s"}})
	ticked := must(f.oauth.Exchange(t.Context(), answer(url.Values{"account": {"ben@example.org"}, "gmail": {"on"}}).Get("code")))
	equal(t, "mailbox", must(f.client(ticked.AccessToken).GetProfile(me).Do()).EmailAddress, "ben@example.org")
	unticked := must(f.oauth.Exchange(t.Context(), answer(url.Values{"account": {"ben@example.org"}}).Get("code")))
	equal(t, "scopes", []any{ticked.Extra("scope"), unticked.Extra("scope")}, []any{gmailsim.ScopeModify, nil})
	refused(t, errOf(f.client(unticked.AccessToken).GetProfile(me).Do()), http.StatusForbidden, "insufficientPermissions")

	for name, value := range map[string]string{"client_id": "other", "redirect_uri": "http://example.org/", "scope": "mail", "code_challenge": "short"} {
		shown := show(f.oauth.AuthCodeURL("s", oauth2.SetAuthURLParam(name, value)))
		equal(t, "heading for a bad "+name, shown.Find("h1").Text(), "Access blocked")
	}
}

func TestACodeWorksOnceWithItsVerifier(t *testing.T) {
	f := setup(t)
	verifier := oauth2.GenerateVerifier()
	code := func() string { return f.code(gmailsim.Allow, oauth2.S256ChallengeOption(verifier)) }
	exchange := func(code string, options ...oauth2.AuthCodeOption) string {
		return oauthCode(errOf(f.oauth.Exchange(t.Context(), code, options...)))
	}
	right := oauth2.VerifierOption(verifier)

	good := code()
	must(f.oauth.Exchange(t.Context(), good, right))
	equal(t, "used again", exchange(good, right), "invalid_grant")
	equal(t, "no verifier", exchange(code()), "invalid_grant")
	equal(t, "another verifier", exchange(code(), oauth2.VerifierOption(oauth2.GenerateVerifier())), "invalid_grant")
	equal(t, "another redirect", exchange(code(), right, oauth2.SetAuthURLParam("redirect_uri", "http://127.0.0.1:2/")), "redirect_uri_mismatch")
	late := code()
	f.wait(11 * time.Minute)
	equal(t, "late", exchange(late, right), "invalid_grant")
	f.oauth.ClientSecret = "wrong"
	equal(t, "another secret", exchange(code(), right), "invalid_client")
}

func TestARefreshTokenComesOnlyWhenAskedFor(t *testing.T) {
	f := setup(t)
	f.box.Revoke()
	comes := func(options ...oauth2.AuthCodeOption) bool {
		return must(f.oauth.Exchange(t.Context(), f.code(gmailsim.Allow, options...))).RefreshToken != ""
	}
	equal(t, "online, offline, offline again, and with a prompt",
		[]bool{comes(), comes(oauth2.AccessTypeOffline), comes(oauth2.AccessTypeOffline), comes(oauth2.AccessTypeOffline, oauth2.ApprovalForce)},
		[]bool{false, true, false, true})
}

func TestTokensExpireAndRevokingEndsThemAll(t *testing.T) {
	f := setup(t)
	first, second, otherApp := f.box.Grant(), f.box.Grant(), f.client(f.box.Token())
	f.wait(time.Hour)
	refused(t, errOf(f.GetProfile(me).Do()), http.StatusUnauthorized, "authError")
	refreshed := f.client(must(f.refresh(second)).AccessToken)
	must(refreshed.GetProfile(me).Do())

	for _, want := range []int{http.StatusOK, http.StatusBadRequest} {
		response := postForm(f.url+gmailsim.RevokePath, url.Values{"token": {first}})
		equal(t, "status of revoking", response.StatusCode, want)
	}
	equal(t, "refreshing another token", oauthCode(errOf(f.refresh(second))), "invalid_grant")
	refused(t, errOf(refreshed.GetProfile(me).Do()), http.StatusUnauthorized, "authError")
	equal(t, "granted", f.box.Granted(), false)
	must(otherApp.GetProfile(me).Do())
}

func TestNarrowScopes(t *testing.T) {
	f := setup(t)
	id := f.box.Deliver(gmailsim.Mail{}).ID
	f.signIn("https://www.googleapis.com/auth/gmail.metadata", "https://www.googleapis.com/auth/gmail.send")
	must(f.Messages.Get(me, id).Format("metadata").Do())
	refused(t, errOf(f.Messages.Get(me, id).Do()), http.StatusForbidden, "Metadata scope")
	refused(t, errOf(f.Messages.List(me).Q("x").Do()), http.StatusForbidden, "Metadata scope")
	refused(t, errOf(f.Drafts.Send(me, draftOf("")).Do()), http.StatusForbidden, "insufficientPermissions")
}
