package record

import (
	"context"
	"slices"
	"strings"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// EditOp is what an Edit does with its text.
type EditOp string

// The operations.
const (
	Replace     EditOp = "replace"
	InsertAfter EditOp = "insert_after"
	Append      EditOp = "append"
)

// Edit is one change to a long text.
type Edit struct {
	Op EditOp
	// Find is the passage to replace or to insert after. It must occur exactly once.
	Find string
	Text string
}

// Edited is the result of EditContent.
type Edited struct {
	ID      ref.Ref `json:"id"`
	Version int     `json:"version"`
}

// EditContent applies edits in order to a long text, all or none. They meet the text
// as it is under the record's lock, so two people who edit different passages both succeed.
// It needs the right to read too, since its refusals tell what the text holds.
func (s *Service) EditContent(ctx context.Context, p access.Principal, reference, attribute string, edits []Edit) (Edited, error) {
	var edited Edited
	err := s.write(ctx, p, func(w *writer) error {
		w.adds = true
		r, err := w.lockOne(reference, access.Update)
		if err != nil {
			return err
		}
		if err := p.Require(access.Read, r.object.Name); err != nil {
			return err
		}
		a, err := r.object.seenBy(p).longText(attribute)
		if err != nil {
			return err
		}
		text := textOf(r.data[a.Name])
		for i, edit := range edits {
			if text, err = edit.applyTo(text, i); err != nil {
				return err
			}
		}
		d := &draft{object: r.object, id: r.id}
		if err := d.parse(p, Values{a.Name: quote(text)}, nil); err != nil {
			return err
		}
		if err := w.stage(d); err != nil {
			return err
		}
		edited = Edited{ID: ref.ToRecord(r.id), Version: d.stored.version}
		return w.commitOne("record.edit", r)
	})
	return edited, err
}

func (o *Object) longText(name string) (*Attribute, error) {
	a, err := o.writable(name)
	if err != nil || a.IsLongText() {
		return a, err
	}
	refusal := fault.New(fault.ValueInvalid, "%s is a %s, not a long text.", name, a.Type).Then(`write with action "update"`)
	if long := slices.DeleteFunc(slices.Clone(o.Attributes), func(a *Attribute) bool { return !a.IsLongText() }); len(long) > 0 {
		return nil, refusal.Expecting("one of: %s.", namesOf(long))
	}
	return nil, refusal
}

func (e Edit) applyTo(text string, index int) (string, error) {
	if e.Op == Append {
		return appendParagraph(text, e.Text), nil
	}
	if e.Find == "" {
		return "", fault.New(fault.ValueInvalid, "edits[%d]: %s needs find.", index, e.Op).Expecting("a passage that occurs exactly once.")
	}
	start := strings.Index(text, e.Find)
	switch {
	case start < 0:
		return "", fault.New(fault.PassageNotFound, "edits[%d]: the passage is not in the text, and nothing was changed.", index).
			Expecting("find copied exactly from the present text, with its spaces and Markdown.").Then("read")
	case start != strings.LastIndex(text, e.Find): // overlapping occurrences count too
		return "", fault.New(fault.PassageAmbiguous, "edits[%d]: the passage occurs more than once, and nothing was changed.", index).
			Expecting("find with enough of the text around it to occur exactly once.").Then("read")
	}
	end := start + len(e.Find)
	if e.Op == InsertAfter {
		start = end
	}
	return text[:start] + e.Text + text[end:], nil
}

// appendParagraph starts a new paragraph, unless the caller or the text has its own spacing there.
func appendParagraph(text, addition string) string {
	if text == "" || addition == "" || strings.HasSuffix(text, "\n") || strings.ContainsAny(addition[:1], " \r\n") {
		return text + addition
	}
	return text + "\n\n" + addition
}
