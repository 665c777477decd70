package offboard

import (
	"archive/zip"
	"compress/flate"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/transfer"
)

// Export writes a workspace, as of one moment, as a zip file. docs/operating.md describes it.
func Export(ctx context.Context, database *db.DB, workspace access.Workspace, to io.Writer) error {
	operator := access.Operator(workspace)
	err := database.Tenant(ctx, workspace.ID, func(tx *db.Tx) error {
		return audit.Append(tx, operator, audit.Change{Action: "workspace.export"})
	})
	if err != nil {
		return err
	}
	a := &archive{operator: operator, zip: zip.NewWriter(to), made: time.Now(), taken: map[string]bool{}}
	// One compressor for all entries, as making one costs more than compressing a small file.
	compressor, _ := flate.NewWriter(nil, flate.BestSpeed) // it fails only for a bad level
	a.zip.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		compressor.Reset(w)
		return compressor, nil
	})
	err = database.Snapshot(ctx, func(frozen *db.DB) error {
		a.db = frozen
		if err := a.addObjects(ctx); err != nil {
			return err
		}
		// A change of schema may rewrite a key table, which then looks empty to an older snapshot.
		if err := a.requireSameSchema(ctx, database); err != nil {
			return err
		}
		for _, table := range slices.Sorted(maps.Keys(Exported)) {
			if err := a.addTable(ctx, table); err != nil {
				return fmt.Errorf("export %s: %w", table, err)
			}
		}
		return a.addFiles(ctx)
	})
	if err != nil {
		return err
	}
	return a.zip.Close()
}

// archive reads as the tenant, so row-level security keeps other workspaces out of it.
type archive struct {
	db       *db.DB
	operator access.Principal
	zip      *zip.Writer
	made     time.Time
	// taken holds the paths of files and their folders, as a disk that ignores case sees them.
	taken map[string]bool
}

func (a *archive) create(name string) (io.Writer, error) {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: a.made}
	header.SetMode(0o600)
	return a.zip.CreateHeader(header)
}

func (a *archive) add(name string, content io.Reader) error {
	entry, err := a.create(name)
	if err == nil {
		_, err = io.Copy(entry, content)
	}
	return err
}

func (a *archive) addObjects(ctx context.Context) error {
	records := record.New(a.db)
	objects, err := records.Objects(ctx, a.operator)
	if err != nil {
		return err
	}
	for _, object := range objects {
		sheet, err := transfer.New(a.db, records).Export(ctx, a.operator, object.Name)
		if err != nil {
			return fmt.Errorf("export %s: %w", object.Name, err)
		}
		if err := errors.Join(a.add("records/"+object.Name+".csv", sheet), sheet.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (a *archive) requireSameSchema(ctx context.Context, live *db.DB) error {
	var version int64
	err := live.TenantBatch(ctx, a.operator.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(`SELECT schema_version FROM workspaces`).QueryRow(func(row pgx.Row) error { return row.Scan(&version) })
	})
	if err == nil && version != a.operator.Workspace.SchemaVersion {
		return errors.New("the workspace's schema was changed during the export; run it again")
	}
	return err
}

func (a *archive) addTable(ctx context.Context, table string) error {
	entry, err := a.create("data/" + table + ".jsonl")
	if err != nil {
		return err
	}
	return a.db.Tenant(ctx, a.operator.Workspace.ID, func(tx *db.Tx) error {
		var columns string
		err := tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FROM pg_attribute
				WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped AND atttypid <> 'bytea'::regtype AND attname <> ALL ($2::text[])`,
				table, append([]string{"workspace_id"}, Exported[table]...)).QueryRow(func(row pgx.Row) error { return row.Scan(&columns) })
		})
		if err != nil {
			return err
		}
		return tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`SELECT row_to_json(t)::text || E'\n' FROM (SELECT ` + columns + ` FROM ` + table + `) t`).Query(func(rows pgx.Rows) error {
				for rows.Next() {
					if _, err := entry.Write(rows.RawValues()[0]); err != nil {
						return err
					}
				}
				return rows.Err()
			})
		})
	})
}
