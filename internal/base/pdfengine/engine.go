package pdfengine

import (
	"context"
	"errors"
	"io"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/klippa-app/go-pdfium"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/postern-mcp/postern/internal/base/pdfengine/acroform"
	"github.com/postern-mcp/postern/internal/base/pdfengine/typeset"
)

// engine is PDFium within a child. It works on one request at a time.
type engine struct {
	instances pdfium.Pool
	memory    *memory // of the request in hand
}

// document is an open PDF, in an instance of PDFium that is its alone.
type document struct {
	pdfium.Pdfium
	ref     references.FPDF_DOCUMENT
	pages   int
	printed map[int][]acroform.Phrase // of the pages that have been read
}

func newEngine(cacheDir string) (*engine, error) {
	cache, unlock := openCache(cacheDir)
	defer unlock()
	defer debug.FreeOSMemory() // compiling leaves hundreds of megabytes behind

	e := &engine{}
	ctx := experimental.WithMemoryAllocator(context.Background(),
		experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return e.memory }))
	var err error
	e.instances, err = webassembly.Init(webassembly.Config{
		Context:  experimental.WithCompilationWorkers(ctx, 2),
		MaxTotal: 1,
		FSConfig: wazero.NewFSConfig(), // nil would mount the whole file system
		Stdout:   io.Discard,
		Stderr:   io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithCompilationCache(cache),
	})
	return e, err
}

// answer fails only for what is not the file's fault.
func (e *engine) answer(req request) (response, error) {
	defer guardHeap(req.Memory)()
	fonts, err := typeset.Open(req.Fonts)
	if err != nil {
		return response{}, err
	}
	space, err := syscall.Mmap(-1, 0, req.Memory, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		return response{}, err
	}
	e.memory = &memory{space: space}
	instance, err := e.instances.GetInstanceWithContext(context.Background())
	if err != nil {
		return response{}, err
	}
	res, err := run(instance, req, fonts)
	switch {
	case e.memory.exhausted: // even with no error, for PDFium leaves out what it has no room for
		err = ErrTooLarge
	case errors.Is(err, pdfiumerrors.ErrPassword), errors.Is(err, pdfiumerrors.ErrSecurity):
		err = ErrEncrypted
	case !slices.Contains(failures, err):
		err = ErrCorrupt
	}
	if err != nil {
		res = failed(err)
	}
	// Kill drops the instance without running more of it, which after a crash would be unsound.
	return res, errors.Join(instance.Kill(), syscall.Munmap(space), fonts.Close())
}

func run(instance pdfium.Pdfium, req request, fonts *typeset.Library) (res response, err error) {
	defer func() {
		if recover() != nil {
			err = ErrCorrupt
		}
	}()
	if req.Edit != nil {
		if res.Edited, req.PDF, err = req.Edit.apply(req.PDF, fonts); req.PDF == nil {
			return res, err
		}
	}
	visible := req.PDF
	if !req.View.Private {
		if visible, err = acroform.Veil(req.PDF); err != nil {
			return res, err
		}
	}
	doc, err := open(instance, visible)
	switch {
	case err != nil:
	case req.Text != nil:
		res.Text, err = doc.text(*req.Text)
	case req.Inspect:
		res.Inspection, err = doc.inspect(req.PDF, fonts)
	}
	if err == nil {
		res.Sight, err = doc.look(req.View)
	}
	return res, err
}

func open(instance pdfium.Pdfium, pdf []byte) (document, error) {
	opened, err := instance.OpenDocument(&requests.OpenDocument{File: &pdf})
	if err != nil {
		return document{}, err
	}
	count, err := instance.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return document{}, err
	}
	return document{instance, opened.Document, count.PageCount, map[int][]acroform.Phrase{}}, nil
}

// memory is all that an instance can address. It is mapped outside Go's heap, so that it grows
// without a copy, costs only the pages that are touched, and goes back to the system at once.
type memory struct {
	space     []byte
	exhausted bool
}

func (m *memory) Reallocate(size uint64) []byte {
	if size > uint64(len(m.space)) {
		m.exhausted = true
		return nil
	}
	return m.space[:size]
}

func (*memory) Free() {}
