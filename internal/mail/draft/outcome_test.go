package draft_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/mail/draft"
)

func TestTheJobStepsBackFromADraftThatIsLeased(t *testing.T) {
	f := setup(t)
	id, held := f.compose(nil).ID, f.box.Hold("drafts.get")
	job := draft.OutcomeJob{Workspace: f.mara.Workspace.ID, Mailbox: uuid.MustParse(f.column(`SELECT id FROM mailboxes`)[0]), Draft: id}

	var worker sync.WaitGroup
	worker.Go(func() {
		defer held.Release()
		<-held.Arrived
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second) // less than a call would wait
		defer cancel()
		if wait, err := f.Drafts.FindOutcome(ctx, job); wait == 0 || err != nil {
			t.Errorf("the job comes back after %s (error: %v)", wait, err)
		}
	})
	send(f.Client, id)
	worker.Wait()
}
