package gmailsim_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/google/go-cmp/cmp"
	"golang.org/x/oauth2"
	"google.golang.org/api/gmail/v1"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"github.com/postern-mcp/postern/internal/mail/gmailsim"
)

const me = "me"

var start = time.Date(2026, 3, 10, 9, 0, 30, 0, time.UTC)

// fixture is a mailbox on a stopped clock, and Google's own client signed in to it.
type fixture struct {
	*gmail.UsersService
	t       *testing.T
	sim     *gmailsim.Simulator
	box     *gmailsim.Account
	url     string
	oauth   *oauth2.Config
	elapsed atomic.Int64
}

func setup(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{t: t}
	f.sim = gmailsim.New(gmailsim.Options{Now: f.now})
	f.box = f.sim.AddAccount("mara@example.com", "Mara Lind")
	server := httptest.NewUnstartedServer(f.sim)
	server.Config.SetKeepAlivesEnabled(false) // Else Go's client repeats a dropped GET by itself.
	server.Start()
	t.Cleanup(server.Close)
	f.url = server.URL
	f.oauth = &oauth2.Config{
		ClientID: gmailsim.ClientID, ClientSecret: gmailsim.ClientSecret, RedirectURL: "http://127.0.0.1:1/callback", Scopes: []string{gmailsim.ScopeModify},
		Endpoint: oauth2.Endpoint{AuthURL: f.url + gmailsim.AuthPath, TokenURL: f.url + gmailsim.TokenPath, AuthStyle: oauth2.AuthStyleInParams},
	}
	f.signIn()
	return f
}

func (f *fixture) now() time.Time { return start.Add(time.Duration(f.elapsed.Load())) }

func (f *fixture) wait(d time.Duration) { f.elapsed.Add(int64(d)) }

func (f *fixture) signIn(scopes ...string) {
	f.UsersService = f.client(must(f.refresh(f.box.Grant(scopes...))).AccessToken)
	f.sim.ResetUsage()
}

func (f *fixture) refresh(token string) (*oauth2.Token, error) {
	return f.oauth.TokenSource(f.t.Context(), &oauth2.Token{RefreshToken: token}).Token()
}

func (f *fixture) client(accessToken string) *gmail.UsersService {
	client := &http.Client{Transport: &oauth2.Transport{Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: accessToken})}}
	return must(gmail.NewService(f.t.Context(), option.WithEndpoint(f.url+"/"), option.WithHTTPClient(client))).Users
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func refused(t *testing.T, err error, status int, text string) {
	t.Helper()
	if e, ok := errors.AsType[*googleapi.Error](err); !ok || e.Code != status || !strings.Contains(e.Body, text) {
		t.Errorf("got %v, want a %d that says %q", err, status, text)
	}
}

// answer is a response that has been read. Redirects are not followed.
type answer struct {
	*http.Response

	body []byte
}

func send(request *http.Request) answer {
	response, err := http.DefaultTransport.RoundTrip(request)
	must(0, err)
	defer response.Body.Close()
	return answer{response, must(io.ReadAll(response.Body))}
}

func fetch(method, url, contentType string, body io.Reader) answer {
	request := must(http.NewRequest(method, url, body))
	request.Header.Set("Content-Type", contentType)
	return send(request)
}

func postForm(url string, form url.Values) answer {
	return fetch(http.MethodPost, url, "application/x-www-form-urlencoded", strings.NewReader(form.Encode()))
}

func show(url string) *goquery.Document {
	return must(goquery.NewDocumentFromReader(bytes.NewReader(fetch(http.MethodGet, url, "", nil).body)))
}

func lines(text ...string) string { return strings.Join(text, "\r\n") }

func encoded(text ...string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(lines(text...)))
}

func decoded(data string) string { return string(must(base64.URLEncoding.DecodeString(data))) }

func headerOf(p *gmail.MessagePart, name string) string {
	for _, h := range p.Headers {
		if strings.EqualFold(h.Name, name) {
			return h.Value
		}
	}
	return ""
}
