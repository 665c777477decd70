// Package typeset measures text, and embeds in a PDF just the glyphs that it needs.
package typeset

import (
	"errors"
	"fmt"
	"os"

	"codeberg.org/go-fonts/liberation/liberationmonoregular"
	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-fonts/liberation/liberationserifitalic"
	"codeberg.org/go-fonts/liberation/liberationserifregular"
	"golang.org/x/image/font/sfnt"
)

// Style is one of the built-in faces, which have the widths of Helvetica, Times and Courier.
type Style int

// The styles.
const (
	Sans Style = iota
	Bold
	Serif
	Italic
	Mono
)

func (s Style) face() *sfnt.Font {
	face, _ := sfnt.Parse([...][]byte{ // these are known to parse
		Sans: liberationsansregular.TTF, Bold: liberationsansbold.TTF,
		Serif: liberationserifregular.TTF, Italic: liberationserifitalic.TTF, Mono: liberationmonoregular.TTF,
	}[s])
	return face
}

// Library is the faces that stand in for a built-in one where it has no glyph.
type Library struct {
	faces []*sfnt.Font
	files []*os.File
}

// Open takes TrueType and OpenType files, and the first face of a collection. Glyphs are read as they are needed.
func Open(paths []string) (*Library, error) {
	l := &Library{}
	for _, path := range paths {
		if err := l.add(path); err != nil {
			return nil, errors.Join(fmt.Errorf("font %s: %w", path, err), l.Close())
		}
	}
	return l, nil
}

func (l *Library) add(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	l.files = append(l.files, file)
	collection, err := sfnt.ParseCollectionReaderAt(file)
	if err != nil {
		return err
	}
	face, err := collection.Font(0)
	l.faces = append(l.faces, face)
	return err
}

// Close closes the files.
func (l *Library) Close() (err error) {
	for _, file := range l.files {
		err = errors.Join(err, file.Close())
	}
	return err
}

// Font returns a font that has no glyphs yet.
func (l *Library) Font(style Style) *Font {
	return &Font{faces: append([]*sfnt.Font{style.face()}, l.faces...), glyphs: []glyph{{}}, ids: map[rune]int{}}
}
