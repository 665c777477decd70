package record_test

import (
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

func TestValuesReadBackInOneForm(t *testing.T) {
	t.Parallel()
	f := setup(t)
	acme := f.create("companies", `{"name":"Acme","domain":"acme.example"}`)
	acmeLink := `{"id":"` + acme.String() + `","label":"Acme"}`
	ownerLink := `{"id":"user:` + f.owner.Member.ID.String() + `","label":"` + f.owner.Member.Name + `"}`
	id := f.create("things", `{"name":"One"}`)

	for _, tc := range []struct{ attribute, input, want string }{
		{"text", `"  O'Brien; DROP TABLE \\ \"x\" {a,b} <b> "`, `"O'Brien; DROP TABLE \\ \"x\" {a,b} <b>"`},
		{"text", `10115`, `"10115"`},
		{"text", `"NULL"`, `"NULL"`},
		{"text", `"` + strings.Repeat("é", 1000) + `"`, `"` + strings.Repeat("é", 1000) + `"`},
		{"text", `"\n "`, `null`},
		{"email", `"Ada@Acme.example"`, `"Ada@Acme.example"`},
		{"url", `"acme.example/a?b=1"`, `"https://acme.example/a?b=1"`},
		{"richtext", `"  # Title\n\ntext\n"`, `"  # Title\n\ntext\n"`},
		{"number", `"12.50"`, `12.5`},
		{"number", `-1e3`, `-1000`},
		{"number", `9007199254740991`, `9007199254740991`},
		{"number", `0`, `0`},
		{"rating", `4.0`, `4`},
		{"checkbox", `"TRUE"`, `true`},
		{"checkbox", `false`, `false`},
		{"date", `"2024-02-29"`, `"2024-02-29"`},
		{"date", `"2026-03-31T00:00:00+02:00"`, `"2026-03-31"`},
		{"datetime", `"2026-03-31T14:30:00+02:00"`, `"2026-03-31T12:30:00Z"`},
		{"datetime", `"2026-03-31 14:30Z"`, `"2026-03-31T14:30:00Z"`},
		{"date", `"2026-03-31T00:00"`, `"2026-03-31"`},
		{"phone", `"+44 (0)20 7946-0958 ext. 12"`, `"+44 (0)20 7946-0958 ext. 12"`},
		{"money", `{"amount":12.5,"currency":"eur"}`, `{"amount":"12.50","currency":"EUR"}`},
		{"money", `"JPY 1200"`, `{"amount":"1200","currency":"JPY"}`},
		{"money", `{"amount":99999999999999.9999,"currency":"USD"}`, `{"amount":"99999999999999.9999","currency":"USD"}`},
		{"status", `"active"`, `"Active"`},
		{"tags", `["Blue","red","blue",""]`, `["blue","red"]`},
		{"tags", `"green"`, `["green"]`},
		{"tags", `[]`, `null`},
		{"place", `"1 Main St"`, `{"address":"1 Main St"}`},
		{"place", `{"city":"Oslo","latitude":59.9,"longitude":0}`, `{"city":"Oslo","latitude":59.9,"longitude":0}`},
		{"place", `{"city":""}`, `null`},
		{"owner", `"me"`, ownerLink},
		{"owner", `"` + f.owner.Member.ID.String() + `"`, ownerLink},
		{"watchers", `["OWNER@acme.example",` + ownerLink + `]`, `[` + ownerLink + `]`},
		{"company", `"ACME.example"`, acmeLink},
		{"company", `null`, `null`},
		{"suppliers", `["acme","` + acme.String() + `",` + acmeLink + `]`, `[` + acmeLink + `]`},
	} {
		if err := f.update(f.owner, id, `{%q:%s}`, tc.attribute, tc.input); err != nil {
			t.Errorf("%s = %.60s: %v", tc.attribute, tc.input, err)
		} else if got := canonical(f.get(id).Values[tc.attribute]); got != tc.want {
			t.Errorf("%s = %.60s reads back as %.200s, want %.200s", tc.attribute, tc.input, got, tc.want)
		}
	}

	before := f.get(id)
	written := f.write(f.owner, record.Write{Action: record.Update, Items: []record.Item{{Ref: id.String(), Data: before.Values}}})
	if got := written.Records[0]; got.Outcome != record.Unchanged || got.Version != before.Version {
		t.Errorf("writing back what was read gave %+v, want no change", got)
	}
}

func TestBadValuesChangeNothing(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.create("companies", `{"name":"Twin"}`)
	f.create("companies", `{"name":"twin"}`)
	contact := f.create("contacts", `{"name":"Not a company"}`)
	id := f.create("things", `{"name":"One"}`)
	long := `"` + strings.Repeat("x", record.MaxLongTextBytes) + `"`

	for _, tc := range []struct {
		data string
		code fault.Code
		says string
	}{
		{`"name":null`, fault.ValueInvalid, "name is required"},
		{`"colour":"red"`, fault.ValueInvalid, "name, code, text"},
		{`"created_at":"2020-01-01"`, fault.Immutable, "created_at"},
		{`"text":"a\u0000b"`, fault.ValueInvalid, "control character"},
		{`"text":["a","b"]`, fault.ValueInvalid, "not text"},
		{`"text":"` + strings.Repeat("x", record.MaxTextBytes+1) + `"`, fault.TooLarge, "2,000"},
		{`"textarea":` + long + `,"richtext":` + long + `,"more":` + long, fault.TooLarge, "together"},
		{`"email":"Ada <ada@acme.example>"`, fault.ValueInvalid, "e-mail"},
		{`"url":"javascript:alert(1)"`, fault.ValueInvalid, "http"},
		{`"url":"javascript://acme.example/%0aalert(1)"`, fault.ValueInvalid, "http"},
		{`"number":"1,5"`, fault.ValueInvalid, "not a number"},
		{`"number":1e999999999`, fault.ValueInvalid, "not a number"},
		{`"number":12345678901234567891`, fault.ValueInvalid, "digits"},
		{`"rating":6`, fault.ValueInvalid, "0 to 5"},
		{`"checkbox":"maybe"`, fault.ValueInvalid, "true or false"},
		{`"date":"2026-02-30"`, fault.ValueInvalid, "ISO 8601"},
		{`"date":"03/04/2026"`, fault.ValueInvalid, "ISO 8601"},
		{`"date":"0000-01-01"`, fault.ValueInvalid, "ISO 8601"},
		{`"date":"2026-03-31T23:00:00Z"`, fault.ValueInvalid, "time of day"},
		{`"datetime":"2026-03-31T14:30"`, fault.ValueInvalid, "no offset"},
		{`"phone":"call me"`, fault.ValueInvalid, "phone"},
		{`"money":12`, fault.ValueInvalid, "names no currency"},
		{`"money":"12 ABC"`, fault.ValueInvalid, "ISO 4217"},
		{`"money":"0.00001 EUR"`, fault.ValueInvalid, "4 after"},
		{`"status":"closed"`, fault.ValueInvalid, "new, Active, done"},
		{`"place":{"latitude":91,"longitude":0}`, fault.ValueInvalid, "latitude"},
		{`"place":{"city":"a\u0000"}`, fault.ValueInvalid, "control character"},
		{`"owner":"nobody@acme.example"`, fault.ValueInvalid, "no member"},
		{`"company":"Nobody"`, fault.ValueInvalid, "no record called"},
		{`"company":"Twin"`, fault.ValueInvalid, "several"},
		{`"company":"` + contact.String() + `"`, fault.ValueInvalid, "no record with that id"},
	} {
		err := f.update(f.owner, id, `{"code":"changed",%s}`, tc.data)
		if fault.CodeOf(err) != tc.code || !strings.Contains(err.Error(), tc.says) {
			t.Errorf("%.60s: got %s %v, want %s with %q", tc.data, fault.CodeOf(err), err, tc.code, tc.says)
		}
	}
	if r := f.get(id); r.Version != 1 || len(r.Values) != 1 {
		t.Errorf("the record became version %d with %s", r.Version, canonical(r.Values))
	}
}

// The search index holds a megabyte of words, and pairs of distinct characters make the most of them.
func TestTheLargestRecordCanBeIndexed(t *testing.T) {
	t.Parallel()
	f := setup(t)
	var texts [3]strings.Builder
	for i := range record.MaxRecordBytes/3 - 50 {
		texts[i%3].WriteRune(rune(0x4e00 + (i*i/7+i)%20011))
	}
	f.create("things", `{"name":"Large","textarea":%q,"richtext":%q,"more":%q}`, &texts[0], &texts[1], &texts[2])

	end := []rune(texts[2].String())
	hits, err := f.records.Search(t.Context(), f.owner, record.Search{Text: string(end[len(end)-4:]), Limit: 5})
	if err != nil || len(hits) != 1 {
		t.Errorf("a search for its last words gave %v, %v", hits, err)
	}
}
