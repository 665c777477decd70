package document_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/pdfengine/pdftest"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

func TestTheWorkerExtractsTextOrSaysWhyNot(t *testing.T) {
	t.Parallel()
	f := setup(t)
	type sample struct {
		name, content string
		want          document.Status
	}
	docs := map[string]sample{}
	for _, s := range []sample{
		{"a.pdf", string(pdftest.New("The walrus clause")), document.Ready},
		{"a.html", "<p>The <b>walrus</b> clause<script>narwhal()</script>", document.Ready},
		{"a.md", "# The walrus clause", document.Ready},
		{"cut.pdf", "%PDF-1.7\n1 0 obj", "corrupt"},
		{"a.png", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "unsupported"},
	} {
		doc, _ := f.attach(f.deal, "", s.name, s.content)
		docs[doc] = s
	}
	poll := time.Tick(50 * time.Millisecond)
	for doc, s := range docs {
		got := f.read(doc)
		for deadline := time.Now().Add(3 * time.Minute); got.Status == document.Pending && time.Now().Before(deadline); got = f.read(doc) {
			<-poll
		}
		if ready := s.want == document.Ready; got.Status != s.want || strings.Contains(got.Text, "walrus") != ready || (got.Note == "") != ready {
			t.Errorf("%s: %+v, want %s", s.name, got, s.want)
		}
	}
	hits := f.pages("search", `"query":"WALRUS clau"`).Hits
	for _, hit := range hits {
		if hit.ID.Kind != ref.Document || hit.Object != "deals" || !strings.Contains(hit.Snippet, "walrus") {
			t.Errorf("a hit: %+v", hit)
		}
	}
	if f.wantHits("narwhal"); len(hits) != 3 {
		t.Errorf("found %d documents, want 3", len(hits))
	}
}

func TestADeclaredEncodingIsUsed(t *testing.T) {
	t.Parallel()
	f := setup(t)
	var entry document.Entry
	f.call(`organize {"action":"attach","target":%q,"file":{"filename":"a.txt","mime_type":"text/plain; charset=ISO-8859-1","data_base64":"R3L232U="}}`, f.deal).Into(&entry)
	f.extract(entry.Files[0].ID.String())
	if got := f.read(entry.ID.String()); got.Text != "Größe" {
		t.Errorf("got %+v", got)
	}
}

func TestTheLastFailedAttemptEndsTheWait(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.sql(`ALTER TABLE river_job ADD CHECK (kind <> 'extract' OR state IN ('available', 'discarded'))`) // no worker can take one
	doc, file := f.attach(f.deal, "", "a.txt", "A")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for _, want := range []document.Status{document.Pending, document.Failed} {
		err := f.server.Documents.Extract(ended, document.ExtractJob{Workspace: f.owner.Workspace.ID, File: f.idOf(file)}, want == document.Failed)
		if got := f.read(doc); err == nil || got.Status != want || got.Note == "" {
			t.Errorf("got %+v and %v, want %s", got, err, want)
		}
	}

	// A worker that crashes on its last attempt tells nobody, and River only discards its job.
	crashed, lost := f.attach(f.deal, "", "b.txt", "B")
	queued, _ := f.attach(f.deal, "", "c.txt", "C")
	f.sql(`UPDATE river_job SET state = 'discarded', finalized_at = now() WHERE args->>'file' = ?`, f.idOf(lost).String())
	f.check(f.server.Documents.Sweep(t.Context()))
	if got, other := f.read(crashed).Status, f.read(queued).Status; got != document.Failed || other != document.Pending {
		t.Errorf("after a sweep, the file whose job was discarded is %s, and one still queued is %s", got, other)
	}
}

func TestDocumentsRankAndPageWithRecords(t *testing.T) {
	t.Parallel()
	f := setup(t)
	inText, file := f.attach(f.deal, "", "notes.txt", "About the zeppelin")
	f.extract(file)
	company := f.create("companies", "Zeppelin Works Limited")
	inTitle, _ := f.attach(f.deal, "", "Zeppelin.txt", "A")

	for arguments, want := range map[string][]string{
		`"limit":1`:                         {inTitle, company, inText},
		`"kinds":["record"]`:                {company},
		`"kinds":["document"]`:              {inTitle, inText},
		`"objects":["companies"],"limit":1`: {company},
	} {
		var got []string
		for _, hit := range f.pages("search", `"query":"zeppelin",%s`, arguments).Hits {
			got = append(got, hit.ID.String())
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", arguments, got, want)
		}
	}
}

func TestLongTextsComeWholeOverSeveralPages(t *testing.T) {
	t.Parallel()
	f := setup(t)
	long := strings.Repeat("\"Größe\" 東京\n", 7000) + "omega"
	doc, first := f.attach(f.deal, "", "a.txt", long)
	_, second := f.attach(doc, "", "b.txt", "Short")
	f.extract(first)
	f.extract(second)
	f.wantHits("omega", doc, first)

	var got strings.Builder
	results := f.pages("read", `"refs":[%q,%q]`, doc, f.deal).Results
	for i, r := range results[:len(results)-1] {
		if got.WriteString(r.Text); (len(r.Truncated) > 0) != (i < len(results)-2) {
			t.Errorf("part %d has truncated %v", i, r.Truncated)
		}
	}
	if want := "\n\n=== a.txt ===\n\n" + long + "\n\n=== b.txt ===\n\nShort"; got.String() != want || results[len(results)-1].Ref != f.deal {
		t.Errorf("read %d of %d bytes, and then %s", got.Len(), len(want), results[len(results)-1].Ref)
	}

	var start page
	f.call(`read {"refs":[%q]}`, doc).Into(&start)
	f.call(`organize {"action":"detach","target":%q}`, first).OK()
	f.refuses(fault.StaleVersion, `read {"refs":[%q],"cursor":%q}`, doc, start.Next)
}

func TestATextOfCountlessWordsIsStillIndexed(t *testing.T) {
	t.Parallel()
	f := setup(t)
	var text strings.Builder
	for i := range 200_000 {
		fmt.Fprintf(&text, "w%x ", i)
	}
	doc, file := f.attach(f.deal, "", "a.txt", text.String())
	f.extract(file)
	f.wantHits("wffff", doc, file)
	var start page
	if f.call(`read {"refs":[%q]}`, doc).Into(&start); start.Results[0].Status != document.Partial {
		t.Errorf("a text that was cut is %s", start.Results[0].Status)
	}
}

func TestAFullDriveIsListedOverSeveralPages(t *testing.T) {
	t.Parallel()
	f := setup(t)
	var want []string
	for i := range 50 {
		name := fmt.Sprintf("%02d%s.txt", i, strings.Repeat("é", 240))
		f.attach(f.deal, "", name, "A")
		want = append(want, "/"+name)
	}
	f.call(`write {"action":"update","refs":[%q],"data":{"notes":%q}}`, f.deal, strings.Repeat("long ", 10_000)).OK()
	f.wantDrive(f.deal, want...)
}
