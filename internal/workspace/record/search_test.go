package record_test

import (
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

func (f *fixture) search(p access.Principal, text string) (titles []string) {
	f.t.Helper()
	hits, err := f.records.Search(f.t.Context(), p, record.Search{Text: text, Limit: 20})
	f.check(err)
	for _, hit := range hits {
		titles = append(titles, hit.Title)
	}
	return titles
}

func TestSearch(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.write(f.owner, record.Write{Action: record.Create, Object: "contacts", Items: items(
		`{"name":"Notes only","notes":"Met Ann at the fair."}`,
		`{"name":"Annabel Lee","email":"annabel@lee.example"}`,
		`{"name":"Ann O'Brien","email":"ann.o'brien@acme.example","phone":"+1 (415) 555-0100"}`,
		`{"name":"Ann"}`,
		`{"name":"José Müller-Łukasz","notes":"Hauptstraße 5"}`,
		`{"name":"山田太郎","notes":"株式会社サンプルの東京都オフィスに勤務"}`,
		`{"name":"Σοφία Ёлкина"}`,
		`{"name":"!!!"}`,
	)})
	other := f.Workspace("globex")
	f.write(other, record.Write{Action: record.Create, Object: "contacts", Items: items(`{"name":"Ann Elsewhere"}`)})

	for query, want := range map[string]string{
		"ann":                      "Ann|Ann O'Brien|Annabel Lee|Notes only",
		"LEE anna":                 "Annabel Lee",
		"ann zebra":                "",
		"jose muller lukasz":       "José Müller-Łukasz",
		"MÜL":                      "José Müller-Łukasz",
		"hauptstrasse":             "José Müller-Łukasz",
		"ann.o'brien@acme.example": "Ann O'Brien",
		"annabel@le":               "Annabel Lee",
		"ann@lee.example":          "",
		"@acme.example":            "Ann O'Brien",
		"4155550100":               "Ann O'Brien",
		"555-0100":                 "Ann O'Brien",
		"太郎":                       "山田太郎",
		"郎":                        "山田太郎",
		"東京都":                      "山田太郎",
		"ｻﾝﾌﾟﾙ":                    "山田太郎",
		"大阪":                       "",
		"σοφια елкина":             "Σοφία Ёлкина",
		`' | !( \ :* &` + "\x00":   "",
	} {
		if got := strings.Join(f.search(f.owner, query), "|"); got != want {
			t.Errorf("%q finds %q, want %q", query, got, want)
		}
	}
}

func TestASnippetShowsTheMatchOfThePresentText(t *testing.T) {
	t.Parallel()
	f := setup(t)
	id := f.create("contacts", `{"name":"Ada","notes":"Outdated"}`)
	filler := strings.Repeat("Straße über Größe. ", 500)
	f.check(f.update(f.owner, id, `{"notes":%q}`, filler+"The pénguin agreed. "+filler))

	hits, err := f.records.Search(t.Context(), f.owner, record.Search{Text: "penguin", Limit: 5})
	if err != nil || len(hits) != 1 || !strings.Contains(hits[0].Snippet, "pénguin agreed") || len(hits[0].Snippet) > 300 {
		t.Errorf("got %+v, %v", hits, err)
	}
	if got := f.search(f.owner, "outdated"); got != nil {
		t.Errorf("the old text still finds %v", got)
	}
}
