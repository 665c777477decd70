package letter_test

import (
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/mail/letter"
)

const outlookHeader = "From: Ben Okafor <ben@example.org>\nSent: Monday, January 4, 2027 9:30 AM\nTo: Mara\nSubject: Lease\n\n"

var quoted = map[string]struct{ text, want string }{
	"an answer below":   {"Hi\n> q1\nanswer one", "Hi\nanswer one"},
	"answers between":   {"On Mon, Jan 4, 2027 at 9:30 AM Ben <ben@example.org> wrote:\n> q1\n\none\n\n> q2\n>> old\n\ntwo", "one\n\ntwo"},
	"a wrapped line":    {"Yes.\n\nOn Mon, Jan 4, 2027 at 9:30 AM Ben Okafor <\nben@example.org> wrote:\n\n> q", "Yes."},
	"a wrapped verb":    {"Yes\nOn Mon, Jan 4, 2027 at 9:30 AM Ben <ben@example.org>\nwrote:\n> q", "Yes"},
	"German":            {"Ja\n\nAm 04.01.2027 um 09:30 schrieb Ben Okafor:\n> q", "Ja"},
	"French":            {"Oui\n\nLe lun. 4 janv. 2027 à 09:30, Ben <ben@example.org> a\nécrit :\n> q", "Oui"},
	"Japanese":          {"はい\n\n2027年1月4日(月) 9:30 Ben <ben@example.org>:\n> q", "はい"},
	"Russian":           {"Да\n\nпн, 4 янв. 2027 г. в 09:30, Ben <ben@example.org>:\n> q", "Да"},
	"no date":           {"On 4 January 2027 we move.\nBen <ben@example.org> wrote:\n> q", "On 4 January 2027 we move."},
	"the writer's own":  {"Here is what the lawyer wrote:\n> q\nOdd, no?", "Here is what the lawyer wrote:\nOdd, no?"},
	"Outlook":           {"Agreed\n\n________________________________\n" + outlookHeader + "Shall we sign?", "Agreed"},
	"old Outlook":       {"Agreed\n-----Original Message-----\n" + outlookHeader + "Shall we sign?", "Agreed"},
	"German Outlook":    {"Gut\n\nVon: Ben\nGesendet: Montag, 4. Januar 2027 09:30\nAn: Mara\nBetreff: Miete\n\nFrage", "Gut"},
	"Outlook and marks": {"Below\n-----Original Message-----\n" + outlookHeader + "> q1\none", "Below\n\none"},
	"a journey":         {"Booked\nFrom: Oslo\nTo: Rome\nDate: 4 May 9:30\nSeat 4A", "Booked\nFrom: Oslo\nTo: Rome\nDate: 4 May 9:30\nSeat 4A"},
	"a forward":         {"FYI\n---------- Forwarded message ---------\n" + outlookHeader + "> q", "FYI\n---------- Forwarded message ---------\n" + outlookHeader + "> q"},
	"all quotation":     {"> q", "> q"},
}

func TestOnlyQuotedTextGoes(t *testing.T) {
	t.Parallel()
	for name, tc := range quoted {
		same(t, name, letter.StripQuotes(tc.text), tc.want)
	}
}

func TestAnswersWithinAnUnmarkedQuotationStay(t *testing.T) {
	t.Parallel()
	const earlier = "Can you come on Monday?\nWho has the keys?\nBen"
	got := letter.StripQuotes("See below\n\n"+outlookHeader+"Can you come on Monday? No\nWho has the\nkeys?\nIda has them\nBen", earlier)
	same(t, "the reply", got, "See below\n\nCan you come on Monday? No\nIda has them")
}

func FuzzStripQuotes(f *testing.F) {
	for _, tc := range quoted {
		f.Add("Shall we sign?", tc.text)
	}
	f.Fuzz(func(t *testing.T, earlier, text string) {
		got := letter.StripQuotes(text, earlier)
		if strings.TrimSpace(got) == "" && strings.TrimSpace(text) != "" {
			t.Errorf("nothing is left of %q", text)
		}
		rest := text
		for line := range strings.SplitSeq(got, "\n") {
			var found bool
			if _, rest, found = strings.Cut(rest, line); !found {
				t.Fatalf("%q is not in %q, or is out of order", line, text)
			}
		}
		const answer = "This is my answer."
		if got := letter.StripQuotes(answer + "\n\n" + text); !strings.HasPrefix(got, answer) {
			t.Errorf("the answer above %q was lost: %q", text, got)
		}
		marked := "> " + strings.ReplaceAll(text, "\n", "\n> ")
		same(t, "answers around a quotation", letter.StripQuotes(answer+"\n"+marked+"\n"+answer), answer+"\n"+answer)
	})
}
