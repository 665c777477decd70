package draft

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/mail"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/inbox"
	"github.com/postern-mcp/postern/internal/mail/letter"
	"github.com/postern-mcp/postern/internal/mail/rawmail"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

const (
	maxReferences = 20
	// maxQuoted keeps a long thread from growing past the size at which Gmail clips a mail.
	maxQuoted = 30_000

	leftThread = "Gmail threads by subject. This one differs from the thread's, so the draft starts a new thread."
)

var (
	replyPrefixes = regexp.MustCompile(`(?i)^((re|aw|sv|antw|回复|回覆)(\[\d+\])? ?[:：] *)+`)
	messageIDs    = regexp.MustCompile(`<[!-;=?-~]{1,500}>`)

	threadHeaders = []string{"From", "To", "Cc", "Subject", "Message-ID", "References"}
)

// Reply is a new draft that takes from a thread whatever its Content leaves empty.
type Reply struct {
	Content

	ThreadID string
	// All copies everyone else who got the message.
	All bool
}

// Reply makes a draft that answers and quotes the last message of a thread that its recipients got.
func (s *Service) Reply(ctx context.Context, p access.Principal, r Reply) (Draft, error) {
	return s.createFrom(ctx, p, r.Content, r, func(o *outline) error {
		messages, err := o.follow(ctx, r.ThreadID, backend.Full)
		if err != nil {
			return err
		}
		o.address(messages, r.All)
		shared := o.untilLastShared(messages)
		if len(shared) == 0 {
			o.answer(messages)
			o.notes = append(o.notes, "Nothing is quoted, because the recipients got different messages of this thread.")
			return nil
		}
		parent := shared[len(shared)-1]
		if o.answer(shared); len(shared) < len(messages) {
			o.notes = append(o.notes, "It quotes message "+parent.ID+", because not every recipient got the later ones.")
		}
		return o.quote(ctx, parent)
	})
}

func (o *outline) join(ctx context.Context, threadID string) error {
	messages, err := o.follow(ctx, threadID, backend.Metadata, threadHeaders...)
	if err == nil {
		o.answer(messages)
	}
	return err
}

// follow returns the real messages of a thread, of which there is at least one.
func (o *outline) follow(ctx context.Context, threadID string, format backend.Format, headers ...string) ([]backend.Message, error) {
	if err := inbox.CheckID("thread", threadID); err != nil {
		return nil, err
	}
	thread, err := o.box.GetThread(ctx, threadID, format, headers...)
	if err != nil {
		return nil, err
	}
	messages := without(thread.Messages, backend.LabelDraft)
	if len(messages) == 0 {
		return nil, fault.New(fault.ValueInvalid, "The thread holds only a draft, so there is nothing to answer.").Then("gmail_list_drafts, and then gmail_update_draft")
	}
	if len(messages) < len(thread.Messages) {
		o.notes = append(o.notes, "The thread already had a draft, which stays. See gmail_list_drafts.")
	}
	if kept := without(messages, backend.LabelTrash, backend.LabelSpam); len(kept) > 0 {
		messages = kept
	}
	if last := messages[len(messages)-1]; o.wrote(last) {
		o.notes = append(o.notes, fmt.Sprintf("The member wrote last in this thread: message %s was sent at %s. Check that another is wanted.",
			last.ID, last.Received.UTC().Format(time.RFC3339)))
	}
	return messages, nil
}

// answer places o after the last of messages.
func (o *outline) answer(messages []backend.Message) {
	parent := messages[len(messages)-1]
	earlier := parent.Payload.Headers.Get("References")
	if earlier == "" {
		for _, m := range messages[:len(messages)-1] {
			earlier += m.Payload.Headers.Get("Message-ID")
		}
	}
	o.threadID, o.answers, o.chain = parent.ThreadID, true, chainOf(earlier, parent.Payload.Headers.Get("Message-ID"))

	topic := replyPrefixes.ReplaceAllString(letter.Header(parent.Payload.Headers, "Subject"), "")
	if given := *o.set.subject; given == "" || strings.EqualFold(replyPrefixes.ReplaceAllString(given, ""), topic) {
		o.set.subject = new(strings.TrimSpace("Re: " + topic))
	}
	for _, a := range addressesIn(parent, "From", "To", "Cc") {
		if alias, ok := o.aliases.Find(a.Email); ok && !alias.Pending {
			o.sender = alias
			break
		}
	}
}

// untilLastShared ends messages at the newest that every recipient of o got, newcomers apart.
// A thread also holds forwards and asides, which a quotation must not take to those who were left out.
func (o *outline) untilLastShared(messages []backend.Message) []backend.Message {
	parties, everyone := make([]map[string]bool, len(messages)), map[string]bool{}
	for i, m := range messages {
		parties[i] = map[string]bool{}
		for _, a := range addressesIn(m, "From", "Reply-To", "To", "Cc", "Bcc") {
			parties[i][strings.ToLower(a.Email)] = true
		}
		maps.Copy(everyone, parties[i])
	}
	for i, got := range slices.Backward(parties) {
		leftOut := func(a letter.Address) bool {
			email := strings.ToLower(a.Email)
			return everyone[email] && !got[email] && !o.isOwner(a)
		}
		if !slices.ContainsFunc(o.recipients(), leftOut) {
			return messages[:i+1]
		}
	}
	return nil
}

func (o *outline) recipients() []letter.Address {
	return slices.Concat(o.set.recipients["To"], o.set.recipients["Cc"], o.set.recipients["Bcc"])
}

func without(messages []backend.Message, labels ...string) []backend.Message {
	return slices.DeleteFunc(slices.Clone(messages), func(m backend.Message) bool { return slices.ContainsFunc(labels, m.Has) })
}

// chainOf keeps the first id and the latest, as RFC 5537 does when References grows long.
func chainOf(references, parent string) []string {
	chain := slices.Compact(messageIDs.FindAllString(references+parent, -1))
	if len(chain) > maxReferences {
		chain = slices.Delete(chain, 1, len(chain)-maxReferences+1)
	}
	return chain
}

func addressesIn(m backend.Message, fields ...string) (list []letter.Address) {
	for _, name := range fields {
		list = append(list, letter.Addresses(m.Payload.Headers.Get(name))...)
	}
	return list
}

func (o *outline) wrote(m backend.Message) bool {
	return m.Has(backend.LabelSent) || slices.ContainsFunc(addressesIn(m, "From"), o.isOwner)
}

// address answers the newest message that the owner did not write, or else writes again to the last one's recipients.
func (o *outline) address(messages []backend.Message, all bool) {
	answered, fields := messages[len(messages)-1], []string{"To", "Cc"}
	for _, m := range slices.Backward(messages) {
		if !o.wrote(m) {
			answered, fields = m, []string{"Reply-To", "From"}
			break
		}
	}
	for _, name := range fields {
		if len(o.set.recipients["To"]) == 0 {
			o.add("To", addressesIn(answered, name))
		}
	}
	if all {
		o.add("Cc", addressesIn(answered, "To", "Cc"))
	}
	if len(o.set.recipients["To"]) == 0 {
		o.notes = append(o.notes, "The thread names nobody else to answer. Set to with gmail_update_draft.")
	}
}

// add puts in a field those of candidates who can be written to, and are not the owner or recipients already.
func (o *outline) add(field string, candidates []letter.Address) {
	var unreachable []string
	for _, candidate := range candidates {
		parsed, err := rawmail.ParseAddresses(field, candidate.String())
		if err != nil || len(parsed) != 1 {
			unreachable = append(unreachable, candidate.Email)
			continue
		}
		if a := parsed[0]; !o.isOwner(a) && !slices.ContainsFunc(o.recipients(), func(b letter.Address) bool { return b.Is(a.Email) }) {
			o.set.recipients[field] = append(o.set.recipients[field], a)
		}
	}
	if len(unreachable) > 0 {
		o.notes = append(o.notes, fmt.Sprintf("%.200q was left out, as mail cannot be sent there.", strings.Join(unreachable, ", ")))
	}
}

// quote takes only the text that a person would see, so a reply carries no hidden text or tracker back out.
func (o *outline) quote(ctx context.Context, m backend.Message) error {
	if err := inbox.FetchText(ctx, o.box, &m); err != nil {
		return err
	}
	written, err := mail.ParseDate(m.Payload.Headers.Get("Date"))
	if err != nil {
		written = m.Received.UTC()
	}
	author := cmp.Or(letter.Names(m.Payload.Headers.Get("From")), "someone")
	// The time is on its writer's clock, which may be neither the owner's nor a reader's.
	attribution := fmt.Sprintf("On %s, %s wrote:", strings.TrimSuffix(written.Format("Mon, 2 Jan 2006 at 15:04 UTC-07:00"), "+00:00"), author)
	o.trailers = []rawmail.Trailer{rawmail.Quotation(attribution, cursor.Shorten(letter.Read(m.Payload).Text, maxQuoted))}
	return nil
}
