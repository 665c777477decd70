package record_test

import (
	"testing"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

func TestAnUndoneLinkFollowsTheMergesSince(t *testing.T) {
	t.Parallel()
	f := setup(t)
	first, second := f.create("companies", `{"name":"First"}`), f.create("companies", `{"name":"Second"}`)
	last, revived := f.create("companies", `{"name":"Last"}`), f.create("companies", `{"name":"Revived"}`)
	ada, bo := f.create("contacts", `{"name":"Ada","company":"First"}`), f.create("contacts", `{"name":"Bo","company":"Revived"}`)
	assistant, mistakes := f.assistant()
	f.check(f.update(assistant, ada, `{"company":null}`))
	f.check(f.update(assistant, bo, `{"company":null}`))

	_, err := f.merge(f.owner, second, first, nil)
	f.check(err)
	_, err = f.merge(f.owner, last, second, nil)
	f.check(err)
	// This one is in the trash on its own account, and no longer through its merge.
	_, err = f.merge(f.owner, last, revived, nil)
	f.check(err)
	f.write(f.owner, record.Write{Action: record.Restore, Items: []record.Item{{Ref: revived.String()}}})
	f.trash(revived)

	f.undo(f.owner, mistakes)
	f.expectShown(ada, "Ada|Last")
	f.expectShown(bo, "Bo|Revived")
	if again := f.preview(f.owner, mistakes); again.Possible() || again.Contested.Count > 0 {
		t.Errorf("a second undo finds %+v", again)
	}
}

func TestALinkThatAMergeMissedOutlivesThePurge(t *testing.T) {
	t.Parallel()
	f := setup(t)
	kept, duplicate := f.create("companies", `{"name":"Kept"}`), f.create("companies", `{"name":"Duplicate"}`)
	ada := f.create("contacts", `{"name":"Ada","email":"ada@acme.example"}`)
	_, err := f.records.Import(t.Context(), f.owner, record.Import{
		Object: "contacts", Match: "email",
		Rows: func(yield func(record.ImportRow, error) bool) {
			yield(record.ImportRow{Line: 2, Data: values(`{"email":"ada@acme.example","company":"Duplicate"}`)}, nil)
		},
		BeforeCommit: func(*db.Tx, record.Imported) error {
			_, err := f.merge(f.owner, kept, duplicate, nil)
			return err
		},
	})
	f.check(err)
	f.expectShown(ada, "Ada|ada@acme.example|Duplicate")

	f.Exec(`UPDATE records SET trashed_at = trashed_at - interval '31 days'; UPDATE record_batches SET at = at - interval '31 days'`)
	f.check(f.records.PurgeTrash(t.Context()))
	f.expectShown(ada, "Ada|ada@acme.example|Kept")
}
