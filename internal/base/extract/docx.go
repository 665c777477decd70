package extract

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	zipStart      = "PK\x03\x04"
	compoundStart = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

	maxUnpacked = 100 << 20 // of the parts that are read, together
	maxToken    = 4 << 20   // one tag, or one stretch of text
)

// refuseCompound tells the older Office formats from a newer one with a password, which is kept in
// the same container, under a name in UTF-16.
func refuseCompound(data []byte) error {
	name := strings.Join(strings.Split("EncryptedPackage", ""), "\x00")
	if bytes.Contains(data, []byte(name)) {
		return refusal(Encrypted)
	}
	return refusal(Unsupported)
}

// archive is a zip of XML parts that name each other in relationships (ECMA-376, part 2).
type archive struct {
	parts map[string]*zip.File // by name in lower case
	room  uint64
}

type relationship struct{ id, kind, target string }

// readDOCX writes a Word file's headers, body, notes and footers. claimed says that it is named as one.
func readDOCX(ctx context.Context, data []byte, claimed bool, out *writer) error {
	zipped, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return refusal(Corrupt)
	}
	a := archive{parts: map[string]*zip.File{}, room: maxUnpacked}
	for _, file := range zipped.File {
		a.parts[strings.ToLower(strings.ReplaceAll(file.Name, `\`, "/"))] = file
	}
	root, err := a.relationships(ctx, "")
	if err != nil {
		return err
	}
	main := targets(root, "officeDocument")
	if len(main) == 0 && claimed {
		return refusal(Corrupt)
	}
	if len(main) == 0 || !strings.HasPrefix(main[0], "word/") {
		return refusal(Unsupported)
	}
	related, err := a.relationships(ctx, main[0])
	if err != nil {
		return err
	}

	notes := map[string]int{}
	read := func(part string, out *writer) error {
		links, err := a.relationships(ctx, part)
		if err != nil {
			return err
		}
		r := newWordReader(out, links, notes)
		out.leave(paragraph)
		return a.walk(ctx, part, r.read)
	}
	// A header often comes thrice: for the first page, for odd pages and for even ones.
	seen := map[string]bool{}
	readOnce := func(parts []string) error {
		for _, part := range parts {
			var own writer
			if err := read(part, &own); err != nil {
				return err
			}
			if text := own.String(); !seen[text] && !out.cut {
				seen[text] = true
				out.leave(paragraph)
				out.verbatim(text)
				out.cut = out.cut || own.cut
			}
		}
		return nil
	}
	if err := readOnce(targets(related, "header")); err != nil {
		return err
	}
	if err := read(main[0], out); err != nil {
		return err
	}
	return readOnce(slices.Concat(targets(related, "footnotes"), targets(related, "endnotes"), targets(related, "footer")))
}

func targets(related []relationship, kind string) (parts []string) {
	for _, r := range related {
		if r.kind == kind {
			parts = append(parts, r.target)
		}
	}
	return parts
}

// relationships returns what a part refers to, or with "" what the archive does.
func (a *archive) relationships(ctx context.Context, part string) (related []relationship, err error) {
	dir, file := path.Split(part)
	list := dir + "_rels/" + file + ".rels"
	if a.parts[list] == nil {
		return nil, nil
	}
	err = a.walk(ctx, list, func(token xml.Token) bool {
		if e, ok := token.(xml.StartElement); ok && e.Name.Local == "Relationship" {
			r := relationship{id: value(e, "Id"), kind: path.Base(value(e, "Type")), target: value(e, "Target")}
			if r.kind != "hyperlink" {
				if !path.IsAbs(r.target) {
					r.target = dir + r.target
				}
				r.target = strings.ToLower(path.Clean("/" + r.target)[1:])
			}
			related = append(related, r)
		}
		return true
	})
	return related, err
}

// walk hands a part's tokens to visit, for as long as it wants more.
func (a *archive) walk(ctx context.Context, part string, visit func(xml.Token) bool) error {
	const encryptedFlag = 1
	file := a.parts[part]
	switch {
	case file == nil:
		return refusal(Corrupt)
	case file.Flags&encryptedFlag != 0:
		return refusal(Encrypted)
	case file.UncompressedSize64 > a.room, isBomb(file): // archive/zip holds a part to the size that it states
		return refusal(TooLarge)
	}
	a.room -= file.UncompressedSize64
	packed, err := file.Open()
	if err != nil {
		return refusal(Corrupt)
	}
	defer packed.Close()

	input := &io.LimitedReader{R: transform.NewReader(packed, unicode.BOMOverride(encoding.Nop.NewDecoder()))}
	decoder := xml.NewDecoder(input)
	// The only other encoding allowed is UTF-16, which is decoded by now.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for depth := 0; ctx.Err() == nil; {
		input.N = maxToken
		token, err := decoder.Token()
		switch token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		}
		switch {
		case depth > maxDepth, input.N <= 0:
			return refusal(TooLarge)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return refusal(Corrupt)
		case !visit(token):
			return nil
		}
	}
	return context.Cause(ctx)
}

// isBomb says whether a large part is packed far more tightly than writing can be.
func isBomb(file *zip.File) bool {
	return file.UncompressedSize64 > 10<<20 && file.UncompressedSize64/200 > file.CompressedSize64
}

func value(e xml.StartElement, name string) string {
	if i := slices.IndexFunc(e.Attr, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
		return e.Attr[i].Value
	}
	return ""
}
