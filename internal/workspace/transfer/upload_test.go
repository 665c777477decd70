package transfer_test

import (
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
	"github.com/postern-mcp/postern/internal/workspace/transfer"
)

func (f fixture) upload(file string) uuid.UUID {
	f.t.Helper()
	id, err := f.transfer.Upload(f.t.Context(), f.p, "deals", "deals\xff.csv", strings.NewReader(file))
	f.must(err)
	return id
}

func TestAnUploadIsImportedOnce(t *testing.T) {
	t.Parallel()
	f := setup(t)
	// The blank lines carry the second row into another chunk.
	id := f.upload("name\nAnvils\n" + strings.Repeat(strings.Repeat(" ", 1000)+"\n", 1100) + "Rockets\n")
	click := func() error {
		return f.transfer.ImportUpload(t.Context(), f.p, id, transfer.Mapping{Match: transfer.NoMatch}, false)
	}
	f.equal("clicks that were answered", 3, tenanttest.Race(t, click, click, click))
	f.must(click())

	f.equal("deals", []string{"Anvils|||||", "Rockets|||||"}, f.stored("deals"))
	upload, err := f.transfer.Uploaded(t.Context(), f.p, id)
	f.must(err)
	if !upload.Imported || upload.Result.Created != 2 || f.Stores("name\nAnvils") {
		t.Errorf("upload = %+v, want its result and not its file", upload)
	}
}

func TestAnUploadIsOnlyItsMembers(t *testing.T) {
	t.Parallel()
	f := setup(t)
	id := f.upload("name\nAnvils\n")
	for _, other := range []access.Principal{f.Member(f.p, access.AdminRole), f.Workspace("globex")} {
		_, err := f.transfer.Uploaded(t.Context(), other, id)
		tenanttest.Expect(t, "reading", err, fault.NotFound)
		tenanttest.Expect(t, "importing", f.transfer.ImportUpload(t.Context(), other, id, transfer.Mapping{}, false), fault.NotFound)
		f.must(f.transfer.Discard(t.Context(), other, id))
	}
	_, err := f.transfer.Uploaded(t.Context(), f.p, id)
	f.must(err)
}

func TestUploadsDoNotPileUp(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.upload("name\nOldest\n")
	stale := f.upload("name\nStale\n")
	for range transfer.MaxUploads - 1 {
		f.upload("name\nFresh\n")
	}
	f.equal("kept", []bool{false, true}, []bool{f.Stores("Oldest"), f.Stores("Stale")})

	f.Exec(`UPDATE uploads SET created_at = now() - interval '25 hours' WHERE id = ?`, stale)
	_, err := f.transfer.Uploaded(t.Context(), f.p, stale)
	tenanttest.Expect(t, "a stale upload", err, fault.NotFound)
	f.must(f.transfer.Sweep(t.Context()))
	f.equal("kept after a sweep", []bool{false, true}, []bool{f.Stores("Stale"), f.Stores("Fresh")})
}
