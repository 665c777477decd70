package mailbox_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
)

func outgoing(size int) backend.Outgoing {
	return backend.Outgoing{Raw: []byte("To: ben@example.org\r\nSubject: Lease\r\n\r\n" + strings.Repeat("0123456789abcdef\r\n", size/18+1))}
}

func TestEveryCallWorksAndIsChargedWhatGmailCharges(t *testing.T) {
	t.Parallel()
	w := setup(t)
	ctx, box := t.Context(), w.open(w.Gmail)
	before := get(box.Profile(ctx))(t)
	mail := w.mara.Deliver(gmailsim.Mail{From: "ben@example.org", Subject: "Quote", Text: "it's here", HTML: "<p>it's here</p>",
		Files: []gmailsim.File{{Name: "quote.pdf", Type: "application/pdf", Data: []byte("%PDF-quote")}}})
	w.mara.AddAlias(gmailsim.Alias{Address: "sales@example.com", Default: true})

	identities := get(box.Identities(ctx))(t)
	same(t, "identities", fmt.Sprint(identities.Owns("MARA@example.com"), identities.Owns("ben@example.org"), identities.Default().Address), "true falsesales@example.com")
	get(box.Identities(ctx))(t)
	same(t, "look-ups of them", w.mara.Usage().Methods["sendAs.list"], 1)

	same(t, "listed", get(box.ListMessages(ctx, backend.Query{LabelIDs: []string{backend.LabelInbox}, Search: "from:ben", Limit: 5}))(t).Items[0].ID, mail.ID)
	brief := get(box.GetMessage(ctx, mail.ID, backend.Metadata, "Subject"))(t)
	same(t, "metadata", brief.Payload.Headers.Get("subject")+"|"+brief.Payload.Headers.Get("From")+"|"+brief.Snippet, "Quote||it's here")
	same(t, "raw", string(get(box.GetMessage(ctx, mail.ID, backend.Raw))(t).Raw), string(mail.Raw))
	parts := get(box.GetThread(ctx, mail.ThreadID, backend.Full))(t).Messages[0].Payload.Parts
	same(t, "a nested part", strings.TrimSpace(string(parts[0].Parts[0].Data)), "it's here")
	same(t, "the file", string(get(box.GetAttachment(ctx, mail.ID, parts[1].AttachmentID))(t)), "%PDF-quote")

	label := get(box.CreateLabel(ctx, "Later"))(t)
	_, err := box.CreateLabel(ctx, "Later")
	same(t, "a second label of that name", errors.Is(err, backend.ErrExists), true)
	check(t, box.ModifyThread(ctx, mail.ThreadID, []string{label.ID}, nil))
	same(t, "labelled", get(box.GetMessage(ctx, mail.ID, backend.Minimal))(t).Has(label.ID), true)
	same(t, "labels", len(get(box.ListLabels(ctx))(t)) > 5, true)
	history := get(box.ListHistory(ctx, backend.HistoryQuery{After: before.HistoryID}))(t)
	same(t, "history", history.Changes[0].Added[0].ID+history.Changes[1].LabelsAdded[0].LabelIDs[0], mail.ID+label.ID)
	same(t, "the thread's history id", get(box.ListThreads(ctx, backend.Query{}))(t).Items[0].HistoryID, history.HistoryID)

	draft, large := get(box.CreateDraft(ctx, outgoing(10)))(t), outgoing(4<<20)
	get(box.UpdateDraft(ctx, draft.ID, large))(t)
	same(t, "drafts", get(box.ListDrafts(ctx, backend.Query{}))(t).Items[0].ID, draft.ID)
	same(t, "an upload", bytes.HasSuffix(get(box.GetDraft(ctx, draft.ID, backend.Raw))(t).Message.Raw, large.Raw[100:]), true)
	sent := get(box.SendDraft(ctx, draft.ID, outgoing(50)))(t)
	same(t, "sent", w.mara.Sent()[0].ID+string(w.mara.Sent()[0].Submitted), sent.ID+string(outgoing(50).Raw))
	check(t, box.DeleteDraft(ctx, get(box.CreateDraft(ctx, outgoing(10)))(t).ID))
	same(t, "the watch ends later", get(box.Watch(ctx, gmailsim.Topic))(t).ExpiresAt.After(w.Now()), true)
	check(t, box.StopWatch(ctx))

	same(t, "units left", get(box.Affords(ctx, 1))(t), 6000-300-w.mara.Usage().Units)
}

func TestFailuresGetACodeAndNoneOfGooglesWords(t *testing.T) {
	t.Parallel()
	w := setup(t)
	id := w.deliver(1)[0]
	for _, tc := range []struct {
		failure *gmailsim.Error
		code    fault.Code
		calls   int
	}{
		{gmailsim.NotFound, fault.NotFound, 1},
		{gmailsim.RateLimited, mailbox.QuotaExceeded, 4},
		{gmailsim.TooManyConcurrent, mailbox.QuotaExceeded, 4},
		{gmailsim.QuotaExceeded, mailbox.QuotaExceeded, 4},
		{gmailsim.DailyLimit, mailbox.Blocked, 1},
		{gmailsim.DomainPolicy, mailbox.Blocked, 1},
		{gmailsim.BackendError, mailbox.Unavailable, 4},
	} {
		w.mara.ResetUsage()
		w.mara.Inject(gmailsim.Fault{Error: tc.failure, Times: gmailsim.Always})
		_, err := w.open(w.Gmail).GetMessage(t.Context(), id, backend.Minimal)
		w.mara.ClearFaults()
		refusal, _ := fault.As(err)
		if refusal == nil || refusal.Code != tc.code || refusal.Next == "" || w.mara.Usage().Calls != tc.calls {
			t.Fatalf("%v: got %+v after %d calls, want %s after %d", tc.failure, refusal, w.mara.Usage().Calls, tc.code, tc.calls)
		}
		if text := refusal.Message + refusal.Next; strings.Contains(text, "project") || strings.Contains(text, "googleapis") {
			t.Errorf("%v: %q has Google's words", tc.failure, text)
		}
	}
	for _, id := range []string{"", "..", "nope", "a/b", "ffffffffffffffff"} {
		_, err := w.open(w.Gmail).GetThread(t.Context(), id, backend.Minimal)
		same(t, "thread "+id, fault.CodeOf(err), fault.NotFound)
	}
}

func TestAReadSurvivesAPassingFaultAndAnExpiredToken(t *testing.T) {
	t.Parallel()
	w := setup(t)
	ids := w.deliver(20)
	w.mara.Inject(gmailsim.Fault{Method: "messages.get", ID: ids[3], Error: gmailsim.Unavailable, Times: 2})
	same(t, "fetched", fetchAll(t, w.open(w.Gmail), ids), 20)
	same(t, "calls", w.mara.Usage().Methods["messages.get"], 22)

	// Had the calls not shared one refresh, a second would meet this fault.
	w.mara.ExpireAccessTokens()
	w.mara.Inject(gmailsim.Fault{Method: "token", Skip: 1, Error: gmailsim.BackendError, Times: gmailsim.Always})
	same(t, "fetched with a new token", fetchAll(t, w.open(w.Gmail), ids), 20)
}

func TestNoLayerRepeatsASendOrANewDraft(t *testing.T) {
	t.Parallel()
	w := setup(t)
	ctx, box := t.Context(), w.open(w.Gmail)
	for _, tc := range []struct {
		fault gmailsim.Fault
		size  int
		want  error
	}{
		{gmailsim.Fault{Drop: gmailsim.DropReply}, 10, backend.ErrOutcomeUnknown},
		{gmailsim.Fault{Drop: gmailsim.DropReply}, 4 << 20, backend.ErrOutcomeUnknown},
		{gmailsim.Fault{Drop: gmailsim.DropRequest}, 10, backend.ErrOutcomeUnknown},
		{gmailsim.Fault{Error: gmailsim.Unavailable}, 10, backend.ErrOutcomeUnknown},
		{gmailsim.Fault{Error: gmailsim.Unavailable}, 4 << 20, backend.ErrOutcomeUnknown},
		{gmailsim.Fault{Error: gmailsim.SendingLimit}, 10, backend.ErrRateLimited},
		{gmailsim.Fault{Error: gmailsim.Unauthorized}, 10, backend.ErrUnavailable},
	} {
		draft := w.mara.SaveDraft(gmailsim.Mail{To: "ben@example.org", Text: "Hello"})
		for method, call := range map[string]func() error{
			"drafts.create": func() error { _, err := box.CreateDraft(ctx, outgoing(tc.size)); return err },
			"drafts.send":   func() error { _, err := box.SendDraft(ctx, draft.DraftID, outgoing(tc.size)); return err },
		} {
			get(box.Profile(ctx))(t) // net/http replays only on a connection that it has used before
			w.mara.ResetUsage()
			w.mara.Inject(tc.fault)
			if err := call(); !errors.Is(err, tc.want) || w.mara.Usage().Methods[method] != 1 {
				t.Errorf("%s of %d bytes under %+v: %v after %d calls, want %v after one", method, tc.size, tc.fault, err, w.mara.Usage().Methods[method], tc.want)
			}
		}
	}
}
