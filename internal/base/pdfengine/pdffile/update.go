package pdffile

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
)

// Verbatim is syntax that is written as it is, and never encrypted.
type Verbatim string

func (v Verbatim) String() string { return string(v) }

// PDFString implements types.Object.
func (v Verbatim) PDFString() string { return string(v) }

// Clone implements types.Object.
func (v Verbatim) Clone() types.Object { return v }

type writer struct {
	bytes.Buffer

	// encrypt is for the object in hand.
	encrypt func(plain []byte, isStream bool) []byte
	err     error
}

type entry struct{ number, generation, offset int }

// Update returns the bytes that, appended to the file, make the changes. With none, it is empty.
func (f *File) Update() ([]byte, error) {
	if len(f.changed) == 0 {
		return nil, nil
	}
	w := &writer{}
	w.WriteByte('\n')
	var entries []entry
	for _, number := range slices.Sorted(maps.Keys(f.changed)) {
		e := entry{number: number, offset: len(f.data) + w.Len()}
		if old := f.ctx.Table[number]; old != nil && old.Generation != nil {
			e.generation = *old.Generation
		}
		w.encrypt = f.encrypter(e)
		w.indirect(e, f.changed[number])
		entries = append(entries, e)
	}

	w.encrypt = inClear
	start, trailer := len(f.data)+w.Len(), f.trailer(w.Bytes())
	// Readers expect a section of the same kind as the one before it.
	if bytes.HasPrefix(bytes.TrimSpace(f.data[*f.ctx.Write.OffsetPrevXRef:]), []byte("xref")) {
		w.table(entries, trailer)
	} else {
		w.tableStream(append(entries, entry{number: f.size, offset: start}), trailer)
	}
	fmt.Fprintf(w, "startxref\n%d\n%%%%EOF\n", start)
	return w.Bytes(), w.err
}

func (f *File) trailer(body []byte) types.Dict {
	trailer := types.Dict{"Size": types.Integer(f.size), "Root": *f.ctx.Root, "Prev": types.Integer(*f.ctx.Write.OffsetPrevXRef)}
	if f.ctx.Info != nil {
		trailer["Info"] = *f.ctx.Info
	}
	if f.ctx.Encrypt != nil {
		trailer["Encrypt"] = *f.ctx.Encrypt
	}
	if len(f.ctx.ID) > 0 {
		sum := sha256.Sum256(body)
		trailer["ID"] = types.Array{f.ctx.ID[0], types.NewHexLiteral(sum[:16])}
	}
	return trailer
}

func (w *writer) table(entries []entry, trailer types.Dict) {
	w.WriteString("xref\n0 1\n0000000000 65535 f \n")
	for _, e := range entries {
		fmt.Fprintf(w, "%d 1\n%010d %05d n \n", e.number, e.offset, e.generation)
	}
	w.WriteString("trailer\n")
	w.value(trailer)
	w.WriteByte('\n')
}

// tableStream takes its own entry last.
func (w *writer) tableStream(entries []entry, trailer types.Dict) {
	var index types.Array
	var rows []byte
	for _, e := range entries {
		index = append(index, types.Integer(e.number), types.Integer(1))
		rows = binary.BigEndian.AppendUint32(append(rows, 1), uint32(e.offset))
		rows = binary.BigEndian.AppendUint16(rows, uint16(e.generation))
	}
	own := entries[len(entries)-1]
	maps.Copy(trailer, types.Dict{"Type": types.Name("XRef"), "Size": types.Integer(own.number + 1), "W": types.NewIntegerArray(1, 4, 2), "Index": index})
	w.indirect(own, types.StreamDict{Dict: trailer, Raw: rows})
}

func (w *writer) indirect(e entry, value types.Object) {
	fmt.Fprintf(w, "%d %d obj\n", e.number, e.generation)
	w.value(value)
	w.WriteString("\nendobj\n")
}

func (w *writer) value(value types.Object) {
	switch value := value.(type) {
	case nil:
		w.WriteString("null")
	case types.StreamDict:
		content := w.encrypt(value.Raw, true)
		value.Dict["Length"] = types.Integer(len(content))
		w.value(value.Dict)
		fmt.Fprintf(w, "\nstream\n%s\nendstream", content)
	case types.Dict:
		w.WriteString("<<")
		for _, key := range slices.Sorted(maps.Keys(value)) {
			w.WriteString("/" + types.EncodeName(key) + " ")
			w.value(value[key])
		}
		w.WriteString(">>")
	case types.Array:
		w.WriteByte('[')
		for i, item := range value {
			if i > 0 {
				w.WriteByte(' ')
			}
			w.value(item)
		}
		w.WriteByte(']')
	case types.StringLiteral:
		w.text(types.Unescape(value.Value()))
	case types.HexLiteral:
		w.text(value.Bytes())
	case types.Float:
		w.WriteString(strconv.FormatFloat(float64(value), 'f', -1, 32))
	default:
		w.WriteString(value.PDFString())
	}
}

func (w *writer) text(plain []byte, err error) {
	if err != nil {
		w.err = fmt.Errorf("write a string again: %w", err)
	}
	fmt.Fprintf(w, "<%x>", w.encrypt(plain, false))
}
