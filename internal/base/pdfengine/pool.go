// Package pdfengine runs PDFium, compiled to WebAssembly, and pdfcpu in child processes of this binary.
//
// Compiled WebAssembly cannot be pre-empted, so in the server one slow page would hold up the
// garbage collector, and with it every request. A child can be killed. Within it, each request
// gets a new instance of PDFium that has no files, no network and a fixed amount of memory.
//
// A program that uses a Pool, a test binary too, must call ServeIfChild first.
package pdfengine

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/share"
)

// These errors are the file's fault, and a second try gives the same. Any other is worth retrying.
var (
	ErrCorrupt   = errors.New("the PDF is damaged")
	ErrEncrypted = errors.New("the PDF needs a password")
	ErrTooLarge  = errors.New("the PDF needs too much memory")
	ErrTooSlow   = errors.New("the PDF takes too long")

	// Only Inspect gives these.
	ErrNotPDF           = errors.New("the file is not a PDF")
	ErrTruncated        = errors.New("the PDF is cut short")
	ErrTooManyPages     = errors.New("the PDF has too many pages")
	ErrOnlyXFA          = errors.New("the PDF is an XFA form and nothing else")
	ErrSignedAndDamaged = errors.New("the PDF is damaged, and a repair would break its signature")
)

var errClosed = errors.New("the PDF engine is closed")

const maxChildren = 2

// Pool starts children when they are needed, and stops those that have been idle for a while.
type Pool struct {
	deadline time.Duration // for one request, from the moment that a child is ready for it
	maxIdle  time.Duration
	memory   int // bytes that PDFium may use for one request, and as many for pdfcpu
	fonts    []string
	cacheDir string // for the compiled module; empty for none

	slots    chan struct{}
	shares   *share.Shares
	lifetime context.Context // its end kills every child
	end      context.CancelCauseFunc
	running  sync.WaitGroup

	mu   sync.Mutex
	idle []*child // the last was used last, so that light use keeps only one alive
}

// New returns a pool that has started nothing yet. fonts are the absolute paths of files with glyphs that the built-in fonts lack.
func New(fonts ...string) *Pool {
	p := &Pool{fonts: fonts, deadline: 30 * time.Second, maxIdle: time.Minute, memory: 512 << 20, slots: make(chan struct{}, maxChildren)}
	p.shares = share.New(maxChildren - 1)
	p.lifetime, p.end = context.WithCancelCause(context.Background())
	if dir, err := os.UserCacheDir(); err == nil {
		p.cacheDir = filepath.Join(dir, "postern", "pdfengine")
	}
	return p
}

// Close kills the children and waits until they are gone. Requests in progress fail.
func (p *Pool) Close() {
	p.mu.Lock()
	p.end(errClosed)
	p.mu.Unlock()
	p.running.Wait()
}

type ownerKey struct{}

// For returns a context whose requests count as owner's. One owner's files never hold every child.
func For(ctx context.Context, owner uuid.UUID) context.Context {
	return context.WithValue(ctx, ownerKey{}, owner)
}

// do has a child answer a request. It waits for its turn if all are busy.
func (p *Pool) do(ctx context.Context, req request) (res response, err error) {
	owner, ok := ctx.Value(ownerKey{}).(uuid.UUID)
	if !ok {
		return p.ask(ctx, req)
	}
	err = p.shares.Within(ctx, owner, func() (err error) {
		res, err = p.ask(ctx, req)
		return err
	})
	return res, err
}

func (p *Pool) ask(ctx context.Context, req request) (response, error) {
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return response{}, ctx.Err()
	}
	c, err := p.take()
	if err != nil {
		return response{}, err
	}
	req.Memory, req.Fonts = p.memory, p.fonts
	res, err := c.exchange(ctx, req, p.deadline)
	if err != nil {
		return response{}, err
	}
	p.release(c)
	return res, res.Failure.err()
}

func (p *Pool) take() (*child, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := context.Cause(p.lifetime); err != nil {
		return nil, err
	}
	for _, c := range slices.Backward(p.idle) {
		p.idle = p.idle[:len(p.idle)-1]
		if c.retirement.Stop() && c.life.Err() == nil {
			return c, nil
		}
	}
	return startChild(p.lifetime, &p.running, p.cacheDir)
}

func (p *Pool) release(c *child) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c.retirement = time.AfterFunc(p.maxIdle, func() { c.kill(nil) })
	p.idle = append(p.idle, c)
}
