package migrations_test

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	osexec "os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/localpg"
	"github.com/postern-mcp/postern/internal/base/reseal"
	"github.com/postern-mcp/postern/migrations"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

// Each file of testdata is a database that an earlier Postern made, as plain SQL. Its first line has a key, an address and a password that work in it.
var keep = flag.String("keep", "", "first write this version's database to testdata, under the given name")

// unportable matches what only psql, or a newer Postgres, understands.
var unportable = regexp.MustCompile(`(?m)^(\\(un)?restrict .*|SET transaction_timeout .*)\n`)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func keepDatabase(t *testing.T, name string) {
	t.Helper()
	h := servertest.StartInhabited(t)
	h.Stop()
	var major int
	_, err := fmt.Sscan(column(t, h.DB, `SELECT (current_setting('server_version_num')::int / 10000)::text`)[0], &major)
	check(t, err)
	program, err := localpg.FindProgram(t.Context(), os.Getenv("POSTERN_POSTGRES_BIN"), "pg_dump", major)
	check(t, err)
	dump, err := osexec.CommandContext(t.Context(), program, "--no-owner", "--no-comments", "--rows-per-insert=200", h.Config.DatabaseURL).Output()
	check(t, err)
	var file bytes.Buffer
	packed := gzip.NewWriter(&file)
	_, err = fmt.Fprintf(packed, "-- %s %s %s\n%s", h.Key.Token, h.Owner.Email, h.Owner.Password, unportable.ReplaceAll(dump, nil))
	check(t, err)
	check(t, packed.Close())
	check(t, os.WriteFile(filepath.Join("testdata", name+".sql.gz"), file.Bytes(), 0o600))
}

func load(t *testing.T, path string) (url, script string) {
	t.Helper()
	file, err := os.ReadFile(path)
	check(t, err)
	packed, err := gzip.NewReader(bytes.NewReader(file))
	check(t, err)
	text, err := io.ReadAll(packed)
	check(t, err)
	url = dbtest.UnmigratedURL(t)
	conn, err := pgx.Connect(t.Context(), url)
	check(t, err)
	_, err = conn.Exec(t.Context(), string(text))
	check(t, err)
	check(t, conn.Close(t.Context()))
	return url, string(text)
}

func countRows(t *testing.T, database *db.DB, tables []string) map[string]string {
	t.Helper()
	counts := map[string]string{}
	for _, table := range tables {
		counts[table] = column(t, database, `SELECT count(*)::text FROM `+table)[0]
	}
	return counts
}

// shape describes the schema, apart from the key tables.
const shape = `
SELECT concat_ws(' ', table_name, column_name, udt_name, is_nullable, column_default) FROM information_schema.columns WHERE table_schema = 'public'
UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
UNION ALL SELECT concat_ws(' ', tgrelid::regclass, tgname) FROM pg_trigger WHERE NOT tgisinternal
UNION ALL SELECT concat_ws(' ', proname, md5(prosrc)) FROM pg_proc WHERE pronamespace = 'public'::regnamespace ORDER BY 1`

func TestKeptDatabasesOpenWhole(t *testing.T) {
	t.Parallel()
	if *keep != "" {
		keepDatabase(t, *keep)
	}
	paths, err := filepath.Glob("testdata/*.sql.gz")
	if err != nil || len(paths) < 2 {
		t.Fatalf("found %v, %v", paths, err)
	}
	fresh := column(t, dbtest.New(t), shape)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			url, script := load(t, path)
			database := dbtest.Open(t, url)
			tables := column(t, database, `SELECT format('%I.%I', schemaname, tablename) FROM pg_tables
				WHERE schemaname IN ('public', 'record_keys') AND tablename NOT IN ('goose_db_version', 'river_migration')`)
			before := countRows(t, database, tables)
			check(t, migrations.Apply(t.Context(), database))
			if diff := cmp.Diff(before, countRows(t, database, tables)); diff != "" {
				t.Errorf("rows (-before +after):\n%s", diff)
			}
			if diff := cmp.Diff(fresh, column(t, database, shape)); diff != "" {
				t.Errorf("a migration was edited after this database ran it (-new +migrated):\n%s", diff)
			}
			works(t, url, script)
		})
	}
}

func works(t *testing.T, url, script string) {
	t.Helper()
	var key, email, password string
	_, err := fmt.Sscanf(script, "-- %s %s %s\n", &key, &email, &password)
	check(t, err)
	// Without workers, nothing expires and no webhook is called.
	s := servertest.Start(t, func(c *server.Config) { c.DatabaseURL, c.Run = url, server.WebOnly })
	for _, c := range server.SealedColumns() {
		if outcome, err := (reseal.Rotation{DB: s.DB, Ring: s.Config.Secret}).Run(t.Context(), c); err != nil || outcome.Lost > 0 {
			t.Errorf("%d values of %s.%s do not open: %v", outcome.Lost, c.Table, c.Name, err)
		}
	}
	calls := [][2]string{
		{`search {"query":"Harborlight"}`, "Harborlight Seafood"},
		{`write {"action":"create","object":"deals","items":[{"data":{"name":"Migrated walrus"}}]}`, "record:"},
		{`search {"query":"walrus"}`, "Migrated walrus"},
		{`messages_send_message {"channelId":"general","content":"Hello"}`, "general"},
		{`tasks_create_task {"title":"Quote"}`, "Quote"},
		{`drive_search_files {"query":"Harborlight"}`, "file:"},
	}
	if strings.Contains(script, "INSERT INTO public.chat_messages") {
		calls = append(calls, [2]string{`chat_search_messages {"query":"renewal"}`, "revised quote"})
	}
	for _, call := range calls {
		if got := s.Call(key, "%s", call[0]).OK(); !strings.Contains(got, call[1]) {
			t.Errorf("%s gives %s", call[0], got)
		}
	}
	webtest.NewBrowser(t, s.URL).SignIn(email, password).Follow("Companies").Expect(http.StatusOK, "Harborlight Seafood")
}
