package main

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
)

// bareWorkers is many, so that the baseline fetches its jobs in large batches.
const bareWorkers = 200

// postJob carries its whole request, so that its worker reads nothing.
type postJob struct{ URL, ID, Body string }

func (postJob) Kind() string { return "post" }

// bareRiver only POSTs: it checks no rights, signs nothing and keeps no history.
// It has River's native driver and no cooldown, without which it would be held to 2,000 a second.
func bareRiver(ctx context.Context, l launch, ready func(string)) error {
	pool, err := pgxpool.New(ctx, l.DatabaseURL)
	if err != nil {
		return err
	}
	defer pool.Close()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: bareWorkers}}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[postJob]) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, job.Args.URL, strings.NewReader(job.Args.Body))
		if err != nil {
			return err
		}
		request.Header.Set("Webhook-Id", job.Args.ID)
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		_, _ = io.Copy(io.Discard, response.Body)
		return response.Body.Close()
	}))
	queue, err := river.NewClient(riverpgxv5.New(pool), &river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: bareWorkers}},
		FetchCooldown: river.FetchCooldownMin, Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return err
	}
	if err := queue.Start(ctx); err != nil {
		return err
	}
	ready("")
	<-queue.Stopped()
	return nil
}
