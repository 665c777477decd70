package sheet_test

import (
	"encoding/csv"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/workspace/sheet"
)

func write(t *testing.T, rows ...[]sheet.Cell) string {
	t.Helper()
	var out strings.Builder
	w := sheet.NewWriter(&out)
	for _, row := range rows {
		if err := w.Write(row); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestWrittenCells(t *testing.T) {
	t.Parallel()
	got := write(t, []sheet.Cell{
		sheet.Text("=1+1"), sheet.Text("+1 415 555 0100"), sheet.Text("@ada"), sheet.Text("\t-2"), sheet.Text("a;=1"),
		sheet.Text("'t Hooft"), {}, sheet.Decimal("-12.50"), sheet.Decimal("1.234"), sheet.Decimal("-1+1"),
	})
	want := "'=1+1,'+1 415 555 0100,'@ada,\"'\t-2\",\"a;'=1\",'t Hooft,,-12.50,1.2340,'-1+1\n"
	if got != want {
		t.Errorf("wrote %q, want %q", got, want)
	}
}

func awkwardText(random *rand.Rand) string {
	alphabet := []rune("=+-@＝'\";,|\t\n \u00a0aé1")
	text := make([]rune, 1+random.IntN(6))
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

func TestTextIsNeverAFormulaAndReadsBackAsItWas(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	rows := [][]sheet.Cell{{sheet.Text("name"), sheet.Text("notes")}}
	texts := make([]string, 20_000)
	for i := range texts {
		texts[i] = awkwardText(random)
		rows = append(rows, []sheet.Cell{sheet.Text("x"), sheet.Text(texts[i])})
	}
	file := write(t, rows...)

	plain, err := csv.NewReader(strings.NewReader(file)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	got, err := read(file)
	if err != nil || len(got.Rows) != len(texts) {
		t.Fatalf("read %d rows of %d: %v", len(got.Rows), len(texts), err)
	}
	for i, text := range texts {
		if got.Rows[i][1] != text {
			t.Fatalf("%q came back as %q", text, got.Rows[i][1])
		}
		if cell := plain[i+1][1]; strings.IndexAny(strings.TrimSpace(cell), "=+-@＝") == 0 {
			t.Fatalf("%q was written as the formula %q", text, cell)
		}
	}
}

func TestListsReadBackAsTheyWere(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		values := []string{strings.TrimSpace(awkwardText(random) + "a"), strings.TrimSpace("b" + awkwardText(random))}
		if got, err := sheet.SplitList(sheet.JoinList(values)); err != nil || !slices.Equal(got, values) {
			t.Fatalf("%q came back as %q, %v", values, got, err)
		}
	}
}
