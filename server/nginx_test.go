package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestBehindNginx(t *testing.T) {
	t.Parallel()
	s := public(t, "POSTERN_TRUSTED_PROXIES=127.0.0.1")
	owner := s.Workspace("acme")
	nginx := servertest.StartNginx(t, s.Config.Addr)

	t.Run("streams", func(t *testing.T) {
		byDefault := servertest.StartNginx(t, s.Config.Addr, "proxy_http_version", "proxy_set_header   Connection", "proxy_read_timeout", "proxy_request_buffering")
		member := s.Member(owner, "viewer")
		key := s.Key(member)
		var streams []*mcptest.Stream
		for _, revision := range []string{mcptest.Modern, mcptest.Legacy} {
			c := mcptest.New(t, s.MCPURL(), key.Token).In(revision)
			for _, proxy := range []servertest.Nginx{nginx, byDefault} {
				streams = append(streams, c.Through(&http.Client{Transport: proxy.Transport("127.0.0.2")}).Listen())
			}
		}
		check(t, s.Accounts.ChangeRole(t.Context(), owner.Principal, member.Member.ID, "member"))
		for _, stream := range streams {
			stream.Changed()
		}
		check(t, s.Credentials.Revoke(t.Context(), owner.Principal, key.ID))
		for _, stream := range streams {
			stream.Ended()
		}
	})

	t.Run("each client has its own allowance of wrong passwords", func(t *testing.T) {
		guesser := browserThrough(t, nginx.Transport("127.0.0.3"))
		var page *webtest.Page
		for i := range 11 {
			request := guesser.NewPost("/sign-in", webtest.Fields{"email": {owner.Email}, "password": {"a wrong password"}})
			request.Header.Set("X-Forwarded-For", fmt.Sprint("203.0.113.", i))
			page = guesser.Do(request)
		}
		page.Expect(http.StatusTooManyRequests)
		browserThrough(t, nginx.Transport("127.0.0.4")).SignIn(owner.Email, owner.Password)
		if log := s.Logs(); !strings.Contains(log, "from=127.0.0.3") || strings.Contains(log, "203.0.113.") {
			t.Error("the log does not name the client")
		}
	})

	t.Run("a large CSV file", func(t *testing.T) {
		// It is over the limit of every other route.
		const rows = 900
		var file strings.Builder
		file.WriteString("name,remarks\n")
		for i := range rows {
			fmt.Fprintf(&file, "Company %d,%s\n", i, strings.Repeat("x", 50_000))
		}
		b := browserThrough(t, nginx.Transport("127.0.0.2"))
		b.SignIn(owner.Email, owner.Password)
		upload := b.Get("/w/acme/objects/companies/import").
			Submit("Continue", nil, webtest.File{Field: "file", Name: "companies.csv", Content: strings.NewReader(file.String())})
		b.ReloadUntil(upload, fmt.Sprintf("Import %d rows", rows))
	})

	t.Run("port 80", func(t *testing.T) {
		b := webtest.NewBrowser(t, "http://"+nginx.PlainAddr)
		b.Client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		if page := b.Get("/sign-in?next=/"); page.Status != http.StatusPermanentRedirect || page.Header.Get("Location") != publicURL+"/sign-in?next=/" {
			t.Errorf("got %d to %s", page.Status, page.Header.Get("Location"))
		}
	})
}
