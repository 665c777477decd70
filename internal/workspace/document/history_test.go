package document_test

import (
	"testing"

	"github.com/postern-mcp/postern/internal/workspace/record"
)

func (f fixture) undo(scope record.Scope) record.Reversal {
	f.t.Helper()
	preview, err := f.server.Records.PreviewUndo(f.t.Context(), f.owner.Principal, record.Undo{Scope: scope})
	f.check(err)
	if preview.Possible() {
		_, err = f.server.Records.Undo(f.t.Context(), f.owner.Principal, record.Undo{Scope: scope}, preview.Seal)
		f.check(err)
	}
	return preview
}

func TestADriveFollowsAMergeAndItsUndoing(t *testing.T) {
	t.Parallel()
	f := setup(t)
	twin := f.create("deals", "Pilot again")
	f.attach(f.deal, "/Legal", "a.txt", "A")
	doc, file := f.attach(twin, "/legal/Old", "walrus.txt", "B")
	batch, err := f.server.Records.Merge(t.Context(), f.owner.Principal, record.Merge{Into: f.idOf(f.deal), From: f.idOf(twin), IntoVersion: 1, FromVersion: 1})
	f.check(err)
	f.wantDrive(f.deal, "/Legal/", "/Legal/Old/", "/Legal/a.txt", "/Legal/Old/walrus.txt")
	f.wantHits("walrus", doc, file)

	f.attach(f.deal, "", "since.txt", "C")
	f.undo(record.Scope{Batch: batch})
	f.wantDrive(f.deal, "/Legal/", "/since.txt", "/Legal/a.txt")
	f.wantDrive(twin, "/legal/", "/legal/Old/", "/legal/Old/walrus.txt")
	f.wantHits("walrus", doc, file)
}

func TestWhatACredentialDidToDrivesIsUndone(t *testing.T) {
	t.Parallel()
	f := setup(t)
	terms, termsFile := f.attach(f.deal, "/Legal", "terms.txt", "A")
	offer, _ := f.attach(f.deal, "/Sales", "offer.txt", "B")
	before := f.drive(f.deal)

	key := f.server.Key(f.owner)
	assistant := f.as(key.Token)
	assistant.attach(f.deal, "/Junk/More", "junk.txt", "C")
	assistant.attach(offer, "", "extra.txt", "D")
	assistant.call(`organize {"action":"rename","target":%q,"name":"Wrong"}`, offer).OK()
	assistant.call(`organize {"action":"move","target":%q,"folderPath":"/Junk"}`, offer).OK()
	assistant.call(`organize {"action":"detach","target":%q,"folderPath":"/Sales"}`, f.deal).OK()
	assistant.call(`organize {"action":"rename","target":%q,"folderPath":"/Legal","name":"Illegal"}`, f.deal).OK()
	assistant.call(`delete {"ref":%q}`, termsFile).OK()
	assistant.call(`delete {"ref":%q}`, terms).OK()

	// A colleague builds on two things of the assistant's, which therefore stay.
	lead := assistant.create("deals", "Lead")
	f.attach(lead, "", "colleague.txt", "E")
	other := f.create("deals", "Other")
	shared, _ := assistant.attach(other, "/Shared", "shared.txt", "F")
	f.attach(shared, "", "colleague.txt", "G")

	scope := record.Scope{Credential: key.ID, Since: key.CreatedAt}
	f.undo(scope)
	f.wantDrive(f.deal, append(before, "[junk.txt]", "[extra.txt]")...)
	f.wantDrive(lead, "/colleague.txt")
	f.wantDrive(other, "/Shared/", "/Shared/shared.txt")
	if files := f.read(terms).Files; len(files) != 1 {
		t.Errorf("the restored document holds %v", files)
	}
	if again := f.undo(scope); again.DeedCount > 0 {
		t.Errorf("a second undo finds %+v", again.Deeds)
	}
}
