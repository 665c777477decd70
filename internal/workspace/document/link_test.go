package document_test

import (
	"io"
	"math/rand/v2"
	"mime"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/blob"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func (f fixture) download(url string) mcptest.Response {
	f.t.Helper()
	return mcptest.New(f.t, url, f.token).Do(http.MethodGet, nil)
}

func TestTheLargestFileComesBackWhole(t *testing.T) {
	t.Parallel()
	f := setup(t)
	content := make([]byte, blob.MaxSize)
	_, err := io.ReadFull(rand.NewChaCha8([32]byte{}), content)
	f.check(err)
	_, file := f.attach(f.deal, "", "a.bin", string(content))
	url := f.read(file).URL
	if got := f.download(url); got.Body != string(content) {
		t.Errorf("got %d other bytes, with status %d", len(got.Body), got.Status)
	}
	rest := mcptest.New(t, url, f.token).With("Range", "bytes=25165000-").Do(http.MethodGet, nil)
	if rest.Status != http.StatusPartialContent || rest.Body != string(content[25165000:]) {
		t.Errorf("resuming gave %d bytes, with status %d", len(rest.Body), rest.Status)
	}
}

func TestALinkAuthorisesNothingAlone(t *testing.T) {
	t.Parallel()
	f := setup(t)
	const content = "The walrus clause"
	_, file := f.attach(f.deal, "", "a.txt", content)
	member := f.server.Member(f.owner, access.MemberRole)
	key := f.server.Key(member)
	holder := f.as(key.Token)
	url := holder.read(file).URL

	want := func(who string, got mcptest.Response, status int) {
		t.Helper()
		if got.Status != status || strings.Contains(got.Body, content) != (status == http.StatusOK) {
			t.Errorf("%s: status %d, want %d: %s", who, got.Status, status, got.Body)
		}
	}
	browser := func(user servertest.User) *webtest.Browser {
		b := webtest.NewBrowser(t, f.server.URL)
		b.SignIn(user.Email, user.Password)
		return b
	}
	want("its credential", holder.download(url), http.StatusOK)
	want("no credential", f.as("").download(url), http.StatusUnauthorized)
	want("the member's other key", f.as(f.server.Key(member).Token).download(url), http.StatusNotFound)
	want("the owner's key", f.download(url), http.StatusNotFound)
	want("a garbled link", holder.download(url[:len(url)-4]), http.StatusNotFound)
	session := browser(member)
	if got := session.Get(url); got.Body != content {
		t.Errorf("the member's browser: status %d", got.Status)
	}
	browser(f.owner).Get(url).Expect(http.StatusNotFound, "made for someone else")
	if got := webtest.NewBrowser(t, f.server.URL).Get(url); got.URL.Path != "/sign-in" {
		t.Errorf("a signed-out browser ends at %s", got.URL)
	}

	p, err := f.server.Credentials.Authenticate(t.Context(), key.Token)
	f.check(err)
	for age, status := range map[time.Duration]int{4 * time.Minute: http.StatusOK, 5 * time.Minute: http.StatusNotFound} {
		old, _ := document.LinkAt(f.server.Documents, p, f.idOf(file), time.Now().Add(-age))
		want(age.String()+" old", holder.download(old), status)
	}

	role := f.server.Role(f.owner, access.Rights{Objects: map[string][]access.Action{"contacts": {access.Read}}})
	f.check(f.server.Accounts.ChangeRole(t.Context(), f.owner.Principal, member.Member.ID, role))
	want("after losing the right", holder.download(url), http.StatusNotFound)
	session.Get(url).Expect(http.StatusNotFound)
	f.check(f.server.Credentials.Revoke(t.Context(), f.owner.Principal, key.ID))
	want("after revocation", holder.download(url), http.StatusUnauthorized)
}

func TestAFileIsNeverServedAsAPage(t *testing.T) {
	t.Parallel()
	f := setup(t)
	for _, tc := range []struct{ sent, claimed, name, served string }{
		{"a.html", "text/html", "a.html", "application/octet-stream"},
		{"a.svg", "image/svg+xml", "a.svg", "application/octet-stream"},
		{"a.js", "text/javascript", "a.js", "application/octet-stream"},
		{"a", "", "a", "application/octet-stream"},
		{"a", "text/plain, text/html", "a", "application/octet-stream"},
		{"a\";\r\nX-Y: z.txt", "text/html", `a"; X-Y: z.txt`, "text/plain"},
		{"../Größe \u202e東京.txt", "", "Größe 東京.txt", "text/plain"},
	} {
		var entry document.Entry
		f.call(`organize {"action":"attach","target":%q,"file":{"filename":%q,"mime_type":%q,"text":"<html><p>Hello"}}`, f.deal, tc.sent, tc.claimed).Into(&entry)
		header := f.download(f.read(entry.Files[0].ID.String()).URL).Header
		disposition, parameters, _ := mime.ParseMediaType(header.Get("Content-Disposition"))
		if disposition != "attachment" || parameters["filename"] != tc.name || header.Get("Content-Type") != tc.served ||
			header.Get("X-Content-Type-Options") != "nosniff" || !strings.HasSuffix(header.Get("Content-Security-Policy"), "sandbox") {
			t.Errorf("%q as %q is served with %v", tc.sent, tc.claimed, header)
		}
	}
}
