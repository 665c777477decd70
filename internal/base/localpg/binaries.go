package localpg

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
)

const (
	anyVersion       = 0
	oldestVersion    = 15
	preferredVersion = 18
)

var (
	// Where package managers put Postgres without adding it to PATH.
	installPatterns = []string{
		"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/libexec/postgresql*", "/usr/local/pgsql/bin",
		"/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin",
		"/Applications/Postgres.app/Contents/Versions/*/bin",
	}
	downloads = map[int]embeddedpostgres.PostgresVersion{
		15: embeddedpostgres.V15, 16: embeddedpostgres.V16, 17: embeddedpostgres.V17, 18: embeddedpostgres.V18,
	}
	versionPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)
)

// finder finds a Postgres installation that user can run.
type finder struct {
	user       user
	override   string
	installed  []string
	downloader embeddedpostgres.BinaryProvider
	log        *slog.Logger
}

// installedDirs returns the places where Postgres's programs may be, best first.
func installedDirs() []string {
	all := filepath.SplitList(os.Getenv("PATH"))
	for _, pattern := range installPatterns {
		dirs, _ := filepath.Glob(pattern) // the patterns are well-formed
		slices.Reverse(dirs)              // newest first
		all = append(all, dirs...)
	}
	return slices.DeleteFunc(all, func(dir string) bool { return !filepath.IsAbs(dir) })
}

func newFinder(options Options, u user) finder {
	f := finder{user: u, override: options.BinDir, log: options.Log, installed: installedDirs()}
	f.downloader = embeddedpostgres.DownloadProvider{}
	if u.isOther() {
		f.downloader = sharedDownloader{embeddedpostgres.DownloadProvider{CacheDir: "/var/cache/postern"}}
	}
	return f
}

// find returns the directory of the programs of one major version, or of any that is new enough.
func (f finder) find(ctx context.Context, major int) (string, error) {
	if f.override != "" {
		dir, err := filepath.Abs(f.override)
		if err == nil {
			err = f.check(ctx, dir, major)
		}
		if err != nil {
			return "", fmt.Errorf("POSTERN_POSTGRES_BIN: %w", err)
		}
		return dir, nil
	}
	for _, dir := range f.installed {
		if f.check(ctx, dir, major) == nil {
			return dir, nil
		}
	}
	dir, err := f.download(ctx, major)
	if err != nil {
		return "", fmt.Errorf("%s, or set DATABASE_URL (none is installed, and the download failed: %w)", installAdvice(major), err)
	}
	return dir, nil
}

func (f finder) check(ctx context.Context, dir string, major int) error {
	for _, program := range []string{"initdb", "postgres"} {
		if _, err := os.Stat(filepath.Join(dir, program)); err != nil {
			return fmt.Errorf("%s holds no %s", dir, program)
		}
	}
	output, err := f.user.command(ctx, filepath.Join(dir, "postgres"), "--version").CombinedOutput()
	match := versionPattern.FindSubmatch(output)
	if err != nil || match == nil {
		return fmt.Errorf("an unprivileged user cannot run the Postgres in %s: %s", dir, lastComplaint(fmt.Appendln(nil, err, string(output))))
	}
	switch found, _ := strconv.Atoi(string(match[1])); {
	case major != anyVersion && found != major:
		return fmt.Errorf("%s holds Postgres %d, and the database was made by Postgres %d", dir, found, major)
	case found < oldestVersion:
		return fmt.Errorf("%s holds Postgres %d, and Postern needs %d or newer", dir, found, oldestVersion)
	}
	return nil
}

func (f finder) download(ctx context.Context, major int) (string, error) {
	if major == anyVersion {
		major = preferredVersion
	}
	version, ok := downloads[major]
	if !ok {
		return "", fmt.Errorf("no build of Postgres %d is known", major)
	}
	f.log.Info("using a downloaded Postgres, which is fetched on first use", "version", version)
	installation, err := f.downloader.Acquire(ctx, embeddedpostgres.BinaryRequest{Version: version, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH})
	if err != nil {
		return "", err
	}
	if installation.Release != nil {
		_ = installation.Release() // it guards only against pruning the cache, which Postern never does
	}
	dir := filepath.Join(installation.Dir, "bin")
	return dir, f.check(ctx, dir, major)
}

// sharedDownloader lets the unprivileged user into what root downloads.
type sharedDownloader struct {
	embeddedpostgres.BinaryProvider
}

func (s sharedDownloader) Acquire(ctx context.Context, request embeddedpostgres.BinaryRequest) (*embeddedpostgres.Installation, error) {
	installation, err := s.BinaryProvider.Acquire(ctx, request)
	if err != nil {
		return nil, err
	}
	entry := filepath.Dir(installation.Dir)
	for _, dir := range []string{entry, filepath.Dir(entry)} {
		if err := os.Chmod(dir, 0o755); err != nil { //nolint:gosec // it holds public programs
			return nil, err
		}
	}
	return installation, nil
}

func installAdvice(major int) string {
	wanted, debian, brew := fmt.Sprint(oldestVersion, " or newer"), "postgresql", preferredVersion
	if major != anyVersion {
		wanted, debian, brew = strconv.Itoa(major), fmt.Sprint("postgresql-", major), major
	}
	command := "apt install " + debian
	if runtime.GOOS == "darwin" {
		command = fmt.Sprint("brew install postgresql@", brew)
	}
	return fmt.Sprintf("install Postgres %s (%s)", wanted, command)
}
