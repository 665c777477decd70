package localpg

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
)

// installation makes, under parent, a directory whose postgres only tells its version.
func installation(t *testing.T, parent, version string) string {
	t.Helper()
	dir := filepath.Join(parent, version, "bin")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	for _, program := range []string{"initdb", "postgres"} {
		if err := os.WriteFile(filepath.Join(dir, program), []byte("#!/bin/sh\necho 'postgres (PostgreSQL) "+version+"'\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// These tests are serial: a program cannot be run while another test's fork still holds it open for writing.
func TestFind(t *testing.T) {
	root := t.TempDir()
	v14, v15, v17 := installation(t, root, "14.9"), installation(t, root, "15.4"), installation(t, root, "17beta1")
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.URL.Path, string(embeddedpostgres.V16)) {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write([]byte("not the pinned archive"))
	}))
	defer mirror.Close()

	for _, tc := range []struct {
		name, override string
		installed      []string
		major          int
		want           string
		wantError      []string
	}{
		{name: "the first that is new enough", installed: []string{root, v14, v17, v15}, want: v17},
		{name: "the version of an existing cluster", installed: []string{v17, v15}, major: 15, want: v15},
		{name: "the override first", override: v15, installed: []string{v17}, want: v15},
		{name: "an empty override", override: root, installed: []string{v17}, wantError: []string{"POSTERN_POSTGRES_BIN", "no initdb"}},
		{name: "an old override", override: v14, wantError: []string{"POSTERN_POSTGRES_BIN", "15 or newer"}},
		{name: "an override of another version", override: v17, major: 15, wantError: []string{"made by Postgres 15"}},
		{name: "nothing to download", installed: []string{v14}, wantError: []string{"install Postgres 15 or newer (", "DATABASE_URL", "404"}},
		{name: "a download that is not the pinned one", installed: []string{v17}, major: 16, wantError: []string{"install Postgres 16 (", "SHA-256"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			f := finder{
				override: tc.override, installed: tc.installed, log: slog.New(slog.DiscardHandler),
				downloader: embeddedpostgres.DownloadProvider{BaseURL: mirror.URL, Client: mirror.Client(), CacheDir: t.TempDir()},
			}

			got, err := f.find(t.Context(), tc.major)

			if got != tc.want || (err == nil) != (tc.wantError == nil) {
				t.Fatalf("found %q with error %v, want %q", got, err, tc.want)
			}
			for _, part := range tc.wantError {
				if !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "\n") {
					t.Errorf("error = %q, want one line with %q", err, part)
				}
			}
		})
	}
}

func TestDownloadCanBeRunByTheDatabasesUser(t *testing.T) {
	cache := t.TempDir()
	entry := filepath.Join(cache, "entry")
	want := installation(t, entry, "18.6")
	// The downloader keeps its cache to its own user.
	for dir, mode := range map[string]os.FileMode{filepath.Dir(cache): 0o755, cache: 0o700, entry: 0o700} {
		if err := os.Chmod(dir, mode); err != nil {
			t.Fatal(err)
		}
	}
	u, err := userFor(filepath.Join(cache, "no cluster yet"))
	if err != nil {
		t.Fatal(err)
	}
	download := func(context.Context, embeddedpostgres.BinaryRequest) (*embeddedpostgres.Installation, error) {
		return &embeddedpostgres.Installation{Dir: filepath.Dir(want)}, nil
	}
	f := finder{user: u, log: slog.New(slog.DiscardHandler), downloader: sharedDownloader{embeddedpostgres.ProviderFunc(download)}}

	if got, err := f.find(t.Context(), anyVersion); got != want {
		t.Errorf("found %q with error %v, want %q", got, err, want)
	}
}
