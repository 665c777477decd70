package transfer

import (
	"context"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// reportEvery is the number of rows between two reports.
const reportEvery = 500

// Stage is a part of an import or an export, named as people read it.
type Stage string

// The stages.
const (
	Reading   Stage = "Reading the file"
	Waiting   Stage = "Waiting for its turn"
	Checking  Stage = "Checking"
	Storing   Stage = "Importing"
	Writing   Stage = "Exporting"
	Finishing Stage = "Finishing"
)

// Progress is how far a stage has come, in rows. Total is zero if that cannot be told. Its JSON is a stored format.
type Progress struct {
	Stage Stage `json:"stage"`
	Done  int   `json:"done,omitzero"`
	Total int   `json:"total,omitzero"`
}

func (p Progress) String() string {
	if p.Total == 0 {
		return string(p.Stage) + "…"
	}
	return message.NewPrinter(language.English).Sprintf("%s: %d of %d rows (%d%%)", p.Stage, p.Done, p.Total, p.Done*100/p.Total)
}

type progressKey struct{}

// WithProgress returns a context in which Import and Export pass their progress to report, many times a second.
func WithProgress(ctx context.Context, report func(Progress)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

func announce(ctx context.Context, progress Progress) {
	if report, ok := ctx.Value(progressKey{}).(func(Progress)); ok {
		report(progress)
	}
}

// counter returns the function to call before each of a stage's rows.
func counter(ctx context.Context, stage Stage, total int) func() {
	done := 0
	return func() {
		if done%reportEvery == 0 {
			announce(ctx, Progress{Stage: stage, Done: min(done, total), Total: total})
		}
		done++
	}
}
