package jobs_test

import (
	"context"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/jobs"
)

func TestAKilledReplicasJobIsTakenOverOnceItsTimeIsUp(t *testing.T) {
	t.Parallel()
	f := setup(t)
	// A tick may take a minute, and a transfer hours.
	f.Exec(`INSERT INTO river_job (kind, queue, args, state, attempt, max_attempts, attempted_at)
		SELECT kind, 'orphans', '{}', 'running', 1, 3, now() - interval '3 minutes' FROM unnest(ARRAY['watch_tick', 'transfer']) kind`)

	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	client, err := jobs.Start(ctx, f.config)
	f.check(err)
	var freed []string
	for tick := time.Tick(20 * time.Millisecond); len(freed) == 0 && ctx.Err() == nil; <-tick {
		f.scan(`SELECT kind FROM river_job WHERE queue = 'orphans' AND state <> 'running'`, &freed)
	}
	stop()
	<-client.Stopped()

	if !cmp.Equal(freed, []string{"watch_tick"}) {
		t.Errorf("taken over: %q", freed)
	}
}
