package tool_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/ref"
	"github.com/postern-mcp/postern/mcp/tool"
)

type item struct {
	Ref  string                    `json:"ref"`
	Data map[string]jsontext.Value `json:"data,omitzero"`
}

type everything struct {
	Text   string         `json:"text,omitzero" max:"10"`
	Patch  *string        `json:"patch,omitzero"`
	Order  string         `json:"order,omitzero" enum:"asc,desc"`
	Limit  int            `json:"limit,omitzero" min:"1" max:"50" default:"20"`
	Count  int64          `json:"count,omitzero"`
	Flag   bool           `json:"flag,omitzero"`
	Refs   []string       `json:"refs,omitzero" min:"1" max:"2"`
	Items  []item         `json:"items,omitzero"`
	One    *item          `json:"one,omitzero"`
	Value  jsontext.Value `json:"value,omitzero" anyOf:"string,number,array"`
	Clear  []string       `json:"clear,omitzero"`
	Target *ref.Ref       `json:"target,omitzero"`
	Bytes  []byte         `json:"bytes,omitzero"`
	Camel  string         `json:"messageId,omitzero"`
	Snake  bool           `json:"dry_run,omitzero"`
	User   string         `json:"userId,omitzero"`
}

var echoEverything = echo[everything]()

func TestArgumentsAreForgiven(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ name, sent, want string }{
		{"absent", ``, `{"limit":20}`},
		{"null", `null`, `{"limit":20}`},
		{"empty string", `""`, `{"limit":20}`},
		{"all in a string", `"{\"limit\":3}"`, `{"limit":3}`},
		{"each in a string", `{"limit":"3","flag":"true","refs":"[\"a\"]","one":"{\"ref\":\"r\"}","items":["{\"ref\":\"s\"}"]}`,
			`{"limit":3,"flag":true,"refs":["a"],"items":[{"ref":"s"}],"one":{"ref":"r"}}`},
		{"a string stays one", `{"text":"[1]","value":"12"}`, `{"text":"[1]","limit":20,"value":"12"}`},
		{"nulls", `{"text":null,"patch":null,"limit":null,"refs":null,"one":null,"value":null}`, `{"limit":20}`},
		{"fillers", `{"order":"","limit":"","refs":[],"items":"","one":{},"target":""}`, `{"limit":20}`},
		{"empty where it means something", `{"patch":"","value":"","one":{"ref":""}}`, `{"patch":"","limit":20,"one":{"ref":""},"value":""}`},
		{"whole numbers", `{"limit":5.0,"count":1e3}`, `{"limit":5,"count":1000}`},
		{"user_id", `{"user_id":{"any":"thing"}}`, `{"limit":20}`},
		{"the other case style", `{"message_id":"m","dryRun":true}`, `{"limit":20,"messageId":"m","dry_run":true}`},
		{"clear as null", `{"clear":null}`, `{"limit":20,"clear":[]}`},
		{"clear as a string", `{"clear":""}`, `{"limit":20,"clear":[]}`},
		{"clear as a list", `{"clear":["a"]}`, `{"limit":20,"clear":["a"]}`},
		{"digits", `{"count":9007199254740993,"value":[0.10,12345678901234567890.12345678901234567890,1e999]}`,
			`{"limit":20,"count":9007199254740993,"value":[0.10,12345678901234567890.12345678901234567890,1e999]}`},
		{"free-form", `{"one":{"ref":"r","data":{"a":null,"b":"","c":"[1]","d":19.990,"user_id":1}}}`,
			`{"limit":20,"one":{"ref":"r","data":{"a":null,"b":"","c":"[1]","d":19.990,"user_id":1}}}`},
	} {
		got, err := echoEverything.Call(t.Context(), access.Principal{}, jsontext.Value(tc.sent))
		if string(got.JSON) != tc.want || err != nil {
			t.Errorf("%s: got %s, %v\nwant %s", tc.name, got.JSON, err, tc.want)
		}
	}
}

func violations(t *testing.T, sent string) []string {
	t.Helper()
	got, err := echoEverything.Call(t.Context(), access.Principal{}, jsontext.Value(sent))
	invalid, ok := errors.AsType[*tool.ArgumentsError](err)
	if !ok {
		t.Fatalf("%.100s gave %.100s, %v; want violations", sent, got, err)
	}
	return invalid.Violations
}

func TestEveryViolationIsListed(t *testing.T) {
	t.Parallel()
	deep := strings.Repeat(`{\"a\":`, tool.MaxDepth+1) + "1" + strings.Repeat("}", tool.MaxDepth+1)
	for sent, want := range map[string][]string{
		`{"text":"12345678901","order":"up","limit":0,"flag":"yes","refs":[1,"b","c","d"],"value":true,
		  "items":[{"ref":null},{"user_id":"u"}]}`: {
			"flag: must be boolean, not string",
			"items[0].ref: must be string, not null",
			"items[1].ref: is required",
			"items[1].user_id: is unknown (known: ref, data)",
			"limit: must be 1 to 50",
			"order: must be one of asc, desc",
			"refs: must be 1 to 2 items",
			"refs[0]: must be string, not number",
			"text: must be at most 10 characters",
			"value: must be string or number or array of (string or number)",
		},
		`[]`:                                        {"arguments: must be object, not array"},
		`{"message_id":"a","messageId":"b"}`:        {"arguments: messageId is given twice, in two spellings"},
		`{"limit":2.5}`:                             {"limit: must be integer, not number"},
		`{"limit":1e999999999}`:                     {"limit: must be 1 to 50"},
		`{"limit":"\"3\""}`:                         {"limit: must be integer, not string"},
		`{"count":99999999999999999999}`:            {"count: is not a valid value (value out of range)"},
		`{"bytes":"!"}`:                             {"bytes: is not a valid value (illegal base64 data at input byte 0)"},
		`{"one":{"ref":"r","data":"` + deep + `"}}`: {"one.data: must be object, not string"},
	} {
		if diff := cmp.Diff(want, violations(t, sent)); diff != "" {
			t.Errorf("%.100s:\n%s", sent, diff)
		}
	}
}

func TestAFloodOfViolationsIsCounted(t *testing.T) {
	t.Parallel()
	got := violations(t, `{"clear":[`+strings.Repeat("1,", 149)+`1]}`)
	if len(got) != 101 || got[10] != "clear[10]: must be string, not number" || got[100] != "and 50 more" {
		t.Errorf("got %q", got)
	}
}

func TestATypeMayRefuseItsOwnText(t *testing.T) {
	t.Parallel()
	_, err := echoEverything.Call(t.Context(), access.Principal{}, jsontext.Value(`{"target":"bare"}`))
	if code := fault.CodeOf(err); code != fault.ReferenceInvalid {
		t.Errorf("code = %q (%v), want %s", code, err, fault.ReferenceInvalid)
	}
}

func TestTooDeepCountsOnlyBracketsOutsideStrings(t *testing.T) {
	t.Parallel()
	limit := strings.Repeat("[", tool.MaxDepth)
	for text, want := range map[string]bool{
		limit: false, limit + "{": true, limit + "]{": false,
		limit + `"[\"["`: false, limit + `"\\"[`: true,
	} {
		if got := tool.TooDeep([]byte(text)); got != want {
			t.Errorf("TooDeep(%s) = %t", text, got)
		}
	}
}

// Whatever is sent is run or refused, and what was run is stable when sent again.
func FuzzArguments(f *testing.F) {
	f.Add(`{"limit":"3","items":[{"ref":"r","data":{"a":[null]}}],"clear":null,"value":[1,"a"]}`)
	f.Add(`{"dry_run":null,"dryRun":true,"message_id":"m"}`)
	f.Add(`"{\"one\":\"{}\",\"refs\":[`)
	f.Fuzz(func(t *testing.T, sent string) {
		first, err := echoEverything.Call(t.Context(), access.Principal{}, jsontext.Value(sent))
		if err != nil {
			if !errors.As(err, new(*tool.ArgumentsError)) && fault.CodeOf(err) == "" {
				t.Fatalf("failed on our side: %v", err)
			}
			return
		}
		if second, err := echoEverything.Call(t.Context(), access.Principal{}, first.JSON); string(second.JSON) != string(first.JSON) {
			t.Fatalf("%s became %s, %v", first.JSON, second.JSON, err)
		}
	})
}
