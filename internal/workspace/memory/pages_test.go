package memory_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/memory"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestPeopleAddEditAndRemoveEntries(t *testing.T) {
	f := setup(t)
	a := f.owner.assistant
	page := f.owner.browser.Get(indexPath).Submit("Start topic", webtest.Fields{"topic": {"価格/Terms"}, "text": {"Net thirty"}}).
		Expect(http.StatusOK, "memory:topic:価格-terms", "Added by owner")
	f.same("a repeated entry", page.Submit("Add entry", webtest.Fields{"text": {"Net thirty"}}).Texts("li > .memory-text"), "Net thirty")
	f.same("by the topic's name", a.search(`"query":"terms"`), "memory:topic:価格-terms")

	page.Within("li", "Net thirty").Submit("Save", webtest.Fields{"text": {"Net sixty"}}).Expect(http.StatusOK, "Edited by owner")
	stale := page.Within("li", "Net thirty").Submit("Save", webtest.Fields{"text": {"Net ninety"}}).Expect(http.StatusConflict, "Net sixty", "Someone changed")
	page = stale.Submit("Save", nil)
	f.same("the page", a.page("memory:topic:価格 TERMS").texts(), "Net ninety")
	f.same("old words", a.search(`"query":"sixty"`))
	f.same("new words", a.search(`"query":"ninety"`), "memory:topic:価格-terms")

	page.Submit("Remove entry", nil).Expect(http.StatusOK, "and the topic with it")
	f.refused(a.read("memory:topic:価格-terms"), fault.NotFound)
	f.refused(a.read("memory:pricing"), fault.ReferenceInvalid)
	f.same("stored", f.stored())
}

func TestAMembersPageIsTheirsAlone(t *testing.T) {
	f := setup(t)
	viewer, deal := f.join("viewer"), f.create("deals", "Locks")
	page := viewer.browser.Get(indexPath+"/pages/me").Submit("Add entry", webtest.Fields{"text": {"Zebra mornings"}})
	f.same("their own search", viewer.assistant.search(`"query":"zebra"`), "memory:me")
	f.same("their own list", viewer.assistant.page("memory:*").Pages[0].texts(), "Zebra mornings")

	for _, other := range []assistant{f.owner.assistant, f.using(f.Key(f.Workspace("globex")).Token)} {
		f.lacks("another's assistant", other.everything(deal), "Zebra")
	}
	f.refused(f.owner.assistant.read("memory:user:"+viewer.Member.ID.String()), fault.ReferenceInvalid)
	entry := page.Find("details form").AttrOr("action", "")
	for _, path := range []string{entry, entry + "/remove", strings.Replace(entry, "/me/", "/workspace/", 1)} {
		f.lacks(path, f.owner.browser.Post(path, webtest.Fields{"text": {"x"}, "version": {"1"}}).Expect(http.StatusNotFound).Body, "Zebra")
	}

	f.check(memory.Sweep(t.Context(), f.DB))
	f.same("stored", f.stored(), "Zebra mornings")
	leaver := f.join("member")
	leaver.assistant.propose(proposal{Learning: "Never decided"})
	for _, p := range []person{viewer, leaver} {
		f.check(f.Accounts.Remove(t.Context(), f.owner.Principal, p.Member.ID))
	}
	f.check(memory.Sweep(t.Context(), f.DB))
	f.same("stored after they left", f.stored())
}

func TestEachPageAnswersToItsOwnRight(t *testing.T) {
	f := setup(t)
	deal := f.create("deals", "Harbour locks")
	pages := []memory.Page{workspacePage, {Kind: memory.Topic, Topic: "pricing"}, memory.RecordPage(deal.ID)}
	f.add(f.owner, pages[0], "Shared")
	f.add(f.owner, pages[1], "Shared")
	f.add(f.owner, pages[2], "Zebra terms")
	narrow := f.join(f.contactsOnly(access.ManageMemory))
	for who, tc := range map[string]struct {
		person
		statuses []int
	}{
		"member": {f.join("member"), []int{403, 403, 200}},
		"viewer": {f.join("viewer"), []int{403, 403, 403}},
		"narrow": {narrow, []int{200, 200, 404}},
	} {
		for i, page := range pages {
			path := indexPath + "/pages/" + page.Name()
			offered := tc.browser.Get(path).Find("textarea").Length() > 0
			if got := tc.browser.Post(path, webtest.Fields{"text": {"By " + who}}).Status; got != tc.statuses[i] || offered != (got == http.StatusOK) {
				t.Errorf("%s adds to %s: status %d, want %d; offered a form: %v", who, page.Name(), got, tc.statuses[i], offered)
			}
		}
	}

	f.same("the owner's list", f.owner.assistant.pages(), "memory:workspace", "memory:topic:pricing", "memory:"+deal.String())
	f.lacks("the narrow member's index", narrow.browser.Get(indexPath).Expect(http.StatusOK, "pricing").Body, "Harbour", deal.ID.String())
	for _, a := range []assistant{narrow.assistant, f.using(f.NarrowedKey(f.owner.User, f.contactsOnly()).Token)} {
		f.same("the list", a.pages(), "memory:workspace", "memory:topic:pricing")
		f.lacks("a role without deals", a.everything(deal), "Zebra", "Harbour", "deals")
		if hidden, missing := a.read("memory:"+deal.String()), a.read("memory:record:"+uuid.NewString()); hidden.Refusal() != missing.Refusal() {
			t.Errorf("a hidden record gives %s, and a missing one %s", hidden.Body, missing.Body)
		}
	}
}

func TestARecordsMemoryFollowsTheRecord(t *testing.T) {
	f := setup(t)
	ctx, a := t.Context(), f.owner.assistant
	kept, twin := f.create("contacts", "Ada"), f.create("contacts", "Ada L")
	f.add(f.owner, memory.RecordPage(twin.ID), "Zebra fan")
	a.propose(proposal{Learning: "Likes tea", Record: twin.String()})

	a.Call("delete", fmt.Sprintf(`{"ref":%q}`, twin)).OK()
	f.lacks("with the record in the trash", a.everything(twin)+f.owner.review().Body, "Zebra", "Likes tea")
	a.Call("write", fmt.Sprintf(`{"action":"restore","refs":[%q]}`, twin)).OK()
	f.same("restored", a.search(`"query":"zebra"`), "memory:"+twin.String())

	found, err := f.Records.Get(ctx, f.owner.Principal, twin.ID)
	f.check(err)
	batch, err := f.Records.Merge(ctx, f.owner.Principal, record.Merge{Into: kept.ID, From: twin.ID, IntoVersion: 1, FromVersion: found.Version})
	f.check(err)
	f.same("merged", a.search(`"query":"zebra"`), "memory:"+kept.String())
	f.same("the proposal's record", f.owner.review().Texts(".proposal .memory-link"), "Ada")

	f.add(f.owner, memory.RecordPage(kept.ID), "Added since")
	undo := record.Undo{Scope: record.Scope{Batch: batch}}
	preview, err := f.Records.PreviewUndo(ctx, f.owner.Principal, undo)
	f.check(err)
	_, err = f.Records.Undo(ctx, f.owner.Principal, undo, preview.Seal)
	f.check(err)
	f.same("the kept record", a.page("memory:"+kept.String()).texts(), "Added since")
	f.same("its twin", a.page("memory:"+twin.String()).texts(), "Zebra fan")
	f.same("the proposal's record", f.owner.review().Texts(".proposal .memory-link"), "Ada L")

	a.Call("delete", fmt.Sprintf(`{"ref":%q}`, twin)).OK()
	f.exec(`UPDATE records SET trashed_at = now() - interval '31 days' WHERE trashed_at IS NOT NULL`)
	f.check(f.Records.PurgeTrash(ctx))
	f.same("stored", f.stored(), "Added since")
}

func TestARemovedObjectHidesItsRecordsMemory(t *testing.T) {
	f := setup(t)
	deal, a := f.create("deals", "Locks"), f.owner.assistant
	f.add(f.owner, memory.RecordPage(deal.ID), "Zebra terms")
	a.propose(proposal{Learning: "Closes soon", Record: deal.String()})

	f.check(f.Records.RemoveObject(t.Context(), f.owner.Principal, "deals"))
	f.lacks("with the object removed", a.everything(deal)+f.owner.review().Body, "Zebra", "Locks", "Closes soon")
	f.check(f.Records.RestoreObject(t.Context(), f.owner.Principal, "deals"))
	f.same("restored", a.search(`"query":"zebra"`), "memory:"+deal.String())
	f.same("the queue", f.owner.queue(), "Closes soon")
}

// readAll follows the cursor, and checks that every answer stays within what clients show.
func (f fixture) readAll(args readArgs) (parts []shownPage) {
	f.t.Helper()
	for {
		var result readResult
		response := f.owner.assistant.Call("read", args)
		if response.Into(&result); len(response.OK()) > 30_000 {
			f.t.Errorf("an answer to %v has %d bytes", args.Refs, len(response.OK()))
		}
		if parts, args.Cursor = append(parts, result.Results...), result.NextCursor; args.Cursor == "" {
			return parts
		}
	}
}

func TestLongPagesComeWholeInParts(t *testing.T) {
	f := setup(t)
	deal := f.create("deals", "Locks")
	f.owner.assistant.Call("write", fmt.Sprintf(`{"action":"update","refs":[%q],"data":{"notes":%q}}`, deal, strings.Repeat("note ", 10_000))).OK()
	var texts []string
	for i := range 20 {
		texts = append(texts, fmt.Sprint(i, strings.Repeat("語", memory.MaxText-2)))
	}
	for _, page := range []memory.Page{workspacePage, ownPage, memory.RecordPage(deal.ID)} {
		f.add(f.owner, page, texts...)
	}
	slices.Reverse(texts)

	var got []string
	for _, part := range f.readAll(readArgs{Refs: []string{"memory:workspace", "memory:me"}}) {
		got = append(got, part.texts()...)
	}
	f.same("both pages", got, slices.Concat(texts, texts)...)

	listed := f.readAll(readArgs{Refs: []string{"memory:*"}})[0].Pages[0]
	included := *f.readAll(readArgs{Refs: []string{deal.String()}, Include: []string{"memory"}})[0].Memory
	for _, excerpt := range []shownPage{listed, included} {
		if excerpt.Total != len(texts) || excerpt.Next != "read "+excerpt.Ref || excerpt.texts()[0] != texts[0] {
			t.Errorf("%s has %d of %d entries, and next is %q", excerpt.Ref, len(excerpt.Entries), excerpt.Total, excerpt.Next)
		}
	}
	if f.owner.assistant.page(deal.String()).Memory != nil {
		t.Error("memory came unasked")
	}

	var first readResult
	f.owner.assistant.read("memory:me").Into(&first)
	f.add(f.owner, ownPage, "Newer")
	f.refused(f.owner.assistant.Call("read", readArgs{Refs: []string{"memory:me"}, Cursor: first.NextCursor}), fault.StaleVersion)
}

func TestManyPagesAreListedAndSearchedOnceEach(t *testing.T) {
	f := setup(t)
	want := []string{"memory:workspace"}
	for i := range memory.MaxEntries {
		f.add(f.owner, workspacePage, fmt.Sprint("Zebra ", i))
	}
	f.owner.browser.Get(indexPath+"/pages/workspace").Submit("Add entry", webtest.Fields{"text": {"One more"}}).
		Expect(http.StatusRequestEntityTooLarge, "is full", "One more")
	for i := range 105 {
		page := memory.Page{Kind: memory.Topic, Topic: fmt.Sprintf("t%03d", i)}
		f.add(f.owner, page, "Zebra")
		want = append(want, page.Ref().String())
	}

	var got []string
	for _, part := range f.readAll(readArgs{Refs: []string{"memory:*"}}) {
		for _, page := range part.Pages {
			got = append(got, page.Ref)
		}
	}
	f.same("the list", got, want...)
	f.owner.browser.Get(indexPath).Follow("Next").Follow("Next").Expect(http.StatusOK, "t104", "101 to 105")

	deal := f.create("deals", "Zebra")
	f.add(f.owner, memory.RecordPage(deal.ID), "Zebra")
	f.same("one object's memory", f.owner.assistant.search(`"query":"zebra","kinds":["memory"],"objects":["deals"]`), "memory:"+deal.String())
	want = append(want, deal.String(), "memory:"+deal.String())
	f.same("the hits", slices.Sorted(slices.Values(f.owner.assistant.search(`"query":"zebra"`))), slices.Sorted(slices.Values(want))...)
}

func TestInstructionsMentionOnlyWhatTheClientCanDo(t *testing.T) {
	f := setup(t)
	for _, scope := range []access.Scope{access.WorkspaceRead, access.WorkspaceWrite} {
		body := f.using(f.Key(f.owner.User, scope).Token).Request("server/discover", nil).Body
		if strings.Contains(body, "memory:*") != (scope == access.WorkspaceRead) || strings.Contains(body, "propose_memory") != (scope == access.WorkspaceWrite) {
			t.Errorf("with %s: %s", scope, body)
		}
	}
}
