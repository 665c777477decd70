package transfer_test

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
	"github.com/postern-mcp/postern/internal/workspace/transfer"
)

// largeFile has two rows, with enough blank lines between them to put the second in another chunk.
var largeFile = "name\nAnvils\n" + strings.Repeat(strings.Repeat(" ", 1000)+"\n", 1100) + "Rockets\n"

var everyRowIsNew = transfer.Mapping{Match: transfer.NoMatch}

func (f fixture) upload(file string) uuid.UUID {
	f.t.Helper()
	id, err := f.transfer.Upload(f.t.Context(), f.p, "deals", "deals\xff.csv", strings.NewReader(file))
	f.must(err)
	return id
}

func (f fixture) status(id uuid.UUID) transfer.Status {
	f.t.Helper()
	status, err := f.transfer.Status(f.t.Context(), f.p, id)
	f.must(err)
	return status
}

// nextJob takes the one job that is queued.
func (f fixture) nextJob() (job transfer.Job) {
	f.t.Helper()
	var queued []string
	f.must(f.DB.Unscoped(f.t.Context(), func(tx *db.Tx) error {
		return tx.Raw(`DELETE FROM river_job WHERE kind = 'transfer' RETURNING args::text`).Scan(&queued).Error
	}))
	if len(queued) != 1 {
		f.t.Fatalf("queued: %v, want one job", queued)
	}
	f.must(json.Unmarshal([]byte(queued[0]), &job))
	return job
}

// confirmed returns the job that imports a large file which has been previewed.
func (f fixture) confirmed() transfer.Job {
	f.t.Helper()
	id := f.upload(largeFile)
	f.must(f.transfer.Work(f.t.Context(), f.p, f.nextJob()))
	click := func() error { return f.transfer.ImportUpload(f.t.Context(), f.p, id, everyRowIsNew, false) }
	f.equal("clicks that were answered", 3, tenanttest.Race(f.t, click, click, click))
	return f.nextJob()
}

func TestASmallUploadIsImportedAtOnceAndOnce(t *testing.T) {
	t.Parallel()
	f := setup(t)
	id := f.upload("name\nAnvils\n")
	f.must(f.transfer.Work(t.Context(), f.p, f.nextJob())) // it stood by, and finds nothing to do
	click := func() error { return f.transfer.ImportUpload(t.Context(), f.p, id, everyRowIsNew, false) }
	f.equal("clicks that were answered", 3, tenanttest.Race(t, click, click, click))
	f.equal("finished", true, f.status(id).Finished)
	f.must(click())
	f.must(f.transfer.Work(t.Context(), f.p, f.nextJob()))
	f.equal("deals", []string{"Anvils|||||"}, f.stored("deals"))
}

func TestAJobThatRunsTwiceImportsOnce(t *testing.T) {
	t.Parallel()
	f := setup(t)
	job := f.confirmed()
	f.equal("running", true, f.status(job.Transfer).Running)
	work := func() error { return f.transfer.Work(t.Context(), f.p, job) }
	f.equal("runs that ended well", 2, tenanttest.Race(t, work, work))

	f.equal("deals", []string{"Anvils|||||", "Rockets|||||"}, f.stored("deals"))
	if status := f.status(job.Transfer); !status.Finished || status.Running || status.Result.Created != 2 || f.Stores("name\nAnvils") {
		t.Errorf("status = %+v, want its result and not its file", status)
	}
	tooLate, err := f.transfer.Discard(t.Context(), f.p, job.Transfer)
	f.must(err)
	f.equal("too late to cancel", true, tooLate)
}

func TestAnImportThatIsEndedMidwayStoresNothing(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		end  func(f fixture, id uuid.UUID)
		want fault.Code
	}{
		"cancelled": {func(f fixture, id uuid.UUID) {
			_, err := f.transfer.Discard(f.t.Context(), f.p, id)
			f.must(err)
		}, fault.NotFound},
		"taken for dead": {func(f fixture, id uuid.UUID) {
			for f.status(id).Running { // a pulse may come between the two
				f.Exec(`UPDATE transfers SET heard_at = now() - interval '3 minutes'`)
			}
			f.equal("failure", true, strings.Contains(f.status(id).Failure, "interrupted"))
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := setup(t)
			job := f.confirmed()
			ctx := transfer.WithProgress(t.Context(), func(progress transfer.Progress) {
				if progress.Stage == transfer.Finishing {
					tc.end(f, job.Transfer)
				}
			})
			f.must(f.transfer.Work(ctx, f.p, job))
			f.equal("deals", []string(nil), f.stored("deals"))
			_, err := f.transfer.Status(t.Context(), f.p, job.Transfer)
			tenanttest.Expect(t, "its status", err, tc.want)
		})
	}
}

func TestAnImportOutlivesAShutdown(t *testing.T) {
	t.Parallel()
	f := setup(t)
	job := f.confirmed()
	ctx, shutDown := context.WithCancel(t.Context())
	defer shutDown()
	ctx = transfer.WithProgress(ctx, func(progress transfer.Progress) {
		if progress.Stage == transfer.Finishing {
			shutDown()
		}
	})
	if err := f.transfer.Work(ctx, f.p, job); err == nil || !f.status(job.Transfer).Running {
		t.Fatalf("error = %v, want one that has the job run again", err)
	}
	f.must(f.transfer.Work(t.Context(), f.p, job))
	f.equal("deals", []string{"Anvils|||||", "Rockets|||||"}, f.stored("deals"))
}

func TestAJobAnswersToTheRightsThatItsMemberHasByThen(t *testing.T) {
	t.Parallel()
	f := setup(t)
	job, demoted := f.confirmed(), f.p
	demoted.Rights, _ = access.BuiltIn(access.ViewerRole)
	f.must(f.transfer.Work(t.Context(), demoted, job))
	f.equal("deals", []string(nil), f.stored("deals"))
	f.equal("failure", true, strings.HasPrefix(f.status(job.Transfer).Failure, "Access denied"))
}

func TestProgressCountsRows(t *testing.T) {
	t.Parallel()
	f := setup(t)
	var reports []string
	ctx := transfer.WithProgress(t.Context(), func(progress transfer.Progress) { reports = append(reports, progress.String()) })
	file := strings.NewReader("name\n" + strings.Repeat("Anvils\n", 1001))
	_, err := f.transfer.Import(ctx, f.p, transfer.Import{Object: "deals", File: file, Mapping: everyRowIsNew})
	f.must(err)
	exported, err := f.transfer.Export(ctx, f.p, "deals")
	f.must(err)
	f.must(exported.Close())
	f.equal("reports", []string{
		"Reading the file…", "Waiting for its turn…",
		"Importing: 0 of 1,001 rows (0%)", "Importing: 500 of 1,001 rows (49%)", "Importing: 1,000 of 1,001 rows (99%)", "Finishing…",
		"Exporting: 0 of 1,001 rows (0%)", "Exporting: 500 of 1,001 rows (49%)", "Exporting: 1,000 of 1,001 rows (99%)",
	}, slices.Compact(reports))
}

func TestAnExportIsDownloadedOnlyWhileAllOfItMayBeRead(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.load("deals", "name,company\nAnvils,Initech\n", transfer.Mapping{CreateRelated: true}, counts{Created: 1})
	status, err := f.transfer.BeginExport(t.Context(), f.p, "deals")
	f.must(err)
	file, _, err := f.transfer.Download(t.Context(), f.p, status.ID)
	f.must(err)
	content, err := io.ReadAll(file)
	f.must(err)
	f.must(file.Close())
	f.equal("download", f.export("deals"), string(content))

	for object, want := range map[string]fault.Code{"deals": fault.Conflict, "companies": fault.NotFound} {
		narrowed := f.p
		narrowed.Rights = access.Rights{Objects: map[string][]access.Action{object: {access.Read}}}
		_, _, err = f.transfer.Download(t.Context(), narrowed, status.ID)
		tenanttest.Expect(t, "reading only "+object, err, want)
	}
	_, _, err = f.transfer.Download(t.Context(), f.Member(f.p, access.AdminRole), status.ID)
	tenanttest.Expect(t, "another member", err, fault.NotFound)
}

func TestAnUploadIsOnlyItsMembers(t *testing.T) {
	t.Parallel()
	f := setup(t)
	id := f.upload("name\nAnvils\n")
	for _, other := range []access.Principal{f.Member(f.p, access.AdminRole), f.Workspace("globex")} {
		_, err := f.transfer.Status(t.Context(), other, id)
		tenanttest.Expect(t, "reading", err, fault.NotFound)
		tenanttest.Expect(t, "importing", f.transfer.ImportUpload(t.Context(), other, id, transfer.Mapping{}, false), fault.NotFound)
		_, err = f.transfer.Discard(t.Context(), other, id)
		f.must(err)
	}
	f.equal("its file", "deals\ufffd.csv", f.status(id).Filename)
}

func TestUploadsDoNotPileUp(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.upload("name\nOldest\n")
	stale := f.upload("name\nStale\n")
	for range transfer.MaxFiles - 1 {
		f.upload("name\nFresh\n")
	}
	f.equal("kept", []bool{false, true}, []bool{f.Stores("Oldest"), f.Stores("Stale")})

	f.Exec(`UPDATE transfers SET started_at = now() - interval '25 hours' WHERE id = ?`, stale)
	_, err := f.transfer.Status(t.Context(), f.p, stale)
	tenanttest.Expect(t, "a stale upload", err, fault.NotFound)
	f.must(f.transfer.Sweep(t.Context()))
	f.equal("kept after a sweep", []bool{false, true}, []bool{f.Stores("Stale"), f.Stores("Fresh")})

	for range transfer.MaxFiles {
		f.upload(largeFile)
	}
	_, err = f.transfer.Upload(t.Context(), f.p, "deals", "more.csv", strings.NewReader(largeFile))
	tenanttest.Expect(t, "one more than may be under way", err, fault.Throttled)
}
