package record_test

import "testing"

func TestARemovedOptionIsRestoredAfterItsNamesakeIsRenamed(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx, status := t.Context(), ofThings("status")
	thing := f.create("things", `{"name":"a","status":"new"}`)
	f.check(f.records.RemoveOption(ctx, f.owner, status, "new", ""))
	f.check(f.records.AddOption(ctx, f.owner, status, "new"))
	f.check(f.records.RenameOption(ctx, f.owner, status, "new", "fresh"))
	f.check(f.records.RestoreOption(ctx, f.owner, status, f.outline(status).Removed.Options[0].Batch))
	expectSame(t, "the value", f.valueOf(thing, "status"), `"fresh"`)
}
