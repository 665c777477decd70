package record

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// Record is a record as one principal may see it.
type Record struct {
	ID      ref.Ref
	Object  *Object
	Version int
	Title   string
	// Values hold a Money, a Place or a Link for those types, and an array for a list.
	Values               Values
	CreatedAt, UpdatedAt time.Time
	// CreatedBy and UpdatedBy are nil for the operator.
	CreatedBy, UpdatedBy *Link
	TrashedAt            *time.Time
}

// Link is the value of a Relation or a User.
type Link struct {
	ID ref.Ref `json:"id"`
	// Label is the record's title or the member's name. Another member's needs the right to read people.
	Label   string `json:"label,omitzero"`
	Trashed bool   `json:"trashed,omitzero"`
}

// Value returns r's value for a, which may be a system attribute, or nil if it is empty.
func (r Record) Value(a *Attribute) jsontext.Value {
	switch {
	case a.Name == CreatedAt:
		return quote(formatTime(r.CreatedAt))
	case a.Name == UpdatedAt:
		return quote(formatTime(r.UpdatedAt))
	case a.Name == CreatedBy && r.CreatedBy != nil:
		return encode(r.CreatedBy)
	case a.Name == UpdatedBy && r.UpdatedBy != nil:
		return encode(r.UpdatedBy)
	}
	return r.Values[a.Name]
}

// Links returns what a Relation or a User names.
func (r Record) Links(a *Attribute) []Link {
	var links []Link
	for _, item := range itemsOf(r.Value(a)) {
		links = append(links, decode[Link](item))
	}
	return links
}

// Texts returns r's value for a as plain text: one for each item of a list, and none if it is empty.
func (r Record) Texts(a *Attribute) []string {
	var texts []string
	for _, item := range itemsOf(r.Value(a)) {
		texts = append(texts, a.display(item))
	}
	return texts
}

// Text is Texts on one line.
func (r Record) Text(a *Attribute) string { return strings.Join(r.Texts(a), ", ") }

func (a *Attribute) display(item jsontext.Value) string {
	switch {
	case a.IsLink():
		return decode[Link](item).Label
	case a.Type == Currency:
		money := decode[Money](item)
		return money.Amount + " " + money.Currency
	case a.Type == Location:
		return decode[Place](item).String()
	default:
		return textOf(item)
	}
}

// recordColumns are rowColumns, the row's links, and a label for each. A label's first
// character is "+", or "-" for a record in the trash.
const recordColumns = rowColumns + `, r.links, ARRAY(SELECT coalesce(
	(SELECT '+' || m.name FROM members m WHERE m.workspace_id = $1 AND m.id = link),
	(SELECT CASE WHEN t.trashed_at IS NULL THEN '+' ELSE '-' END || t.title FROM records t WHERE t.workspace_id = $1 AND t.id = link),
	'+') FROM unnest(r.links) link)`

// scanRecord reads recordColumns and then the rest. The record's Object is nil if p may not read it.
func (sch *schema) scanRecord(p access.Principal, from pgx.Row, rest ...any) (Record, error) {
	var ids []uuid.UUID
	var texts []string
	r, err := sch.scanRow(from, append([]any{&ids, &texts}, rest...)...)
	if err != nil || r.object == nil || !p.Can(access.Read, r.object.Name) {
		return Record{}, err
	}
	labels := make(labels, len(ids))
	for i, id := range ids {
		labels[id] = texts[i]
	}

	record := Record{
		ID: ref.ToRecord(r.id), Object: r.object.seenBy(p), Version: r.version, Title: r.title(), Values: make(Values, len(r.data)),
		CreatedAt: r.createdAt, UpdatedAt: r.updatedAt, TrashedAt: r.trashedAt,
		CreatedBy: labels.link(p, User, r.createdBy), UpdatedBy: labels.link(p, User, r.updatedBy),
	}
	for _, a := range record.Object.Attributes {
		if stored, ok := r.data[a.Name]; ok {
			record.Values[a.Name] = labels.show(p, a, stored)
		}
	}
	return record, nil
}

type labels map[uuid.UUID]string

func (l labels) show(p access.Principal, a *Attribute, stored jsontext.Value) jsontext.Value {
	if !a.IsLink() {
		return stored
	}
	items := itemsOf(stored)
	for i, item := range items {
		items[i] = encode(l.link(p, a.Type, decode[uuid.UUID](item)))
	}
	return a.join(items)
}

func (l labels) link(p access.Principal, to Type, id uuid.UUID) *Link {
	label, ok := l[id]
	if !ok {
		return nil
	}
	link := linkTo(p, to, id, label[1:])
	link.Trashed = label[0] == '-'
	return &link
}

// linkTo leaves out the name of a member that p may not look up.
func linkTo(p access.Principal, to Type, id uuid.UUID, label string) Link {
	switch {
	case to == Relation:
		return Link{ID: ref.ToRecord(id), Label: label}
	case id == p.Member.ID || p.May(access.ReadPeople):
		return Link{ID: ref.ToUser(id), Label: label}
	default:
		return Link{ID: ref.ToUser(id)}
	}
}
