package document_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/postern-mcp/postern/internal/base/blob"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

func TestFoldersAndDocumentsAreArranged(t *testing.T) {
	t.Parallel()
	f := setup(t)
	organize := func(action, target, rest string) {
		t.Helper()
		f.call(`organize {"action":%q,"target":%q,%s}`, action, target, rest).OK()
	}
	offer, _ := f.attach(f.deal, " Légal / 2026/", "offer.txt", "An offer")
	f.attach(f.deal, "/LE\u0301GAL", `C:\Users\me\terms.txt`, "Terms")
	organize("create_folder", f.deal, `"name":"Légal notes"`)
	organize("create_folder", f.deal, `"folderPath":"/légal"`)
	f.wantDrive(f.deal, "/Légal/", "/Légal/2026/", "/Légal notes/", "/Légal/terms.txt", "/Légal/2026/offer.txt")

	organize("rename", f.deal, `"folderPath":"/légal","name":"100%"`)
	organize("move", f.deal, `"folderPath":"/100%/2026","to":"/Old"`)
	organize("rename", offer, `"name":"First offer"`)
	organize("detach", f.deal, `"folderPath":"/Légal notes"`)
	f.wantDrive(f.deal, "/100%/", "/Old/", "/Old/2026/", "/100%/terms.txt", "/Old/2026/First offer")
	f.wantHits("first", offer)

	organize("move", offer, `"folderPath":"/"`)
	f.wantDrive(f.deal, "/100%/", "/Old/", "/Old/2026/", "/First offer", "/100%/terms.txt")
	if strangers := f.sql(`SELECT count(*) FROM drive_changes WHERE member_id IS DISTINCT FROM ? OR credential_id IS NULL`, f.owner.Member.ID); strangers != "0" {
		t.Errorf("%s changes do not say who made them", strangers)
	}
}

func TestInitStructureMakesThePresetFoldersOnce(t *testing.T) {
	t.Parallel()
	f := setup(t)
	for name, folders := range map[string][]string{"cases": {"Evidence/Photos", "Letters"}, "bare": nil} {
		f.check(f.server.Records.CreateObject(t.Context(), f.owner.Principal, record.Object{
			Name: name, Folders: folders, Attributes: []*record.Attribute{{Name: "name", Type: record.Text, Required: true}},
		}))
	}
	target := f.create("cases", "Flood")
	f.attach(target, "/letters", "a.txt", "A")
	for range 2 {
		f.call(`organize {"action":"init_structure","target":%q}`, target).OK()
		f.wantDrive(target, "/Evidence/", "/Evidence/Photos/", "/letters/", "/letters/a.txt")
	}
	f.refuses(fault.ValueInvalid, `organize {"action":"init_structure","target":%q}`, f.create("bare", "Plain"))
}

func TestBadInputGetsItsCodeAndChangesNothing(t *testing.T) {
	t.Parallel()
	f := setup(t)
	doc, file := f.attach(f.deal, "/A/B", "a.txt", "A")
	f.call(`organize {"action":"create_folder","target":%q,"folderPath":"/C/1/2/3/4/5/6/7/8/9"}`, f.deal).OK()
	before, drive := f.stored(), f.drive(f.deal)

	names := strings.NewReplacer("DEAL", f.deal, "DOC", doc, "FILE", file, "BARE", f.idOf(doc).String(),
		"HUGE", base64.StdEncoding.EncodeToString(make([]byte, blob.MaxSize+1)), "LATE", strings.Repeat("AAAA", 1<<19)+"!!!!")
	for arguments, code := range map[string]fault.Code{
		`"attach","target":"DEAL","folderPath":"/New","file":{"filename":"a.bin","data_base64":"HUGE"}`: fault.TooLarge,
		`"attach","target":"DEAL","folderPath":"/New","file":{"filename":"a.bin","data_base64":"LATE"}`: fault.ValueInvalid,
		`"attach","target":"DEAL","file":{"filename":"a.bin","data_base64":"!!!!"}`:                     fault.ValueInvalid,
		`"attach","target":"DEAL","file":{"filename":"a.bin","data_base64":"AAAAA"}`:                    fault.ValueInvalid,
		`"attach","target":"DEAL","file":{"filename":"a.pdf","text":"Not a PDF"}`:                       fault.ValueInvalid,
		`"attach","target":"DEAL","file":{"filename":"a.docx","text":"Not an archive"}`:                 fault.ValueInvalid,
		`"attach","target":"DEAL","file":{"filename":"a.txt","text":"A","data_base64":"QQ=="}`:          fault.ValueInvalid,
		`"attach","target":"DEAL","file":{"filename":"..","text":"A"}`:                                  fault.ValueInvalid,
		`"attach","target":"DEAL","folderPath":"/A/../..","file":{"filename":"a.txt","text":"A"}`:       fault.ValueInvalid,
		`"attach","target":"DEAL"`:                                        fault.ValueInvalid,
		`"attach","target":"DEAL","file":{"file":"DOC"}`:                  fault.WrongKind,
		`"attach","target":"FILE","file":{"filename":"a.txt","text":"A"}`: fault.WrongKind,
		`"attach","target":"schema:deals"`:                                fault.WrongKind,
		`"move","target":"DEAL","folderPath":"/A","to":"/A"`:              fault.ValueInvalid,
		`"move","target":"DEAL","folderPath":"/A","to":"a/b/New"`:         fault.ValueInvalid,
		`"move","target":"DEAL","folderPath":"/C","to":"/New"`:            fault.TooLarge,
		`"move","target":"DEAL","folderPath":"/Z","to":"/"`:               fault.NotFound,
		`"move","target":"DOC"`:                                           fault.ValueInvalid,
		`"move","target":"DOC","to":"DEAL"`:                               fault.ValueInvalid,
		`"move","target":"FILE","folderPath":"/"`:                         fault.WrongKind,
		`"rename","target":"DEAL","folderPath":"/A","name":"c"`:           fault.Duplicate,
		`"rename","target":"DEAL","folderPath":"/A","name":"x/y"`:         fault.ValueInvalid,
		`"rename","target":"DOC","name":" "`:                              fault.ValueInvalid,
		`"rename","target":"record:BARE","name":"X"`:                      fault.WrongKind,
		`"rename","target":"BARE","name":"X"`:                             fault.ReferenceInvalid,
		`"detach","target":"DEAL","folderPath":"/A/B"`:                    fault.Conflict,
		`"detach","target":"DOC"`:                                         fault.ValueInvalid,
		`"create_folder","target":"DEAL","folderPath":"/a\u0000b"`:        fault.ValueInvalid,
		`"create_folder","target":"DOC","name":"X"`:                       fault.WrongKind,
	} {
		if refusal := f.refuses(code, `organize {"action":%s}`, names.Replace(arguments)); refusal.Next+refusal.Expected == "" {
			t.Errorf("%s has no next step: %+v", arguments, refusal)
		}
	}
	if f.wantDrive(f.deal, drive...); f.stored() != before {
		t.Errorf("the rows went from %s to %s", before, f.stored())
	}
}

func TestEveryFormOfAFileGivesTheSameBytes(t *testing.T) {
	t.Parallel()
	f := setup(t)
	const content = "Ready???>>>?!"
	_, original := f.attach(f.deal, "", "a.txt", content)
	encoded := base64.StdEncoding.EncodeToString([]byte(content))
	for _, form := range []string{
		`"text":"` + content + `"`,
		`"file":"` + original + `"`,
		`"data_base64":"` + base64.RawURLEncoding.EncodeToString([]byte(content)) + `"`,
		`"data_base64":"` + encoded[:8] + `\r\n` + encoded[8:] + `\n"`,
		`"data_base64":"data:text/plain;base64,` + encoded + `","text":"","file":null`,
	} {
		var entry document.Entry
		f.call(`organize {"action":"attach","target":%q,"file":{"filename":"b.txt",%s}}`, f.deal, form).Into(&entry)
		if got := f.download(f.read(entry.Files[0].ID.String()).URL).Body; got != content {
			t.Errorf("%s gives %q", form, got)
		}
	}
}

func TestARepeatedAttachStoresOneFile(t *testing.T) {
	t.Parallel()
	f := setup(t)
	const call = `organize {"action":"attach","target":%q,"folderPath":"/A","file":{"filename":"a.txt","text":%q},"idempotency_key":"one"}`
	results := make([]string, 4)
	var all sync.WaitGroup
	for i := range results {
		all.Go(func() { results[i], _ = f.call(call, f.deal, "A").Text() })
	}
	all.Wait()
	if again := f.call(call, f.deal, "A").OK(); strings.Repeat(again, len(results)) != strings.Join(results, "") {
		t.Errorf("the results differ: %q", results)
	}
	f.refuses(fault.ValueInvalid, call, f.deal, "B")
	if f.wantDrive(f.deal, "/A/", "/A/a.txt"); f.sql(`SELECT count(*) FROM blobs`) != "1" {
		t.Errorf("the repeats left bytes behind: %s", f.stored())
	}
}

func TestADocumentHoldsALimitedNumberOfFiles(t *testing.T) {
	t.Parallel()
	f := setup(t)
	doc, _ := f.attach(f.deal, "", "0.txt", "A")
	var all sync.WaitGroup
	for i := range document.MaxFiles + 2 {
		all.Go(func() {
			f.call(`organize {"action":"attach","target":%q,"file":{"filename":"%d.txt","text":"A"}}`, doc, i)
		})
	}
	all.Wait()
	if files, blobs := len(f.read(doc).Files), f.sql(`SELECT count(*) FROM blobs`); files != document.MaxFiles || blobs != fmt.Sprint(files) {
		t.Errorf("it holds %d files, in %s blobs", files, blobs)
	}
}

func TestDrivesAnswerToTheirObject(t *testing.T) {
	t.Parallel()
	f := setup(t)
	doc, file := f.attach(f.deal, "/Secret", "walrus.txt", "The walrus clause")
	f.extract(file)
	contact := f.create("contacts", "Ada")
	visible, visibleFile := f.attach(contact, "", "walrus.txt", "A walrus")
	before := f.stored()

	outsider := f.narrowedTo("contacts", access.Actions()...)
	outsider.wantHits("walrus", visible, visibleFile)
	for _, call := range []string{
		`read {"refs":["%s"],"include":["drive"]}`, `delete {"ref":"%s"}`, `write {"action":"restore","refs":["%s"]}`,
		`organize {"action":"rename","target":"%s","name":"X"}`, `organize {"action":"detach","target":"%s"}`,
		`organize {"action":"attach","target":"%s","file":{"filename":"a.txt","text":"A"}}`,
		`organize {"action":"attach","target":"` + contact + `","file":{"file":"%s"}}`,
		`organize {"action":"detach","target":"` + contact + `","file":{"file":"%s"}}`,
	} {
		for _, kind := range []string{"record:", "document:", "file:", "user:"} {
			const nobody = "00000000-0000-7000-8000-000000000000"
			want, _ := outsider.call(call, kind+nobody).Text()
			for _, hidden := range []string{f.deal, doc, file} {
				id := f.idOf(hidden).String()
				if got, _ := outsider.call(call, kind+id).Text(); strings.ReplaceAll(got, id, nobody) != want {
					t.Errorf("%s with %s of %s:\n%s\nwant %s", call, kind, hidden, got, want)
				}
			}
		}
	}

	editor := f.narrowedTo("deals", access.Read, access.Update)
	reader := f.as(f.server.NarrowedKey(f.owner, f.server.Role(f.owner, access.Rights{Objects: map[string][]access.Action{
		"deals": {access.Read}, "contacts": access.Actions(),
	}})).Token)
	for action, call := range map[string]string{"update": `organize {"action":"detach","target":%q}`, "delete": `delete {"ref":%q}`} {
		if got, want := reader.call(call, file).Refusal().Message, fmt.Sprintf(`Access denied: not authorized to %s "deals"`, action); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if f.stored() != before {
		t.Errorf("refusals took the rows from %s to %s", before, f.stored())
	}
	if got := editor.refuses(fault.WrongKind, `read {"refs":["record:%s"]}`, f.idOf(doc)); got.Next != "read "+doc {
		t.Errorf("the next step is %q", got.Next)
	}
	f.refuses(fault.WrongKind, `read {"refs":["document:%s"]}`, f.idOf(file))
	f.refuses(fault.WrongKind, `read {"refs":["file:%s"]}`, f.idOf(f.deal))
	f.refuses(fault.WrongKind, `delete {"ref":"record:%s"}`, f.idOf(doc))

	blind := f.as(f.server.Key(f.owner, access.WorkspaceWrite).Token)
	blind.refuses(fault.NotFound, `organize {"action":"attach","target":%q,"file":{"file":%q}}`, contact, file)
	shown := blind.call(`organize {"action":"attach","target":%q,"file":{"filename":"a.txt","text":"A"}}`, doc).OK() +
		blind.call(`organize {"action":"detach","target":%q}`, file).OK()
	if strings.Contains(shown, "walrus") || strings.Contains(shown, "Secret") {
		t.Errorf("a key that may not read was shown %s", shown)
	}
}
