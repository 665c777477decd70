package google

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"regexp"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"
	"google.golang.org/api/googleapi"

	"github.com/postern-mcp/postern/internal/mail/backend"
)

const (
	me          = "me"
	callTimeout = 30 * time.Second
	// transferTimeout is for calls that may carry a whole message.
	transferTimeout = 2 * time.Minute
)

// Account is one grant's mailbox. It keeps its access token, and so is worth keeping.
type Account struct {
	client       *Client
	refreshToken string
	access       atomic.Pointer[oauth2.Token]
	refreshes    singleflight.Group
}

var _ backend.Backend = (*Account)(nil)

// Open returns the mailbox of a grant, without calling Google.
func (c *Client) Open(grant Grant) *Account {
	a := &Account{client: c, refreshToken: grant.RefreshToken}
	a.access.Store(grant.access)
	return a
}

// token returns an access token other than refused. Calls that need a new one share the request for it.
func (a *Account) token(ctx context.Context, refused *oauth2.Token) (*oauth2.Token, error) {
	usable := func(token *oauth2.Token) bool { return token != refused && token.Valid() }
	if token := a.access.Load(); usable(token) {
		return token, nil
	}
	done := a.refreshes.DoChan("", func() (any, error) {
		if usable(a.access.Load()) {
			return nil, nil
		}
		token, err := a.client.refresh(context.WithoutCancel(ctx), a.refreshToken)
		if err == nil {
			a.access.Store(token)
		}
		return nil, err
	})
	select {
	case result := <-done:
		return a.access.Load(), result.Err
	case <-ctx.Done():
		return nil, unanswered(backend.ErrUnavailable, ctx.Err())
	}
}

// request is what every call of Google's library has in common.
type request[Self, Reply any] interface {
	Context(ctx context.Context) Self
	Fields(fields ...googleapi.Field) Self
	Do(options ...googleapi.CallOption) (Reply, error)
}

// manner is how a call is made.
type manner struct {
	timeout time.Duration
	// once marks a call that must not reach Gmail twice.
	once bool
}

var (
	brief    = manner{timeout: callTimeout}
	download = manner{timeout: transferTimeout}
	change   = manner{timeout: transferTimeout, once: true}
)

// call makes a request for some fields, and converts the reply.
func call[R request[R, Reply], Reply, T any](ctx context.Context, a *Account, how manner, r R, fields googleapi.Field, convert func(Reply) (T, error)) (T, error) {
	var reply Reply
	err := a.do(ctx, how, func(ctx context.Context) (err error) {
		reply, err = r.Fields(fields).Context(ctx).Do()
		return err
	})
	if err != nil {
		var none T
		return none, err
	}
	return convert(reply)
}

// do answers a refused access token with a new one, which also shows whether the grant has ended.
func (a *Account) do(ctx context.Context, how manner, send func(context.Context) error) error {
	token, err := a.token(ctx, nil)
	if err != nil {
		return err
	}
	unauthorized, err := attempt(ctx, how, token, send)
	if !unauthorized {
		return err
	}
	token, refreshErr := a.token(ctx, token)
	switch {
	case refreshErr != nil:
		return refreshErr
	case how.once:
		return err
	}
	_, err = attempt(ctx, how, token, send)
	return err
}

func attempt(ctx context.Context, how manner, token *oauth2.Token, send func(context.Context) error) (unauthorized bool, err error) {
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, accessTokenKey{}, token.AccessToken), how.timeout)
	defer cancel()
	var connected atomic.Bool
	if how.once {
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	}
	if err = send(ctx); err == nil {
		return false, nil
	}
	failure := unanswered(backend.ErrUnavailable, err)
	if answer, ok := errors.AsType[*googleapi.Error](err); ok {
		failure, unauthorized = refused(answer), answer.Code == http.StatusUnauthorized
	}
	if connected.Load() && !unauthorized && errors.Is(failure, backend.ErrUnavailable) {
		failure.Kind = backend.ErrOutcomeUnknown
	}
	return unauthorized, failure
}

var wellFormedID = regexp.MustCompile(`^[\w=-]+$`)

// checkIDs keeps an id such as "" or ".." from naming another resource.
func checkIDs(ids ...string) error {
	for _, id := range ids {
		if len(id) > 2048 || !wellFormedID.MatchString(id) {
			return &backend.Error{Kind: backend.ErrNotFound, Detail: "malformed id"}
		}
	}
	return nil
}
