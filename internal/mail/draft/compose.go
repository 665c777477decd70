package draft

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/inbox"
	"github.com/postern-mcp/postern/internal/mail/letter"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/mail/rawmail"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/document"
)

// Content is what a caller gives for any new draft.
type Content struct {
	To, Cc, Bcc, Subject, Body string
	// From is a send-as address. Signature adds the one that Gmail keeps for it.
	From        string
	Signature   bool
	Attachments []document.Source

	Account, IdempotencyKey string
}

// Composition is a new draft that its caller addresses. At most one of its ids is set.
type Composition struct {
	Content

	// ThreadID is a thread to join, without quoting it.
	ThreadID string
	// ForwardID is a message to forward, with its files.
	ForwardID string
}

// outline is a new draft while it is put together.
type outline struct {
	Content

	box      *mailbox.Mailbox
	set      setting
	files    []rawmail.File
	aliases  mailbox.Identities
	sender   backend.SendAs
	threadID string
	// answers is set for a reply, and chain holds the message ids that lead to it.
	answers  bool
	chain    []string
	trailers []rawmail.Trailer
	notes    []string
}

// Compose makes a draft. Joining a thread, or forwarding, needs the read scope too.
func (s *Service) Compose(ctx context.Context, p access.Principal, c Composition) (Draft, error) {
	switch {
	case c.ThreadID != "" && c.ForwardID != "":
		return Draft{}, fault.New(fault.ValueInvalid, "A draft joins a thread or forwards a message, but not both.").Then("leave out one of the two ids")
	case c.ThreadID != "":
		return s.createFrom(ctx, p, c.Content, c, func(o *outline) error { return o.join(ctx, c.ThreadID) })
	case c.ForwardID != "":
		return s.createFrom(ctx, p, c.Content, c, func(o *outline) error { return o.forward(ctx, c.ForwardID) })
	}
	box, err := s.boxToSendFrom(ctx, p, c.Content)
	if err != nil {
		return Draft{}, err
	}
	o, err := s.newOutline(ctx, p, c.Content)
	if err != nil {
		return Draft{}, err
	}
	if err := o.enter(ctx, box); err != nil {
		return Draft{}, err
	}
	return s.create(ctx, p, o, c)
}

// boxToSendFrom lets a from address choose among the member's mailboxes.
func (s *Service) boxToSendFrom(ctx context.Context, p access.Principal, c Content) (*mailbox.Mailbox, error) {
	if c.Account == "" && c.From != "" {
		if box, err := s.mailboxes.Open(ctx, p, access.GmailWrite, c.From); err == nil {
			return box, nil
		}
	}
	return s.mailboxes.Open(ctx, p, access.GmailWrite, c.Account)
}

// createFrom makes a draft in the mailbox where base finds the mail that it builds on.
func (s *Service) createFrom(ctx context.Context, p access.Principal, c Content, request any, base func(*outline) error) (Draft, error) {
	if err := mayEdit(p); err != nil {
		return Draft{}, err
	}
	o, err := s.newOutline(ctx, p, c)
	if err != nil {
		return Draft{}, err
	}
	o, err = mailbox.Find(ctx, s.mailboxes, p, access.GmailWrite, c.Account, func(box *mailbox.Mailbox) (*outline, error) {
		here := *o
		if err := here.enter(ctx, box); err != nil {
			return nil, err
		}
		return &here, base(&here)
	})
	if err != nil {
		return Draft{}, err
	}
	return s.create(ctx, p, o, request)
}

func (s *Service) newOutline(ctx context.Context, p access.Principal, c Content) (o *outline, err error) {
	o = &outline{Content: c}
	if o.set, err = (Fields{To: &c.To, Cc: &c.Cc, Bcc: &c.Bcc, Subject: &c.Subject, Body: &c.Body}).parse(); err != nil {
		return nil, err
	}
	o.files, _, err = s.loadFiles(ctx, p, "attachments", c.Attachments, false)
	return o, err
}

func (o *outline) enter(ctx context.Context, box *mailbox.Mailbox) (err error) {
	if o.aliases, err = box.Identities(ctx); err != nil {
		return err
	}
	o.box, o.sender = box, o.aliases.Default()
	return nil
}

func (o *outline) isOwner(a letter.Address) bool { return o.aliases.Owns(a.Email) }

// chooseSender refuses an address that is no alias: Gmail would send from another without a word.
func (o *outline) chooseSender(ctx context.Context) error {
	given, err := rawmail.ParseAddresses("from", o.From)
	if err != nil || len(given) == 0 && !o.Signature {
		return err
	}
	// The member may have just added the alias, or changed the signature.
	aliases, err := o.box.FreshIdentities(ctx)
	if err != nil {
		return err
	}
	if len(given) == 0 {
		given = rawmail.Addresses{{Email: o.sender.Address}}
	}
	if alias, ok := aliases.Find(given[0].Email); ok && !alias.Pending && len(given) == 1 {
		o.sender = alias
		return nil
	}
	var usable []string
	for _, alias := range aliases {
		if !alias.Pending {
			usable = append(usable, alias.Address)
		}
	}
	return fault.New(fault.ValueInvalid, "from is not a verified send-as address of %s.", o.box.Address).
		Expecting("one of %s", strings.Join(usable, ", ")).On("from")
}

func (o *outline) forward(ctx context.Context, id string) error {
	if err := inbox.CheckID("message", id); err != nil {
		return err
	}
	message, err := o.box.GetMessage(ctx, id, backend.Raw)
	if err != nil {
		return err
	}
	original := rawmail.Parse(message.Raw)
	subject := letter.Line(original.Header("Subject"))
	if !letter.IsForward(subject) {
		subject = strings.TrimSpace("Fwd: " + subject)
	}
	o.set.subject = new(cmp.Or(*o.set.subject, subject))
	o.trailers, o.files = []rawmail.Trailer{rawmail.Forwarded(original)}, append(original.Files(), o.files...)
	o.threadID, o.chain = message.ThreadID, chainOf(original.Header("References"), original.Header("Message-ID"))
	return nil
}

func (o *outline) build() (*rawmail.Message, error) {
	m, trailers := rawmail.New(), o.trailers
	m.SetAddresses("From", rawmail.Addresses{{Name: letter.Line(o.sender.Name), Email: o.sender.Address}})
	m.SetAddresses("Reply-To", letter.Addresses(o.sender.ReplyTo))
	setting{recipients: o.set.recipients, subject: o.set.subject}.applyTo(m)
	m.SetParent(o.chain)

	switch signature := letter.Line(letter.ReadHTML(o.sender.Signature).Text); {
	case !o.Signature:
	case strings.TrimSpace(o.sender.Signature) == "":
		o.notes = append(o.notes, "Gmail has no signature for "+o.sender.Address+", so none was added.")
	case signature == "" || !strings.HasSuffix(letter.Line(o.Body), signature):
		trailers = slices.Insert(trailers, 0, rawmail.Signature(o.sender.Signature))
	}
	m.Compose(o.Body, trailers...)
	return m, attach(m, o.files...)
}
