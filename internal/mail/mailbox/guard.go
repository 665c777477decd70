package mailbox

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/postern-mcp/postern/internal/mail/backend"
)

// retries, at one, two and four times the backoff, keep a call within what a client waits for.
const retries = 3

// guard is a backend behind its account's gate.
type guard struct {
	service *Service
	link    link
	inner   backend.Backend
	gate    *gate
}

// once makes a call that must not be repeated.
func once[T any](ctx context.Context, g *guard, cost Cost, noun string, call func() (T, error)) (T, error) {
	return guarded(ctx, g, cost, noun, 0, call)
}

// retried makes a call that does no harm if it arrives twice.
func retried[T any](ctx context.Context, g *guard, cost Cost, noun string, call func() (T, error)) (T, error) {
	return guarded(ctx, g, cost, noun, retries, call)
}

func guarded[T any](ctx context.Context, g *guard, cost Cost, noun string, retries int, call func() (T, error)) (result T, err error) {
	for attempt := 0; ; attempt++ {
		if err = g.gate.enter(ctx, cost); err != nil {
			return result, g.explain(err, noun)
		}
		began := time.Now()
		func() {
			defer g.gate.leave()
			result, err = call()
		}()
		if err == nil {
			return result, nil
		}
		// Whoever waited out a timeout has no time for another.
		if attempt == retries || time.Since(began) > slowFailure || !g.backOff(ctx, err, attempt) {
			g.heed(ctx, err)
			return result, g.explain(err, noun)
		}
	}
}

const slowFailure = 10 * time.Second

// backOff waits, and reports whether the call is then worth another try.
func (g *guard) backOff(ctx context.Context, err error, attempt int) bool {
	failure, ok := errors.AsType[*backend.Error](err)
	if !ok || !errors.Is(err, backend.ErrRateLimited) && !errors.Is(err, backend.ErrUnavailable) {
		return false
	}
	base := g.service.config.Backoff
	wait := base<<attempt + rand.N(base) //nolint:gosec // jitter need not be secret
	if asked := time.Until(failure.RetryAt); asked > base<<retries {
		return false
	} else if asked > wait {
		wait = asked
	}
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}

// heed acts on what a failure says of the link, and tells the operator what only they can mend.
func (g *guard) heed(ctx context.Context, err error) {
	switch {
	case errors.Is(err, backend.ErrRevoked):
		g.service.lapse(g.link, Revoked)
	case errors.Is(err, backend.ErrScopeMissing):
		g.service.lapse(g.link, ScopeMissing)
	case errors.Is(err, backend.ErrNotFound), errors.Is(err, backend.ErrExists), errors.Is(err, backend.ErrHistoryExpired), ctx.Err() != nil:
	default:
		g.service.config.Log.WarnContext(ctx, "a call to Gmail failed", "mailbox", g.link.ID, "error", err)
	}
}

func (g *guard) explain(err error, noun string) error {
	if failure, ok := errors.AsType[*backend.Error](err); ok {
		return explain(failure, g.link.Address, noun, g.service.now())
	}
	return err
}

func (g *guard) Profile(ctx context.Context) (backend.Profile, error) {
	return retried(ctx, g, CostLookUp, "mailbox", func() (backend.Profile, error) { return g.inner.Profile(ctx) })
}

func (g *guard) ListSendAs(ctx context.Context) ([]backend.SendAs, error) {
	return retried(ctx, g, CostLookUp, "mailbox", func() ([]backend.SendAs, error) { return g.inner.ListSendAs(ctx) })
}

func (g *guard) ListLabels(ctx context.Context) ([]backend.Label, error) {
	return retried(ctx, g, CostLookUp, "mailbox", func() ([]backend.Label, error) { return g.inner.ListLabels(ctx) })
}

func (g *guard) CreateLabel(ctx context.Context, name string) (backend.Label, error) {
	return retried(ctx, g, CostCreateLabel, "label", func() (backend.Label, error) { return g.inner.CreateLabel(ctx, name) })
}

func (g *guard) ListMessages(ctx context.Context, q backend.Query) (backend.Page[backend.Message], error) {
	return retried(ctx, g, CostList, "search", func() (backend.Page[backend.Message], error) { return g.inner.ListMessages(ctx, q) })
}

func (g *guard) GetMessage(ctx context.Context, id string, format backend.Format, headers ...string) (backend.Message, error) {
	return retried(ctx, g, CostOfMessage(format), "message", func() (backend.Message, error) { return g.inner.GetMessage(ctx, id, format, headers...) })
}

func (g *guard) GetAttachment(ctx context.Context, messageID, attachmentID string) ([]byte, error) {
	return retried(ctx, g, CostAttachment, "attachment", func() ([]byte, error) { return g.inner.GetAttachment(ctx, messageID, attachmentID) })
}

func (g *guard) ListThreads(ctx context.Context, q backend.Query) (backend.Page[backend.Thread], error) {
	return retried(ctx, g, CostListThreads, "search", func() (backend.Page[backend.Thread], error) { return g.inner.ListThreads(ctx, q) })
}

func (g *guard) GetThread(ctx context.Context, id string, format backend.Format, headers ...string) (backend.Thread, error) {
	return retried(ctx, g, CostOfThread(format), "thread", func() (backend.Thread, error) { return g.inner.GetThread(ctx, id, format, headers...) })
}

func (g *guard) ModifyThread(ctx context.Context, id string, add, remove []string) error {
	_, err := retried(ctx, g, CostModifyThread, "thread", func() (struct{}, error) { return struct{}{}, g.inner.ModifyThread(ctx, id, add, remove) })
	return err
}

func (g *guard) ListDrafts(ctx context.Context, q backend.Query) (backend.Page[backend.Draft], error) {
	return retried(ctx, g, CostList, "search", func() (backend.Page[backend.Draft], error) { return g.inner.ListDrafts(ctx, q) })
}

func (g *guard) GetDraft(ctx context.Context, id string, format backend.Format) (backend.Draft, error) {
	return retried(ctx, g, CostOfMessage(format), "draft", func() (backend.Draft, error) { return g.inner.GetDraft(ctx, id, format) })
}

func (g *guard) CreateDraft(ctx context.Context, content backend.Outgoing) (backend.Draft, error) {
	draft, err := once(ctx, g, CostCreateDraft, "draft", func() (backend.Draft, error) { return g.inner.CreateDraft(ctx, content) })
	if failure, ok := errors.AsType[*backend.Error](err); ok && errors.Is(err, backend.ErrNotFound) {
		err = g.explain(failure, "thread")
	}
	return draft, err
}

func (g *guard) UpdateDraft(ctx context.Context, id string, content backend.Outgoing) (backend.Draft, error) {
	return once(ctx, g, CostUpdateDraft, "draft", func() (backend.Draft, error) { return g.inner.UpdateDraft(ctx, id, content) })
}

func (g *guard) DeleteDraft(ctx context.Context, id string) error {
	_, err := once(ctx, g, CostDeleteDraft, "draft", func() (struct{}, error) { return struct{}{}, g.inner.DeleteDraft(ctx, id) })
	return err
}

func (g *guard) SendDraft(ctx context.Context, id string, content backend.Outgoing) (backend.Message, error) {
	return once(ctx, g, CostSend, "draft", func() (backend.Message, error) { return g.inner.SendDraft(ctx, id, content) })
}

func (g *guard) ListHistory(ctx context.Context, q backend.HistoryQuery) (backend.History, error) {
	return retried(ctx, g, CostHistory, "history id", func() (backend.History, error) { return g.inner.ListHistory(ctx, q) })
}

func (g *guard) Watch(ctx context.Context, topic string) (backend.Watch, error) {
	return retried(ctx, g, CostWatch, "Pub/Sub topic", func() (backend.Watch, error) { return g.inner.Watch(ctx, topic) })
}

func (g *guard) StopWatch(ctx context.Context) error {
	_, err := retried(ctx, g, CostStopWatch, "watch", func() (struct{}, error) { return struct{}{}, g.inner.StopWatch(ctx) })
	return err
}
