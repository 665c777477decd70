package pdf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/base/pdfengine"
	"github.com/postern-mcp/postern/internal/base/pdfengine/acroform"
	"github.com/postern-mcp/postern/internal/suite/profile"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/event"
)

// Consent is what a signer agrees to.
const Consent = "I have read this document, and I agree that typing my name is my electronic signature on it."

// The inputs that a refusal can blame.
const (
	FieldName    = "name"
	FieldConsent = "consent"
)

// FieldInput names the input for one of a Review's Fields.
func FieldInput(index int) string { return fmt.Sprint("field", index) }

// Signing is a person's act of signing.
type Signing struct {
	// Shown is the Review's.
	Shown    string
	Name     string
	Consents bool
	// HandsOver does HandOver at once.
	HandsOver bool
	// Values are those of the signer's fields, by FieldInput.
	Values map[string][]string
	// Email, Address and Browser are of the signed-in session.
	Email, Address, Browser string
}

func (s *Service) awaited(ctx context.Context, p access.Principal, id uuid.UUID, shown string) (*session, error) {
	found, err := s.asShown(ctx, p, id, shown)
	if err == nil && found.status != Awaiting {
		err = errMoved
	}
	return found, err
}

// Decline unlocks a document. The assistant is told the reason, which may be empty.
func (s *Service) Decline(ctx context.Context, p access.Principal, id uuid.UUID, shown, reason string) error {
	found, err := s.awaited(ctx, p, id, shown)
	if err != nil {
		return err
	}
	found.status, found.Request.Declined, found.Request.Reason = Open, true, cursor.Shorten(strings.TrimSpace(reason), 1000)
	return s.save(ctx, p, found, "pdf.decline")
}

// Sign stamps and seals the file that p was shown. p must be a signed-in browser: no credential can sign.
func (s *Service) Sign(ctx context.Context, p access.Principal, id uuid.UUID, act Signing) (err error) {
	found, err := s.awaited(ctx, p, id, act.Shown)
	if err != nil {
		return err
	}
	values, err := found.check(&act)
	if err != nil {
		return err
	}
	now, err := s.localTime(ctx, p)
	if err != nil {
		return err
	}
	if !s.seal.ValidAt(now) {
		return fault.New(fault.Conflict, "This server's seal certificate has expired, so nothing can be signed until its operator renews it.")
	}
	file, err := s.content(ctx, found, found.appendix)
	if err != nil {
		return err
	}
	if digest(file) != found.Request.SHA256 {
		return errors.New("a stored PDF is not the one that was shown")
	}
	edit := found.Request.edit(values, acroform.Stamp{
		Name: act.Name, Time: now, Room: s.seal.Room(),
		Reason: fmt.Sprintf("Signed by %s, signed in to Postern as %s. SHA-256 of the document shown: %s", act.Name, act.Email, found.Request.SHA256),
	})
	done, _, err := s.engine.Edit(found.turn(ctx), file, edit, pdfengine.View{})
	if err != nil {
		return refusalFor(err)
	}
	if len(done.Problems) > 0 {
		i := slices.Min(slices.Collect(maps.Keys(done.Problems)))
		refusal := fault.New(fault.ValueInvalid, "This cannot go on the page: %s.", done.Problems[i])
		if i == len(edit.Changes) {
			return refusal.On(FieldName)
		}
		return refusal.On(FieldInput(i))
	}
	if err := s.seal.Close(file, done.Update, done.Gap); err != nil {
		return err
	}
	found.Request.HandedOver = act.HandsOver
	return s.record(ctx, p, found, done.Update, Evidence{
		Name: act.Name, Email: act.Email, Consent: Consent, Address: act.Address, Browser: cursor.Shorten(strings.ToValidUTF8(act.Browser, ""), 300),
		SignedAt: now, ShownSHA256: found.Request.SHA256, SignedSHA256: digest(file, done.Update),
		SealSubject: s.seal.Subject(), SealFingerprint: s.seal.Fingerprint(), SelfSigned: s.seal.SelfSigned(),
	})
}

// check cleans the signer's name, and returns the values of their fields.
func (s *session) check(act *Signing) (values [][]string, err error) {
	for i, name := range s.Request.Fields {
		value := act.Values[FieldInput(i)]
		switch text := strings.Join(value, ""); {
		case len(text) > maxValueSize:
			return nil, fault.New(fault.TooLarge, "This is too long.").On(FieldInput(i))
		case strings.TrimSpace(text) == "" && slices.ContainsFunc(s.Outline.Fields, func(f acroform.Field) bool { return f.Name == name && f.Required }):
			return nil, fault.New(fault.ValueInvalid, "The form requires this.").On(FieldInput(i))
		}
		values = append(values, value)
	}
	if act.Name, err = label.Clean(FieldName, act.Name); err != nil {
		return nil, err
	}
	if !act.Consents {
		return nil, fault.New(fault.ValueInvalid, "Tick this to sign.").On(FieldConsent)
	}
	return values, nil
}

// localTime is in the signer's zone, since the date beside a signature is the one on their calendar.
func (s *Service) localTime(ctx context.Context, p access.Principal) (time.Time, error) {
	var signer profile.Profile
	err := s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) (err error) {
		signer, err = profile.Of(tx, p.Member.ID)
		return err
	})
	return db.Now().In(cmp.Or(signer.Zone, time.UTC)), err
}

func (s *Service) record(ctx context.Context, p access.Principal, signed *session, sealed []byte, e Evidence) error {
	// What a person has signed is theirs, and outlasts the mail or file that it came from.
	signed.status, signed.mailbox, signed.file = Signed, nil, nil
	for i, f := range signed.Outline.Fields {
		if f.Kind == acroform.Signature && f.Name == signed.Request.Stamp.Field {
			signed.Outline.Fields[i].Value = []string{acroform.Ticked}
		}
		if slices.Contains(signed.Request.Fields, f.Name) {
			signed.Outline.Fields[i].Value, signed.Outline.Fields[i].Private = nil, true
		}
	}
	return s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		asker, err := credential.PrincipalOf(tx, signed.credential)
		if fault.CodeOf(err) == fault.Unauthenticated || err == nil && !asker.Opens(access.PDFWrite) {
			return fault.New(fault.AccessDenied, "The key or app that asked may no longer work with PDFs, so its request no longer holds.")
		} else if err != nil {
			return err
		}
		if err := signed.write(tx); err != nil {
			return err
		}
		err = event.EmitWith(tx, func(batch *pgx.Batch) {
			batch.Queue(`INSERT INTO pdf_signatures VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)`,
				signed.workspace, signed.id, p.Member.ID, e.Name, e.Email, e.Consent, e.Address, e.Browser, e.SignedAt,
				e.ShownSHA256, e.SignedSHA256, e.SealSubject, e.SealFingerprint, e.SelfSigned, sealed)
		}, event.New(p, event.PDFSigned, event.Change{Ref: signed.ref()}).For(signed.member))
		if err != nil {
			return err
		}
		details := slices.Concat(audit.Is("SHA-256 as shown", e.ShownSHA256), audit.Is("SHA-256 as signed", e.SignedSHA256))
		if signed.Request.HandedOver {
			details = append(details, audit.Is("The assistant may deliver it", "yes")...)
		}
		return audit.Append(tx, p, audit.Change{Action: "pdf.sign", Targets: []string{signed.ref()}, Details: details})
	})
}
