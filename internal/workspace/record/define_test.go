package record_test

import (
	"testing"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

func TestBadDefinitionsAreRefused(t *testing.T) {
	t.Parallel()
	f := setup(t)
	title := &record.Attribute{Name: "name", Type: record.Text, Required: true}
	for _, a := range []record.Attribute{
		{Name: "name", Type: record.Text},
		{Name: "id", Type: record.Text},
		{Name: "created_at", Type: record.Date},
		{Name: `a"; DROP TABLE records`, Type: record.Text},
		{Name: "a", Type: "colour"},
		{Name: "a", Type: record.Number, Format: record.Email},
		{Name: "a", Type: record.Checkbox, Unique: true},
		{Name: "a", Type: record.Text, Many: true},
		{Name: "a", Type: record.Relation, Target: "nothing"},
		{Name: "a", Type: record.Select},
		{Name: "a", Type: record.Select, Options: []string{"Yes", "yes"}},
	} {
		wantCode(t, f.records.CreateObject(t.Context(), f.owner, record.Object{Name: "bad", Attributes: []*record.Attribute{title, &a}}), fault.ValueInvalid)
	}
	wantCode(t, f.records.CreateObject(t.Context(), f.owner, record.Object{Name: "bad"}), fault.ValueInvalid)
	wantCode(t, f.records.CreateObject(t.Context(), f.owner, things), fault.Duplicate)
	good := record.Object{Name: "good", Attributes: []*record.Attribute{title}}
	wantCode(t, f.records.CreateObject(t.Context(), f.Member(f.owner, access.MemberRole), good), fault.AccessDenied)
}

func TestAnotherReplicaSeesANewObjectOnItsNextRequest(t *testing.T) {
	t.Parallel()
	f := setup(t)
	replica := record.New(f.DB)
	_, err := replica.Object(t.Context(), f.Key(f.owner, access.WorkspaceRead), "later")
	wantCode(t, err, fault.NotFound)

	f.check(f.records.CreateObject(t.Context(), f.owner, record.Object{Name: "later", Attributes: things.Attributes[:1]}))

	_, err = replica.Object(t.Context(), f.Key(f.owner, access.WorkspaceRead), "later")
	wantCode(t, err, "")
}
