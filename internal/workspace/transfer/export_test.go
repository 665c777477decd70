package transfer_test

import (
	"context"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/transfer"
)

func (f fixture) defineEveryType() {
	f.t.Helper()
	f.must(f.records.CreateObject(f.t.Context(), f.p, record.Object{Name: "sites", Attributes: []*record.Attribute{
		{Name: "name", Type: record.Text, Required: true},
		{Name: "notes", Type: record.Textarea},
		{Name: "phone", Type: record.Phone},
		{Name: "area", Type: record.Number},
		{Name: "score", Type: record.Rating},
		{Name: "open", Type: record.Checkbox},
		{Name: "built", Type: record.Date},
		{Name: "seen", Type: record.Datetime},
		{Name: "rent", Type: record.Currency},
		{Name: "deposit", Type: record.Currency},
		{Name: "tags", Type: record.Multiselect, Options: []string{"a; b", "c, d", "-e", "f"}},
		{Name: "address", Type: record.Location},
		{Name: "keeper", Type: record.User},
		{Name: "tenants", Type: record.Relation, Target: "companies", Many: true},
	}}))
}

func TestAnExportImportsAsTheSameValues(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.defineEveryType()
	f.load("sites", `Name,Notes,Phone,Area,Score,Open,Built,Seen,Rent,Deposit,Currency,Tags,Street,City,Zip,Latitude,Longitude,Keeper,Tenants
=SUM(A1),"- one
- ""two""
",+49 30 1234,-1.234,4,yes,3 Apr 2026,2026-07-01 12:00,(12.50),7,KWD,"-e; ""a; b""; c, d",1 Main St,Bern,03011,46.948,"-7,4474",me,"Acme, Inc.; ""A; B"""
't Hooft,@home,,0.5,,no,,,,,,"f,-e",,,,,,,
`, transfer.Mapping{CreateRelated: true, TimeZone: "Europe/Berlin"}, counts{Created: 2})

	want := `id,name,notes,phone,area,score,open,built,seen,rent,rent.currency,deposit,deposit.currency,tags,` +
		`address,address.city,address.region,address.postal_code,address.country,address.latitude,address.longitude,keeper,tenants,created_at,updated_at
'=SUM(A1),"'- one
- ""two""
",'+49 30 1234,-1.2340,4,true,2026-04-03,2026-07-01T10:00:00Z,-12.5000,KWD,7.0000,KWD,"'-e; ""a; b""; ""c, d""",1 Main St,Bern,,03011,,46.9480,-7.4474,` +
		f.p.Member.Name + `,"""Acme, Inc.""; ""A; B"""
't Hooft,'@home,,0.5,,false,,,,,,,"f; -e",,,,,,,,,
`
	exported := f.export("sites")
	f.equal("export", want, withoutIDsAndTimes(exported))
	again := f.load("sites", exported, transfer.Mapping{}, counts{Unchanged: 2})
	f.equal("skipped", []string{"created_at", "updated_at"}, again.Skipped())

	other := f.as(f.Workspace("globex"))
	other.defineEveryType()
	other.load("sites", exported, transfer.Mapping{CreateRelated: true}, counts{Created: 2})
	other.load("sites", exported, transfer.Mapping{}, counts{Unchanged: 2})
	f.equal("in another workspace", f.stored("sites"), other.stored("sites"))
}

func TestALinkThatItsNameWouldNotFindKeepsItsReference(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.load("companies", "name,domain\nAcme,a.example\nACME,b.example\na.example,c.example\nGlobex,\n", transfer.Mapping{}, counts{Created: 4})
	f.load("contacts", "name,company\nA,a.example\nB,b.example\nC,c.example\nD,Globex\n", transfer.Mapping{}, counts{Created: 4})

	exported := f.export("contacts")
	f.equal("links with a reference", 3, strings.Count(exported, " (record:"))
	f.load("contacts", exported, transfer.Mapping{}, counts{Unchanged: 4})
}

func TestAFailedExportReturnsNoFile(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.load("companies", "name\nAcme\n", transfer.Mapping{}, counts{Created: 1})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if file, err := f.transfer.Export(ctx, f.p, "companies"); file != nil || err == nil {
		t.Errorf("Export = %v, %v; want only an error", file, err)
	}
}
