package transfer_test

import (
	"strings"
	"testing"
	"testing/iotest"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
	"github.com/postern-mcp/postern/internal/workspace/sheet"
	"github.com/postern-mcp/postern/internal/workspace/transfer"
)

func TestOtherProgramsHeadersNeedNoRules(t *testing.T) {
	t.Parallel()
	f := setup(t)
	want := map[string]string{
		"contacts":  "Ada Byron|ada@a.example|+1 415 555 0100|Acme, Inc.|",
		"companies": "Globex|globex.example|",
		"deals":     "Anvils|1250.50 EUR|won|Acme, Inc.|2026-03-25|",
	}
	f.load("companies", "name\n\"Acme, Inc.\"\n", transfer.Mapping{}, counts{Created: 1})
	seen := map[string]bool{}
	for _, tc := range []struct{ object, skipped, file string }{
		{"contacts", "Record ID", "Record ID,Last Name,First Name,Email,Phone Number,Associated Company\n51,Byron,Ada,ada@a.example,+1 415 555 0100,\"Acme, Inc.\""},
		{"contacts", "Id Title", "Id,FirstName,LastName,Title,Account Name,Phone,Email\n003A,Ada,Byron,CTO,\"Acme, Inc.\",+1 415 555 0100,ada@a.example"},
		{"contacts", "", "Person - Name,Person - Organization,Person - Email - Work,Person - Phone - Work\nAda Byron,\"Acme, Inc.\",ada@a.example,'+1 415 555 0100"},
		{"contacts", "", "Record,Email addresses,Phone numbers,Company > Name\nAda Byron,ada@a.example,+1 415 555 0100,\"Acme, Inc.\""},
		{"companies", "Company owner", "Company name,Company owner,Company Domain Name\nGlobex,Bo,globex.example"},
		{"companies", "", "Account Name,Website\nGlobex,globex.example"},
		{"deals", "", "Deal Name,Deal Stage,Close Date,Amount,Currency,Associated Company\nAnvils,Closed won,2026-03-25 14:30,1250.5,EUR,\"Acme, Inc.\""},
		{"deals", "", "Opportunity Name,Account Name,Amount Currency,Amount,Close Date,Stage\nAnvils,\"Acme, Inc.\",EUR,\"1,250.50\",3/25/2026,Closed Won"},
		{"deals", "", "Deal - Title,Deal - Value,Deal - Currency of Value,Deal - Stage,Deal - Organization,Deal - Expected close date\nAnvils,1250.5,eur,Won,\"Acme, Inc.\",2026-03-25"},
		{"deals", "", "\ufeffPipeline;;;;\r\n;;;;\r\nNAME ;Amount (€);STAGE;Company;Close date\r\nAnvils;1.250,50;WON;acme, inc.;25.03.2026\r\n;;;;\r\n"},
	} {
		// Only the first file for an object creates its record. That the others change nothing shows that they read the same.
		expected := counts{Unchanged: 1}
		if !seen[tc.object] {
			expected, seen[tc.object] = counts{Created: 1}, true
		}
		result := f.load(tc.object, tc.file, f.rules("*=skip"), expected)
		f.equal("skipped from "+tc.file, tc.skipped, strings.Join(result.Skipped(), " "))
		stored := f.stored(tc.object)
		f.equal("stored from "+tc.file, want[tc.object], stored[len(stored)-1])
	}
}

func TestTextThatLooksTheSameIsTheSame(t *testing.T) {
	t.Parallel()
	f := setup(t)
	const file = "name,stage,company\nCafé lighting,Closed Won,Müller GmbH\n"
	f.load("deals", file, transfer.Mapping{CreateRelated: true}, counts{Created: 1})

	f.load("deals", strings.NewReplacer(" ", "\u00a0", "é", "e\u0301", "ü", "u\u0308").Replace(file), transfer.Mapping{}, counts{Unchanged: 1})

	edited := strings.Replace(f.export("deals"), "Café lighting", "10\u00a0km", 1)
	f.load("deals", edited, transfer.Mapping{}, counts{Updated: 1})
	f.equal("a hard space in an export", []string{"10\u00a0km||won|Müller GmbH||"}, f.stored("deals"))
}

func TestAnUnknownCurrencyIsNamed(t *testing.T) {
	t.Parallel()
	f := setup(t)
	_, err := f.try("deals", "name,amount,currency\nAnvils,5,Euro\nRope,7,Euro\n", transfer.Mapping{})
	f.refused(err, `Lines 2 and 3: amount: "EURO" is not a currency.`)
}

func TestRulesOverrideSuggestions(t *testing.T) {
	t.Parallel()
	f := setup(t)
	mapping := f.rules("nom+prénom=name", "Name=skip", "Net+VAT=amount", "Phase=stage", "stage[Gagné]=Won", "stage[Open]=skip", "A+B=notes")
	mapping.Currency = "cad"
	f.load("deals", "Prénom,Nom,Name,Net+VAT,Phase,A,B\nAda,Byron,x,$5,gagné,one,two\n,Bo,y,7 €,Open,,two\n", mapping, counts{Created: 2})
	f.equal("deals", []string{"Byron Ada|5.00 CAD|won|||one\n\ntwo", "Bo|7.00 EUR||||two"}, f.stored("deals"))
}

func TestWhatIsWrongOrUnclearIsRefusedAndNothingIsStored(t *testing.T) {
	t.Parallel()
	f := setup(t)
	for _, tc := range []struct {
		file    string
		mapping transfer.Mapping
		want    string
	}{
		{"name,Amuont,Blank\nA,5,\n", transfer.Mapping{}, `takes the data in "Amuont". Expected: a mapping for each such column, like "Amuont=ATTRIBUTE", or "*=skip"`},
		{"name,close_date\nA,\n\nB,03/04/2026\nC,05/06/2026\n", transfer.Mapping{}, `Lines 4 and 5: close_date: "03/04/2026" could be 3 April 2026 or 4 March 2026, and its column does not say which. Set the date order. (--date-order)`},
		{"name,amount\nA,1.234 EUR\n", transfer.Mapping{}, `Line 2: amount: "1.234 EUR" could be 1.234 or 1234`},
		{"name,amount\nA,5\n", transfer.Mapping{}, `names no currency. Set the default currency, or map a column of currencies. (--currency)`},
		{"name,amount\nA,$5\n", transfer.Mapping{Currency: "EUR"}, `"$" could be USD, CAD or another currency`},
		{"name,amount,currency\nA,€5,USD\n", transfer.Mapping{}, "is in EUR, but the row's currency is USD"},
		{"name,stage\nA,won\nB,Proposal\n", transfer.Mapping{}, `Line 3: stage: "Proposal" is not an option of stage. Map it to one of: lead, qualified, won, lost. (--map "stage[Proposal]=OPTION")`},
		{"name,company\nA,Initech\n", transfer.Mapping{}, "(--create-related)"},
		{"name,company\nA,Initech\n,Initech\n", transfer.Mapping{CreateRelated: true}, "Line 3: "},
		{"name,amount\nA,5 EUR\nTotal,5 EUR\n", transfer.Mapping{}, "Line 3: This looks like a row of totals"},
		{"notes\nx\n", transfer.Mapping{}, "No column is mapped to name"},
		{"name\nA\n", f.rules("Nome=name"), `no column "Nome"`},
		{"name\nA\n", f.rules("name=title"), `no attribute "title"`},
		{"name,a,b\nA,1,2\n", f.rules("a+b=amount"), "takes one column"},
		{"name\nA\n", f.rules("stage[x]=y"), `"y" is not an option`},
		{"name\nA\n", transfer.Mapping{DateOrder: "us"}, "not a date order"},
		{"name\nA\n", transfer.Mapping{TimeZone: "Local"}, "not a time zone"},
		{"name\nA\n", transfer.Mapping{Match: "name"}, "name"},
	} {
		_, err := f.try("deals", tc.file, tc.mapping)
		f.refused(err, tc.want)
	}
	f.equal("stored", []string(nil), append(f.stored("deals"), f.stored("companies")...))
}

func TestEvidenceCountsFromAnywhereInTheColumn(t *testing.T) {
	t.Parallel()
	f := setup(t)
	file := "name;amount;close_date\nFirst;1.234;03/04/2026\n" + strings.Repeat("Filler;;\n", 100) + "Last;0,5;25/04/2026\n"
	// The reader cannot seek, like a pipe.
	_, err := f.transfer.Import(t.Context(), f.p, transfer.Import{
		Object: "deals", File: iotest.HalfReader(strings.NewReader(file)), Mapping: transfer.Mapping{Currency: "EUR"},
	})
	f.must(err)
	f.equal("the first deal", "First|1234.00 EUR|||2026-04-03|", f.stored("deals")[0])

	settings := transfer.Mapping{Currency: "EUR", DateOrder: sheet.MonthFirst, DecimalMark: sheet.Point}
	f.load("deals", "name;amount;close_date\nSet;1.234;03/04/2026\n", settings, counts{Created: 1})
	f.equal("the last deal", "Set|1.234 EUR|||2026-03-04|", f.stored("deals")[102])
}

func TestImportingAgainUpdatesAndNeverDuplicates(t *testing.T) {
	t.Parallel()
	f := setup(t)
	const file = "name,email,phone,company\nAda,ada@a.example,555 0100,Acme\nBo,,555 0101,acme\n"
	first := f.load("contacts", file, transfer.Mapping{CreateRelated: true}, counts{Created: 2})
	f.equal("companies made", 1, first.Related)
	f.load("contacts", file, transfer.Mapping{}, counts{Unchanged: 2})

	const change = "name,email,phone\nAda Byron,ADA@a.example,\n"
	preview, err := f.transfer.Import(t.Context(), f.p, transfer.Import{Object: "contacts", File: strings.NewReader(change), DryRun: true})
	f.must(err)
	f.equal("preview", "Dry run, nothing was stored. 0 created, 1 updated, 0 unchanged.", preview.String())
	f.equal("sample", []transfer.SampleRow{{Line: 2, Values: []string{"Ada Byron", "ADA@a.example", ""}}}, preview.Sample.Rows)
	f.equal("after the preview", "Ada|ada@a.example|555 0100|Acme|", f.stored("contacts")[0])

	f.load("contacts", change, transfer.Mapping{}, counts{Updated: 1})
	f.equal("contacts", []string{"Ada Byron|ADA@a.example|555 0100|Acme|", "Bo||555 0101|Acme|"}, f.stored("contacts"))

	// Deals have no unique attribute.
	const deals = "name,stage\nRenewal,won\nRenewal,lost\n"
	f.load("deals", deals, transfer.Mapping{}, counts{Created: 2})
	f.load("deals", deals, transfer.Mapping{}, counts{Unchanged: 2})
	f.load("deals", strings.Replace(f.export("deals"), "lost", "lead", 1), transfer.Mapping{}, counts{Updated: 1, Unchanged: 1})
	f.load("deals", deals, transfer.Mapping{Match: transfer.NoMatch}, counts{Created: 2})
}

func TestRights(t *testing.T) {
	t.Parallel()
	f := setup(t)
	_, err := f.as(f.Member(f.p, access.ViewerRole)).try("contacts", "name\nAda\n", transfer.Mapping{})
	tenanttest.Expect(t, "a viewer's import", err, fault.AccessDenied)

	f.load("contacts", "name,company\nAda,Acme\n", transfer.Mapping{CreateRelated: true}, counts{Created: 1})
	narrow := f.as(f.MemberWith(f.p, access.Rights{Objects: map[string][]access.Action{"contacts": {access.Read}}}))
	f.equal("an export without companies", "id,name,email,phone,notes,created_at,updated_at\nAda,,,\n", withoutIDsAndTimes(narrow.export("contacts")))
	_, err = f.transfer.Export(t.Context(), narrow.p, "companies")
	tenanttest.Expect(t, "an export of a hidden object", err, fault.AccessDenied)
}

func TestParseMapRefusesOtherForms(t *testing.T) {
	t.Parallel()
	for _, value := range []string{"", "email", "=email", "Email=", "*=name"} {
		_, err := transfer.ParseMap([]string{value})
		tenanttest.Expect(t, value, err, fault.ValueInvalid)
	}
}
