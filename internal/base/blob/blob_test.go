package blob_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"

	"github.com/postern-mcp/postern/internal/base/blob"
	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func noise(size int64) io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{}), size) }

func count(t *testing.T, database *db.DB) (blobs int64) {
	t.Helper()
	if err := database.Unscoped(t.Context(), func(tx *db.Tx) error { return tx.Table("blobs").Count(&blobs).Error }); err != nil {
		t.Fatal(err)
	}
	return blobs
}

func TestContentComesBackAsItWent(t *testing.T) {
	t.Parallel()
	f := tenanttest.New(t, dbtest.New(t), nil)
	ours, theirs := f.Workspace("acme").Workspace.ID, f.Workspace("globex").Workspace.ID
	for _, size := range []int64{0, 1, 1<<20 - 1, 1 << 20, 2<<20 + 7} {
		want, _ := io.ReadAll(noise(size))
		b, err := blob.Put(t.Context(), f.DB, ours, iotest.HalfReader(bytes.NewReader(want)))
		if sum := sha256.Sum256(want); err != nil || b.Size != size || !bytes.Equal(b.SHA256, sum[:]) {
			t.Fatalf("%d bytes gave %+v, %v", size, b, err)
		}
		content := b.Open(t.Context(), f.DB)
		for _, offset := range []int64{size / 2, 0} {
			if got, err := io.ReadAll(io.NewSectionReader(content, offset, size)); err != nil || !bytes.Equal(got, want[offset:]) {
				t.Errorf("%d bytes from %d: read %d, %v", size, offset, len(got), err)
			}
		}
		b.Workspace = theirs
		if got, err := io.ReadAll(b.Open(t.Context(), f.DB)); len(got) > 0 || size > 0 && err == nil {
			t.Errorf("another workspace read %d bytes, with error %v", len(got), err)
		}
	}
}

func TestOnlyAKeptBlobLasts(t *testing.T) {
	t.Parallel()
	f := tenanttest.New(t, dbtest.New(t), nil)
	ctx, workspace := t.Context(), f.Workspace("acme").Workspace.ID

	if _, err := blob.Put(ctx, f.DB, workspace, noise(blob.MaxSize+1)); fault.CodeOf(err) != fault.TooLarge {
		t.Errorf("one byte too many: %v", err)
	}
	broken := errors.New("the client left")
	if _, err := blob.Put(ctx, f.DB, workspace, io.MultiReader(noise(1<<20+1), iotest.ErrReader(broken))); !errors.Is(err, broken) {
		t.Errorf("a broken upload: %v", err)
	}
	if left := count(t, f.DB); left != 0 {
		t.Errorf("refusals left %d blobs", left)
	}

	put := func() blob.Blob {
		b, err := blob.Put(ctx, f.DB, workspace, noise(10))
		if err != nil {
			t.Fatal(err)
		}
		return b
	}
	kept, damaged := put(), put()
	f.Exec(`DELETE FROM blob_chunks WHERE blob_id = ?`, damaged.ID)
	if f.DB.Tenant(ctx, workspace, damaged.Keep) == nil {
		t.Error("a blob that lost a chunk was kept")
	}
	if err := f.DB.Tenant(ctx, workspace, kept.Keep); err != nil {
		t.Fatal(err)
	}
	kept.Discard(ctx, f.DB)
	f.Exec(`UPDATE blobs SET created_at = now() - interval '1 day'`)
	put() // still arriving
	if err := blob.Sweep(ctx, f.DB); err != nil || count(t, f.DB) != 2 {
		t.Errorf("%d blobs are left, want the kept and the new one: %v", count(t, f.DB), err)
	}
}
