// Package pdffile reads a PDF's objects with pdfcpu, and writes changes to them as an incremental
// update. The bytes that were there stay as they are, and so do their signatures and encryption.
package pdffile

import (
	"bytes"
	"compress/zlib"
	"context"
	"errors"
	"fmt"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
)

// maxDecoded is the most bytes that one stream may inflate to.
const maxDecoded = 64 << 20

// File is a PDF, and the changes that are not yet written.
type File struct {
	ctx     *model.Context
	data    []byte
	size    int                  // one past the highest object number
	changed map[int]types.Object // by object number
}

// Read parses a PDF that needs no password.
func Read(data []byte) (*File, error) {
	config := model.NewStatelessConfiguration()
	config.Limits.MaxDecodeBytes = maxDecoded
	ctx, err := pdfcpu.Read(context.Background(), bytes.NewReader(data), config)
	if err != nil {
		return nil, fmt.Errorf("read a PDF's objects: %w", err)
	}
	if ctx.Root == nil || *ctx.Write.OffsetPrevXRef == 0 {
		return nil, errors.New("the PDF has no trailer to append to")
	}
	return &File{ctx: ctx, data: data, size: *ctx.Size, changed: map[int]types.Object{}}, nil
}

// Catalog returns the root object.
func (f *File) Catalog() Object { return f.resolve(*f.ctx.Root, 0) }

// Permission is a bit of an encrypted file's permissions (ISO 32000-1, table 22).
type Permission int

// The permissions that matter to a form.
const (
	Annotate Permission = 1 << 5
	Fill     Permission = 1 << 8
)

// Permits reports whether the file's author allows something. Whoever may annotate may fill.
func (f *File) Permits(p Permission) bool {
	e := f.ctx.E
	return e == nil || Permission(e.P)&Annotate != 0 || e.R >= 3 && Permission(e.P)&p != 0
}

// Add makes a new object.
func (f *File) Add(value types.Object) types.IndirectRef {
	f.changed[f.size] = value
	f.size++
	return *types.NewIndirectRef(f.size-1, 0)
}

// AddStream makes a new stream.
func (f *File) AddStream(dict types.Dict, content []byte) types.IndirectRef {
	// A compressor takes longer to set up than a field takes to draw.
	const worthCompressing = 2048
	if len(content) >= worthCompressing {
		var packed bytes.Buffer
		w := zlib.NewWriter(&packed)
		_, _ = w.Write(content) // a buffer takes every write
		_ = w.Close()
		dict["Filter"], content = types.Name("FlateDecode"), packed.Bytes()
	}
	return f.Add(types.StreamDict{Dict: dict, Raw: content})
}
