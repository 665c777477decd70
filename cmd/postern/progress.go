package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/mattn/go-isatty"

	"github.com/postern-mcp/postern/internal/workspace/transfer"
)

const (
	redrawInterval = 100 * time.Millisecond
	eraseLine      = "\r\x1b[K"
)

// showProgress draws the progress of work in the returned context on standard
// error, if that is a terminal. Call erase before printing anything else.
func showProgress(ctx context.Context) (_ context.Context, erase func()) {
	if !isatty.IsTerminal(os.Stderr.Fd()) {
		return ctx, func() {}
	}
	line := &progressLine{terminal: os.Stderr}
	return transfer.WithProgress(ctx, line.draw), line.erase
}

// progressLine is one line of a terminal, written over and over.
type progressLine struct {
	terminal io.Writer
	stage    transfer.Stage
	drawnAt  time.Time
}

func (l *progressLine) draw(progress transfer.Progress) {
	if progress.Stage != l.stage || time.Since(l.drawnAt) >= redrawInterval {
		l.stage, l.drawnAt = progress.Stage, time.Now()
		_, _ = fmt.Fprint(l.terminal, eraseLine, progress)
	}
}

func (l *progressLine) erase() { _, _ = fmt.Fprint(l.terminal, eraseLine) }
