package acroform

import (
	"errors"
	"slices"
	"strings"

	"github.com/postern-mcp/postern/internal/base/pdfengine/pdffile"
)

// What a certifying or locking signature allows after it (ISO 32000-1, table 254).
const (
	allowsNothing = 1 + iota
	allowsFilling
	allowsNotes
	allowsAnything
)

// rules are what the signatures in a file allow.
type rules struct {
	signed bool
	allows int
}

func (f *Form) readRules() {
	f.rules.allows = allowsAnything
	f.obey(f.file.Catalog().Get("Perms", "DocMDP"))
	for _, fd := range f.fields {
		if fd.kind == Signature && fd.value() != nil {
			f.obey(fd.get("V"))
			f.lock(fd.get("Lock"))
		}
	}
	// An invisible signature may be on no page.
	for _, top := range f.root().Get("Fields").Items() {
		if top.Get("FT").Name() == "Sig" {
			f.obey(top.Get("V"))
		}
	}
}

func (f *Form) obey(signature pdffile.Object) {
	f.rules.signed = f.rules.signed || signature.Get("ByteRange").Exists()
	f.obeyMarks(signature)
	for _, reference := range signature.Get("Reference").Items() {
		params := reference.Get("TransformParams")
		if reference.Get("TransformMethod").Name() == "DocMDP" && !params.Get("P").Exists() {
			f.rules.allows = min(f.rules.allows, allowsFilling)
		}
		f.lock(params)
	}
}

func (f *Form) lock(lock pdffile.Object) {
	if level := lock.Get("P").Int(); level > 0 {
		f.rules.allows = min(f.rules.allows, level)
	}
	action, names := lock.Get("Action").Name(), lock.Get("Fields").Items()
	for _, fd := range f.fields {
		named := slices.ContainsFunc(names, func(name pdffile.Object) bool { return strings.HasPrefix(fd.name+".", name.Text()+".") })
		fd.locked = fd.locked || action == "All" || action == "Include" && named || action == "Exclude" && !named
	}
}

func (f *Form) maySign() error {
	switch {
	case !f.file.Permits(pdffile.Fill):
		return errors.New("the PDF's author does not permit filling or signing it")
	case f.rules.allows < allowsFilling:
		return errors.New("the PDF has a signature that any change would break")
	}
	return nil
}

func (f *Form) mayFill() error {
	if f.rules.signed && f.root().Get("XFA").Exists() {
		return errors.New("the PDF is a signed XFA form, and filling it would break its signature")
	}
	return f.maySign()
}

func (f *Form) mayAddText() error {
	switch {
	case !f.file.Permits(pdffile.Annotate):
		return errors.New("the PDF's author does not permit adding text to it")
	case f.rules.allows < allowsNotes:
		return errors.New("the PDF has a signature that added text would break")
	}
	return nil
}

func (fd *field) mayChange() error {
	switch {
	case fd.locked:
		return errors.New("an earlier signature locks it")
	case fd.is(readOnly):
		return errors.New("it is read-only; if a script of the form would unlock it, add text over it instead")
	case fd.kind == Text && fd.is(password):
		return errors.New("it is for a password, which a PDF must not store")
	case !fd.widgets[0].shows:
		return errors.New("it is hidden, so a value would not show")
	}
	return nil
}
