package memory_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/workspace/memory"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestAProposalReachesNoClientUntilAPersonAcceptsIt(t *testing.T) {
	f := setup(t)
	deal, colleague := f.create("deals", "Harbour locks"), f.join("member")
	_, token := f.Connect(f.owner.User, credential.Client{ID: "registered", Name: "Chatty", RedirectURI: "https://chat.example/back"},
		credential.Grant{Scopes: access.WorkspaceTools.Scopes(), Level: access.LevelWrite})
	proposer := f.using(token)
	id := proposer.propose(proposal{Learning: "Zebra terms apply <b>here</b>.", Evidence: "A quagga wrote it.", Record: deal.String()})

	for _, client := range []assistant{proposer, f.owner.assistant, colleague.assistant} {
		f.lacks("a client", client.everything(deal)+client.read("memory:"+id).Body, "Zebra", "quagga")
	}
	p, err := f.Credentials.Authenticate(t.Context(), token)
	f.check(err)
	_, listing := f.Memory.Proposals(t.Context(), p, 10, 0)
	for _, err := range []error{listing, f.Memory.Accept(t.Context(), p, uuid.MustParse(id), ownPage, "x"), f.Memory.Add(t.Context(), p, ownPage, "x")} {
		if fault.CodeOf(err) != fault.AccessDenied {
			t.Errorf("a credential that acts as a reviewer gets %v", err)
		}
	}

	page := f.owner.browser.Get("/w/acme").Follow("Memory 1 to review").
		Expect(http.StatusOK, "Zebra terms apply <b>here</b>.", "A quagga wrote it.", "owner through Chatty (chat.example)", "About Harbour locks")
	page.Submit("Accept", webtest.Fields{"text": {"Zebra terms end in May."}}).Expect(http.StatusOK, "Accepted", "Nothing to review").Follow("Memory")
	page.Submit("Accept", nil).Expect(http.StatusNotFound, "no longer waiting")

	f.same("the record's page", colleague.assistant.page("memory:"+deal.String()).texts(), "Zebra terms end in May.")
	f.same("search", colleague.assistant.search(`"query":"zeb"`), "memory:"+deal.String())
	f.same("stored", f.stored(), "Zebra terms end in May.")
	colleague.browser.Get("/w/acme/objects/deals/records/"+deal.ID.String()).Expect(http.StatusOK, "Zebra terms end in May.")
	activity := f.owner.browser.Get("/w/acme/activity").Expect(http.StatusOK, "Proposed something to remember", "Accepted a proposal into memory")
	f.lacks("the activity", activity.Body, "Zebra", "quagga")
}

func TestAProposalGoesOntoTheChosenPageOrIsErased(t *testing.T) {
	f := setup(t)
	contact := f.create("contacts", "Ada")
	for want, fields := range map[string]webtest.Fields{
		"memory:me":                  nil,
		"memory:workspace":           {"page": {"workspace"}},
		"memory:topic:c#-and-cafe":   {"page": {"topic"}, "topic": {" C# and Café! "}},
		"memory:" + contact.String(): {"page": {"record"}, "record": {f.URL + "/w/acme/objects/contacts/records/" + contact.ID.String()}},
	} {
		f.owner.assistant.propose(proposal{Learning: "For " + want})
		f.owner.review().Submit("Accept", fields).Expect(http.StatusOK, "Accepted")
		f.same(want, f.owner.assistant.page(want).texts(), "For "+want)
	}
	f.owner.browser.Get(indexPath).Follow("C# and Café!").Expect(http.StatusOK, "Proposed by an assistant, accepted by owner")
	accepted := f.stored()

	f.owner.assistant.propose(proposal{Learning: "First"})
	for field, fields := range map[string]webtest.Fields{
		"topic":  {"page": {"topic"}, "topic": {"?"}, "text": {"Kept"}},
		"record": {"page": {"record"}, "record": {"Ada"}, "text": {"Kept"}},
		"text":   {"text": {strings.Repeat("Kept", memory.MaxText)}},
	} {
		if page := f.owner.review().Submit("Accept", fields); page.FieldError(field) == "" || !strings.HasPrefix(page.Text("details[open] textarea"), "Kept") {
			t.Errorf("a bad %s gives: %.400s", field, page.Text("main"))
		}
	}
	f.owner.assistant.propose(proposal{Learning: "Second"})
	f.owner.assistant.propose(proposal{Learning: "Third"})
	page := f.owner.review().Submit("Reject", nil)
	f.owner.assistant.propose(proposal{Learning: "Unseen"})
	page = page.Submit("Reject them", nil)
	f.same("the queue", page.Texts(".learning"), "Unseen")
	page.Submit("Reject", nil)
	f.same("stored", f.stored(), accepted...)
}

func TestAProposalIsItsMembersUntilTheyPassItOn(t *testing.T) {
	f := setup(t)
	member, other, narrow := f.join("member"), f.join("member"), f.join(f.contactsOnly(access.ManageMemory))
	id := member.assistant.propose(proposal{Learning: "Close in May", Evidence: "From my mailbox", Record: f.create("deals", "Locks").String()})

	f.lacks("the owner's review", f.owner.review().Body, "Close in May", "my mailbox", "to review</span>")
	f.owner.browser.Post(reviewPath+"/"+id+"/accept", webtest.Fields{"page": {"workspace"}, "text": {"x"}}).Expect(http.StatusNotFound)
	f.owner.browser.Post(reviewPath+"/"+id+"/accept", webtest.Fields{"page": {"managers"}, "text": {"x"}}).Expect(http.StatusNotFound)
	f.owner.browser.Post(reviewPath+"/reject", webtest.Fields{"proposal": {id}}).Expect(http.StatusNotFound)
	member.browser.Post(reviewPath+"/"+id+"/accept", webtest.Fields{"page": {"workspace"}, "text": {"x"}}).Expect(http.StatusForbidden)

	member.review().Submit("Accept", webtest.Fields{"page": {"managers"}, "text": {"Close in June"}}).Expect(http.StatusOK, "Passed it", "Nothing to review")
	f.lacks("what was passed on", f.owner.review().Expect(http.StatusOK, "Close in June", "kept the evidence private").Body, "Close in May", "my mailbox")
	f.same("another member's queue", other.queue())
	f.same("the queue of a manager who cannot read deals", narrow.queue())

	member.assistant.propose(proposal{Learning: "Open late", Evidence: "On the door"})
	member.review().Submit("Accept", webtest.Fields{"page": {"managers"}, "evidence": {"shown"}})
	page := narrow.review().Expect(http.StatusOK, "On the door", "another member")
	page.Submit("Accept", nil).Expect(http.StatusUnprocessableEntity, "Choose a page")
	page.Submit("Accept", webtest.Fields{"page": {"workspace"}})
	f.same("the workspace's page", other.assistant.page("memory:workspace").texts(), "Open late")
}

func TestAServicesProposalGoesToManagersWhoCanReadAllThatItCould(t *testing.T) {
	f := setup(t)
	allButDeals := access.Rights{
		Objects: map[string][]access.Action{"contacts": {access.Read}, "companies": {access.Read}}, Permissions: []access.Permission{access.ManageMemory},
	}
	narrow, member := f.join(f.Role(f.owner.User, allButDeals)), f.join("member")
	for _, role := range []string{"member", f.contactsOnly()} {
		service, err := f.Accounts.AddServiceMember(t.Context(), f.owner.Principal, "Bot "+role, role)
		f.check(err)
		key, err := f.Credentials.CreateKey(t.Context(), f.owner.Principal, credential.NewKey{Name: "Bot", Member: service.ID, Scopes: access.WorkspaceTools.Scopes()})
		f.check(err)
		f.using(key.Token).propose(proposal{Learning: fmt.Sprint("Knows deals: ", role == "member")})
	}
	expect := func() {
		f.same("the owner's queue", f.owner.queue(), "Knows deals: true", "Knows deals: false")
		f.same("a narrow manager's", narrow.queue(), "Knows deals: false")
		f.same("a member's", member.queue())
	}
	expect()
	f.check(f.Records.RemoveObject(t.Context(), f.owner.Principal, "deals"))
	expect()
}

func TestProposalsAreBoundedAndRepeatsAreOne(t *testing.T) {
	f := setup(t)
	a := f.owner.assistant
	keyed := proposal{Learning: "Once", Key: "k"}
	first := a.propose(keyed)
	f.same("repeats", []string{a.propose(keyed), a.propose(proposal{Learning: " Once\u200b "})}, first, first)
	f.refused(a.try(proposal{Learning: "Other", Key: "k"}), fault.ValueInvalid)
	f.owner.review().Submit("Reject", nil)
	f.same("a retry after the decision", []string{a.propose(keyed)}, first)
	f.same("the queue", f.owner.queue())

	flood := func(a assistant) {
		var calls sync.WaitGroup
		for worker := range 3 {
			calls.Go(func() {
				for i := range 10 {
					a.try(proposal{Learning: fmt.Sprint("Fact ", worker, i)})
				}
			})
		}
		calls.Wait()
	}
	waiting := a.propose(proposal{Learning: "Before the flood"})
	flood(a)
	f.same("a repeat in a full queue", []string{a.propose(proposal{Learning: "Before the flood"})}, waiting)
	f.owner.review().Expect(http.StatusOK, "To review (25)")
	f.refused(a.try(proposal{Learning: "One more"}), fault.Throttled)
	for range 4 {
		flood(f.using(f.Key(f.owner.User).Token))
	}
	f.owner.review().Follow("Next").Expect(http.StatusOK, "To review (100)", "26 to 50")
	f.join("member").assistant.propose(proposal{Learning: "Another member has room"})

	f.exec(`UPDATE memory_proposals SET expires_at = now() WHERE member_id = ?`, f.owner.Member.ID)
	a.propose(proposal{Learning: "Room again"})
	f.same("the queue", f.owner.queue(), "Room again")
	f.check(memory.Sweep(t.Context(), f.DB))
	f.same("stored", f.stored(), "Another member has room", "Room again")
}

func TestABadProposalChangesNothing(t *testing.T) {
	f := setup(t)
	deal := f.create("deals", "Locks")
	narrow := f.using(f.NarrowedKey(f.owner.User, f.contactsOnly()).Token)
	f.refused(narrow.try(proposal{Learning: " \n\u200b"}), fault.ValueInvalid)
	f.refused(narrow.try(proposal{Learning: "x", Record: deal.ID.String()}), fault.ReferenceInvalid)
	f.refused(narrow.try(proposal{Learning: "x", Record: "memory:workspace"}), fault.WrongKind)
	hidden, missing := narrow.try(proposal{Learning: "x", Record: deal.String()}), narrow.try(proposal{Learning: "x", Record: "record:" + uuid.NewString()})
	if f.refused(hidden, fault.NotFound); hidden.Refusal() != missing.Refusal() {
		t.Errorf("a hidden record gives %s, and a missing one %s", hidden.Body, missing.Body)
	}
	for _, long := range []proposal{{Learning: strings.Repeat("é", memory.MaxText+1)}, {Learning: "x", Evidence: strings.Repeat("é", memory.MaxEvidence+1)}} {
		if body := narrow.try(long).Body; !strings.Contains(body, "-32602") {
			t.Errorf("past the limit: %.200s", body)
		}
	}
	f.same("stored", f.stored())

	longest := proposal{Learning: strings.Repeat("é", memory.MaxText), Evidence: strings.Repeat("é", memory.MaxEvidence), Record: deal.String()}
	f.using(f.Key(f.owner.User, access.WorkspaceWrite).Token).propose(longest)
	f.same("stored", f.stored(), longest.Learning)
}

func TestAReviewerSeesAllThatAModelWouldRead(t *testing.T) {
	f := setup(t)
	const persian, family = "می\u200cخواهم", "👨\u200d👩\u200d👧"
	f.owner.assistant.propose(proposal{
		Learning: "Be brief.\U000e0053\U000e0065\U000e0101\u202e\x00\u2062\r\n\r\n \n\n\n" + persian + " " + family + strings.Repeat("\u200c\u200d", 50),
	})
	f.owner.review().Submit("Accept", nil)
	f.same("the entry", f.owner.assistant.page("memory:me").texts(), "Be brief.\n\n"+persian+" "+family+"\u200c\u200d")
}
