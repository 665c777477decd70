package pdf

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/pdfengine"
	"github.com/postern-mcp/postern/internal/base/pdfengine/acroform"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// requestLifetime is how long a request for a signature locks its document.
const requestLifetime = 24 * time.Hour

// Placement is a field, or else a point. Its tags are a tool's schema.
type Placement struct {
	Field string   `json:"field_name,omitzero"`
	Page  int      `json:"page,omitzero"`
	X     *float64 `json:"x,omitzero"`
	Y     *float64 `json:"y,omitzero"`
}

// Asking is a request for a signature. Its tags are a tool's schema.
type Asking struct {
	DocID        string     `json:"doc_id"`
	Placement    Placement  `json:"placement"`
	DateAt       *Placement `json:"date_at,omitzero"`
	DateFormat   string     `json:"date_format,omitzero" enum:"yyyy-mm-dd,mm/dd/yyyy,dd/mm/yyyy,dd.mm.yyyy"`
	SignerFields []string   `json:"signer_fields,omitzero" max:"50"`
}

var dateLayout = strings.NewReplacer("yyyy", "2006", "mm", "01", "dd", "02")

// request is an Asking that has been checked. It is stored as JSON.
type request struct {
	Stamp      acroform.Place
	Spot       acroform.Spot
	Date       *acroform.Place
	DateLayout string
	Fields     []string
	// SHA256 is of the file that is to be signed.
	SHA256 string
	// Declined says that it was, and Reason why, in the member's words.
	Declined bool
	Reason   string
	// HandedOver says that the signer lets the credential have the file, with what they put in Fields.
	HandedOver bool
}

// Requested is the answer to a request.
type Requested struct {
	Handle
	Signature

	Filename string   `json:"filename"`
	Note     string   `json:"note"`
	Warnings []string `json:"warnings,omitempty"`
}

// Signature is a request as it stands.
type Signature struct {
	URL       string    `json:"signing_url"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	Declined  bool      `json:"declined,omitzero"`
	// Withheld says that it is signed, and that the member has not let the credential have the file.
	Withheld bool       `json:"withheld,omitzero"`
	Stamp    StampPlace `json:"stamp"`
}

// StampPlace is where a stamp goes, and the size of that page.
type StampPlace struct {
	PageSize

	Rect []float64 `json:"rect"`
}

func (s *Service) signature(p access.Principal, of *session) Signature {
	at := of.Request.Spot
	state := Signature{URL: s.linkTo(p.Workspace, of.id), Declined: of.Request.Declined, Stamp: StampPlace{sizeOf(at.Page, of.Outline.Pages[at.Page-1]), rounded(at.Rect)}}
	state.Withheld = of.withheld()
	if of.status == Awaiting {
		state.ExpiresAt = of.lapsesAt.UTC().Truncate(time.Second)
	}
	return state
}

// withheld reports whether the file is its signer's alone. Whoever can move it can read its bytes, and so their fields.
func (s *session) withheld() bool {
	return s.status == Signed && len(s.Request.Fields) > 0 && !s.Request.HandedOver
}

// lastRequest says how the request of an open session ended.
func (s *session) lastRequest() string {
	switch r := s.Request; {
	case r == nil:
		return ""
	case !r.Declined:
		return "The request for a signature lapsed."
	case r.Reason == "":
		return "The member declined to sign."
	default:
		return fmt.Sprintf("The member declined to sign, and said: %q", r.Reason)
	}
}

// RequestSignature locks a document for its member to sign. A repeat reports how that stands, and asks again only once it has said that they declined.
func (s *Service) RequestSignature(ctx context.Context, p access.Principal, ask Asking) (Requested, error) {
	return inTurn(ctx, s, p, ask.DocID, func(found *session) (_ Requested, err error) {
		switch {
		case found.status != Open:
			return s.requested(p, found), nil
		case found.Request != nil && found.Request.Declined:
			result := s.requested(p, found)
			found.Request = nil
			return result, s.db.Tenant(ctx, found.workspace, found.write)
		}
		if found.Request, err = s.prepare(ctx, found, ask); err != nil {
			return Requested{}, err
		}
		found.status, found.lapsesAt, found.spare = Awaiting, new(db.Now().Add(requestLifetime)), false
		return s.requested(p, found), s.save(ctx, p, found, "pdf.request_signature")
	})
}

func (s *Service) requested(p access.Principal, of *session) Requested {
	r := Requested{Handle: of.handle(), Signature: s.signature(p, of), Filename: of.filename}
	switch of.status {
	case Open:
		r.Note = of.lastRequest() + " The document can be edited. Calling again asks anew."
		return r
	case Awaiting:
		r.Note = "Give the member signing_url. Only they can sign, there. Call again to learn the outcome. That does not change the request."
	case Signed:
		r.Note = "The member has signed. Deliver it with pdf_export."
		if of.withheld() {
			r.Note = "The member has signed, and kept the file back since it holds their signer_fields. At signing_url they can download it, or let you deliver it."
		}
	}
	if s.seal.SelfSigned() {
		r.Warnings = []string{"This server's seal is self-signed. It shows any later change, but viewers will say that its issuer is unknown."}
	}
	return r
}

// given reports whether there is a placement, since some clients send every optional argument as zeros.
func (at *Placement) given() bool {
	return at != nil && (at.Field != "" || at.Page != 0 || at.X != nil && *at.X != 0 || at.Y != nil && *at.Y != 0)
}

func (s *session) place(at Placement) (acroform.Place, error) {
	if at.Field != "" {
		f, err := s.field(at.Field)
		return acroform.Place{Field: f.Name}, err
	}
	if at.Page == 0 || at.X == nil || at.Y == nil {
		return acroform.Place{}, errors.New("it needs field_name, or else page, x and y")
	}
	return acroform.Place{Page: at.Page, X: *at.X, Y: *at.Y}, nil
}

func errArgument(name string, problem any) error {
	return fault.New(fault.ValueInvalid, "No signature was requested. %s: %v.", name, problem)
}

func (s *session) resolve(ask Asking) (r *request, err error) {
	r = &request{DateLayout: dateLayout.Replace(cmp.Or(ask.DateFormat, "yyyy-mm-dd"))}
	if r.Stamp, err = s.place(ask.Placement); err != nil {
		return nil, errArgument("placement", err)
	}
	taken := []string{r.Stamp.Field}
	if ask.DateAt.given() {
		date, err := s.place(*ask.DateAt)
		if f, _ := s.field(date.Field); err == nil && date.Field != "" && (f.Kind != acroform.Text || date.Field == r.Stamp.Field) {
			err = errors.New("it must be a text field of its own")
		}
		if err != nil {
			return nil, errArgument("date_at", err)
		}
		r.Date, taken = &date, append(taken, date.Field)
	}
	for i, name := range ask.SignerFields {
		f, err := s.field(name)
		if err == nil && slices.Contains(slices.Concat(taken, r.Fields), f.Name) {
			err = errors.New("the request names that field twice")
		}
		if err != nil {
			return nil, errArgument(fmt.Sprintf("signer_fields[%d]", i), err)
		}
		r.Fields = append(r.Fields, f.Name)
	}
	return r, nil
}

// edit returns what signing does. Its changes are the signer's fields, and then the date.
func (r *request) edit(values [][]string, stamp acroform.Stamp) pdfengine.Edit {
	stamp.Place, stamp.Private = r.Stamp, r.Fields
	edit := pdfengine.Edit{Stamp: &stamp}
	for i, name := range r.Fields {
		edit.Changes = append(edit.Changes, acroform.Change{Place: acroform.Place{Field: name}, Value: values[i], Size: acroform.Shrink})
	}
	if r.Date != nil {
		date := acroform.Change{Place: *r.Date, Value: []string{stamp.Time.Format(r.DateLayout)}}
		if date.Field != "" {
			date.Size = acroform.Shrink
		}
		edit.Changes = append(edit.Changes, date)
	}
	return edit
}

// prepare rehearses the signing, so that it is the assistant who hears what is wrong with a request, and not the person.
func (s *Service) prepare(ctx context.Context, of *session, ask Asking) (*request, error) {
	r, err := of.resolve(ask)
	if err != nil {
		return nil, err
	}
	file, err := s.content(ctx, of, of.appendix)
	if err != nil {
		return nil, err
	}
	if len(of.appendix) == 0 {
		// A form with no edit is settled now, so that signing redraws nothing that the person has seen.
		settled, _, err := s.engine.Edit(of.turn(ctx), file, pdfengine.Edit{}, pdfengine.View{})
		if err != nil {
			return nil, refusalFor(err)
		}
		of.appendix, file = settled.Update, append(file, settled.Update...)
	}
	edit := r.edit(make([][]string, len(r.Fields)), acroform.Stamp{Name: "Firstname Lastname", Time: time.Now(), Room: 1})
	done, _, err := s.engine.Edit(of.turn(ctx), file, edit, pdfengine.View{})
	if err != nil {
		return nil, refusalFor(err)
	}
	if len(done.Problems) > 0 {
		switch i := slices.Max(slices.Collect(maps.Keys(done.Problems))); {
		case i == len(edit.Changes):
			return nil, errArgument("placement", done.Problems[i])
		case i == len(r.Fields):
			return nil, errArgument("date_at", done.Problems[i])
		default:
			return nil, errArgument(fmt.Sprintf("signer_fields[%d]", i), done.Problems[i])
		}
	}
	r.Spot, r.SHA256 = done.Stamp, digest(file)
	return r, nil
}

func digest(parts ...[]byte) string {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write(part)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
