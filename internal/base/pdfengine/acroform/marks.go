package acroform

import (
	"bytes"
	"slices"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/postern-mcp/postern/internal/base/pdfengine/pdffile"
)

// A signature made here names two sets of fields, so that the file is treated rightly by whatever
// way it comes back. Viewers ignore them. A standard field lock would not do: a total that the
// next signer's viewer recalculates would break the signature.
const (
	// filledKey lists those that had a value, which is then not changed.
	filledKey = "Postern_Filled"
	// privateKey lists those that the signer filled in private, which are not shown either.
	privateKey = "Postern_Private"
)

func (f *Form) mark(signature types.Dict, private []string) {
	lists := map[string]types.Array{}
	for _, fd := range f.fields {
		switch {
		case slices.Contains(private, fd.name):
			lists[privateKey] = append(lists[privateKey], pdffile.Text(fd.name))
		case fd.kind != Signature && fd.value() != nil:
			lists[filledKey] = append(lists[filledKey], pdffile.Text(fd.name))
		}
	}
	for key, names := range lists {
		signature[key] = names
	}
}

func (f *Form) obeyMarks(signature pdffile.Object) {
	for _, key := range []string{filledKey, privateKey} {
		for _, name := range signature.Get(key).Items() {
			if fd := f.byName[name.Text()]; fd != nil {
				fd.locked, fd.private = true, fd.private || key == privateKey
			}
		}
	}
}

// Veil returns a PDF with its private fields hidden. That is for reading and drawing, and never for keeping.
func Veil(pdf []byte) ([]byte, error) {
	if !bytes.Contains(pdf, []byte("/"+privateKey)) { // a signature is never in a compressed stream
		return pdf, nil
	}
	f, err := Read(pdf, nil)
	if err != nil {
		return nil, err
	}
	for _, fd := range f.fields {
		for _, w := range fd.widgets {
			if fd.private {
				w.object.Set("F", types.Integer(hidden))
			}
		}
	}
	update, err := f.Update()
	return slices.Concat(pdf, update), err
}
