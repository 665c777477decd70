package server_test

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/server"
)

func TestDefaults(t *testing.T) {
	t.Parallel()
	gmail := server.GmailConfig{GmailQuota: 6000, GmailConcurrency: 25}
	for _, environ := range [][]string{nil, {"POSTERN_ADDR=", "POSTERN_URL=", "POSTERN_DATA=", "POSTERN_SECRET=", "POSTERN_RATE_LIMIT=", "POSTERN_OPEN_SIGNUP="}} {
		got, err := server.LoadConfig(environ)
		if want := (server.Config{Addr: "127.0.0.1:8080", DataDir: ".postern", RateLimit: 1200, OAuthRateLimit: 600, GmailConfig: gmail, OperationConfig: server.OperationConfig{Run: server.Everything, StorageQuota: 10_000_000_000}}); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("with %q: %+v (error: %v), want %+v", environ, got, err, want)
		}
	}
}

func TestOriginsAreWrittenAsBrowsersSendThem(t *testing.T) {
	t.Parallel()
	config, err := server.LoadConfig([]string{
		"POSTERN_URL=HTTPS://Postern.Example:443/", "POSTERN_ALLOWED_ORIGINS=http://localhost:6274/, https://App.example:8443,http://[::1]:80",
	})
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"https://postern.example", "http://localhost:6274", "https://app.example:8443", "http://[::1]"}
	if diff := cmp.Diff(want, append([]string{config.URL.String()}, config.AllowedOrigins...)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestBadSettingIsNamedAndNoSecretShown(t *testing.T) {
	t.Parallel()
	for entry, want := range map[string]string{
		"POSTERN_ADDR=8080":                                 "POSTERN_ADDR",
		"POSTERN_ADDR=localhost:99999":                      "POSTERN_ADDR",
		"POSTERN_ADDR=postern.example:8080":                 "POSTERN_URL",
		"POSTERN_URL=postern.example":                       "POSTERN_URL",
		"POSTERN_URL=127.0.0.1:8080":                        "POSTERN_URL",
		"POSTERN_URL=http://postern.example":                "POSTERN_URL must be https",
		"POSTERN_URL=http://localhost.postern.example":      "POSTERN_URL must be https",
		"POSTERN_URL=https://postern.example/app":           "POSTERN_URL",
		"POSTERN_URL=https://me:hunter2@postern.example":    "POSTERN_URL",
		"POSTERN_ALLOWED_ORIGINS=*":                         "POSTERN_ALLOWED_ORIGINS",
		"POSTERN_ALLOWED_ORIGINS=https://*.postern.example": "POSTERN_ALLOWED_ORIGINS",
		"POSTERN_RATE_LIMIT=-1":                             "POSTERN_RATE_LIMIT",
		"POSTERN_RATE_LIMIT=fast":                           "POSTERN_RATE_LIMIT",
		"POSTERN_OAUTH_RATE_LIMIT=-1":                       "POSTERN_OAUTH_RATE_LIMIT",
		"POSTERN_OAUTH_SCHEMES=zed,JavaScript":              "POSTERN_OAUTH_SCHEMES",
		"POSTERN_OAUTH_PINNED=missing.json":                 "POSTERN_OAUTH_PINNED",
		"POSTERN_OAUTH_PINNED=config.go":                    "POSTERN_OAUTH_PINNED: config.go is not JSON",
		"POSTERN_OUTBOUND_ALLOW=intranet":                   "POSTERN_OUTBOUND_ALLOW",
		"POSTERN_PDF_FONTS=config.go":                       "POSTERN_PDF_FONTS",
		"POSTERN_PDF_SEAL_CERT=seal.pem":                    "POSTERN_PDF_SEAL_CERT and POSTERN_PDF_SEAL_KEY must be set together",
		"POSTERN_OPEN_SIGNUP=maybe":                         "POSTERN_OPEN_SIGNUP",
		"POSTERN_GOOGLE_CLIENT_SECRET=hunter2":              "POSTERN_GOOGLE_CLIENT_ID",
		"POSTERN_GOOGLE_PUBSUB_TOPIC=gmail":                 "POSTERN_GOOGLE_PUBSUB_TOPIC",
		"POSTERN_GOOGLE_PUSH_ACCOUNT=push@project.example":  "POSTERN_GOOGLE_PUSH_ACCOUNT",
		"POSTERN_GOOGLE_TOKEN_URL=http://gateway.example":   "POSTERN_GOOGLE_TOKEN_URL",
		"POSTERN_GMAIL_QUOTA=lots":                          "POSTERN_GMAIL_QUOTA",
		"POSTERN_GMAIL_CONCURRENCY=0":                       "POSTERN_GMAIL_CONCURRENCY",
		"POSTERN_LOG_LEVEL=loud":                            "POSTERN_LOG_LEVEL",
		"POSTERN_SECRET=hunter2":                            "POSTERN_SECRET",
		"DATABASE_URL=postgres://me:hunter2@db.example/app": "POSTERN_SECRET",
		"DATABASE_URL=postgres://me:hunter2@db.example:x/":  "DATABASE_URL",
	} {
		if _, err := server.LoadConfig([]string{entry}); err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: error = %v, want it to start with %q", entry, err, want)
		}
	}
}

func TestEverySettingIsDocumented(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[server.Config]()) {
		if name := field.Tag.Get("env"); name != "-" && !field.Anonymous && !strings.Contains(string(page), "| `"+name+"` |") {
			t.Errorf("%s is not in the table of docs/configuration.md", name)
		}
	}
}
