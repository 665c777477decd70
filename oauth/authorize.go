package oauth

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/ory/fosite"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
)

// challengeShape is that of a SHA-256 digest in unpadded base64url.
var challengeShape = regexp.MustCompile(`^[A-Za-z0-9_-]{43}$`)

var errUnknownClient = fault.New(fault.ValueInvalid,
	"This server does not know the app that sent you here. Remove the server from the app and add it again.")

// Request is a sound authorisation request, which waits for a member's answer.
type Request struct {
	Client credential.Client
	// Scopes are those asked for that exist. They only set where consent starts.
	Scopes []access.Scope

	server *Server
	state  string
	parsed fosite.AuthorizeRequester
}

// Refusal is a fault in an authorisation request that its client is to be told of.
type Refusal struct { //nolint:errname // it is an answer as much as an error
	Client credential.Client
	// Address is where to send the browser. Anyone can register one, so unless it is on
	// Loopback the member must choose to go there, or our name would lead to any site (RFC 9700 4.11.2).
	Address  string
	Loopback bool
	cause    *fosite.RFC6749Error
}

// Error is kept short, because it is shown and may quote the request.
func (r *Refusal) Error() string {
	return fmt.Sprintf("%s: %.120s", r.cause.ErrorField, describe(r.cause))
}

// Authorize checks the query of an authorisation request, and stores nothing about it.
//
// An unknown client or redirect gives a fault, for a local page. Any other mistake gives a
// *Refusal. It may fetch the client's document, so call it only for someone who has signed in.
func (s *Server) Authorize(ctx context.Context, query url.Values) (*Request, error) {
	if len(query["client_id"]) != 1 || len(query["redirect_uri"]) > 1 {
		return nil, fault.New(fault.ValueInvalid, "This link does not name one app and one address to return to. Start again from the app.")
	}
	c, err := s.clientNamed(ctx, query.Get("client_id"))
	if err != nil {
		return nil, err
	}
	redirect, err := s.redirectOf(c, query.Get("redirect_uri"))
	if err != nil {
		return nil, err
	}
	r := &Request{
		Client: credential.Client{ID: c.ID, Name: c.Name, RedirectURI: redirect},
		Scopes: knownScopes(query.Get("scope")), server: s, state: query.Get("state"),
	}
	if r.parsed, err = s.parse(ctx, query, c.forFosite(redirect)); err != nil {
		if refusal, ok := asRefusal(err); ok {
			return nil, &Refusal{Client: r.Client, Address: r.refuse(refusal), Loopback: r.Client.Identity().Destination == access.Loopback, cause: refusal}
		}
		return nil, fmt.Errorf("read an authorisation request: %w", err)
	}
	return r, nil
}

func (s *Server) clientNamed(ctx context.Context, id string) (client, error) {
	if isDocumentURL(id) {
		return s.document(ctx, id)
	}
	if !clientPrefix.Matches(id) {
		return client{}, errUnknownClient
	}
	c, err := s.storedClient(ctx, id)
	if db.IsNoRows(err) {
		return client{}, errUnknownClient
	}
	return c, err
}

func (s *Server) storedClient(ctx context.Context, id string) (c client, err error) {
	err = s.config.DB.Unscoped(ctx, func(tx *db.Tx) error {
		c, err = findClient(tx, id)
		return err
	})
	return c, err
}

// redirectOf returns where c's answer goes. A client with one redirect need not name it.
func (s *Server) redirectOf(c client, asked string) (string, error) {
	if asked == "" && len(c.RedirectURIs) == 1 {
		asked = c.RedirectURIs[0]
	}
	if !slices.ContainsFunc(c.RedirectURIs, func(registered string) bool { return sameRedirect(registered, asked) }) {
		return "", fault.New(fault.ValueInvalid, "The address that this link returns to is not one that the app has registered. Start again from the app.")
	}
	if err := s.checkRedirect(asked); err != nil {
		return "", fault.New(fault.ValueInvalid, "The address that the app returns to %v.", err)
	}
	return asked, nil
}

func knownScopes(asked string) []access.Scope {
	names := slices.DeleteFunc(slices.Compact(slices.Sorted(strings.FieldsSeq(asked))), func(name string) bool {
		_, err := access.ParseScopes([]string{name})
		return err != nil
	})
	scopes, _ := access.ParseScopes(names) // each has just passed
	return scopes
}

func (s *Server) parse(ctx context.Context, query url.Values, c fosite.Client) (fosite.AuthorizeRequester, error) {
	if err := checkRepeats(query); err != nil {
		return nil, err
	}
	// fosite demands a long state, which PKCE makes needless. It is shown no scopes, since the member chooses those.
	form := url.Values{"state": {"the client's own is returned"}}
	for _, name := range []string{"client_id", "redirect_uri", "response_type", "response_mode", "code_challenge", "code_challenge_method"} {
		form.Set(name, query.Get(name))
	}
	parsed, err := provider(&store{client: c}).NewAuthorizeRequest(ctx, &http.Request{Method: http.MethodGet, Form: form, PostForm: url.Values{}})
	switch {
	case err != nil:
		return nil, err
	// fosite would notice only after the member had agreed.
	case form.Get("code_challenge_method") != challengeMethod || !challengeShape.MatchString(form.Get("code_challenge")):
		return nil, fosite.ErrInvalidRequest.WithHint("PKCE is required: send a code_challenge of 43 characters, with code_challenge_method S256.")
	}
	return parsed, s.checkResource(query)
}

// Allow connects the client as p under grant, and returns the address that takes it the code.
// The connection, its audit row and the code commit together.
func (r *Request) Allow(ctx context.Context, p access.Principal, grant credential.Grant) (address string, err error) {
	err = r.server.config.DB.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		connection, err := credential.Connect(tx, p, r.Client, grant, codeLifetime)
		if err != nil {
			return err
		}
		st := &store{tx: tx, client: r.parsed.GetClient(), workspace: p.Workspace.ID, connection: connection}
		response, err := provider(st).NewAuthorizeResponse(ctx, r.parsed, new(fosite.DefaultSession))
		if err := st.cause(err); err != nil {
			return fmt.Errorf("issue a code: %w", err)
		}
		address = r.answer(url.Values{"code": {response.GetCode()}})
		return tx.Unscoped(func() error { return keepClient(tx, r.Client.ID) })
	})
	if err != nil {
		return "", err
	}
	return address, nil
}

// Deny returns the address that tells the client no.
func (r *Request) Deny() string {
	return r.refuse(fosite.ErrAccessDenied.WithHint("The member did not allow the connection."))
}

func (r *Request) refuse(why *fosite.RFC6749Error) string {
	return r.answer(url.Values{"error": {why.ErrorField}, "error_description": {describe(why)}})
}

// answer leaves the redirect's own query as the client wrote it.
func (r *Request) answer(parameters url.Values) string {
	parameters.Set("iss", r.server.issuer) // RFC 9207
	if r.state != "" {
		parameters.Set("state", r.state)
	}
	separator := "?"
	if strings.Contains(r.Client.RedirectURI, "?") {
		separator = "&"
	}
	return r.Client.RedirectURI + separator + parameters.Encode()
}
