package pdfengine

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"
)

// startDeadline leaves time to compile PDFium on a slow and busy machine.
const startDeadline = 10 * time.Minute

var errNoStart = errors.New("the PDF engine did not start in time")

// child is the parent's end of one process.
type child struct {
	process    *os.Process
	requests   *gob.Encoder
	responses  *gob.Decoder
	ready      bool
	retirement *time.Timer // runs while it is idle

	life context.Context // ends, with the cause, once it is killed or has died
	kill context.CancelCauseFunc
	gone chan struct{}
}

func startChild(lifetime context.Context, running *sync.WaitGroup, cacheDir string) (*child, error) {
	c := &child{gone: make(chan struct{})}
	c.life, c.kill = context.WithCancelCause(lifetime)
	started := make(chan error)
	running.Go(func() {
		defer close(c.gone)
		// Linux signals a child when the thread that started it ends, so this one is kept until then.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		wait, err := c.start(cacheDir)
		started <- err
		if err == nil {
			err = wait()
		}
		c.kill(err)
	})
	if err := <-started; err != nil {
		return nil, fmt.Errorf("start the PDF engine: %w", err)
	}
	return c, nil
}

// start returns a function that waits for the process to end, and says how it did.
func (c *child) start(cacheDir string) (wait func() error, err error) {
	cmd, err := ownBinary(c.life)
	if err != nil {
		return nil, err
	}
	var stderr strings.Builder
	cmd.Args = []string{os.Args[0], childFlag, cacheDir}
	cmd.Env = []string{} // nil would pass on ours, with its secrets
	cmd.Dir = "/"
	cmd.Stderr = &stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	c.process, c.requests, c.responses = cmd.Process, gob.NewEncoder(stdin), gob.NewDecoder(stdout)
	return func() error {
		_ = cmd.Wait() // the state below says the same
		if cmd.ProcessState.ExitCode() == exitTooLarge {
			return ErrTooLarge
		}
		complaint, _, _ := strings.Cut(stderr.String(), "\n")
		return fmt.Errorf("the PDF engine ended (%s): %s", cmd.ProcessState, complaint)
	}, nil
}

// exchange returns the answer to a request. After an error, the process is gone.
func (c *child) exchange(ctx context.Context, req request, deadline time.Duration) (res response, err error) {
	defer context.AfterFunc(ctx, func() { c.kill(ctx.Err()) })()
	if !c.ready {
		if err := c.within(startDeadline, errNoStart, func() error { return c.responses.Decode(&response{}) }); err != nil {
			return res, err
		}
		c.ready = true
	}
	err = c.within(deadline, ErrTooSlow, func() error {
		if err := c.requests.Encode(req); err != nil {
			return err
		}
		return c.responses.Decode(&res)
	})
	return res, err
}

// within runs talk, and breaks it off by killing the process if it takes longer than limit.
func (c *child) within(limit time.Duration, late error, talk func() error) error {
	defer time.AfterFunc(limit, func() { c.kill(late) }).Stop()
	if talk() == nil {
		return nil
	}
	// A broken pipe says only that the process is ending. Why it does is known once it has.
	<-c.gone
	return context.Cause(c.life)
}
