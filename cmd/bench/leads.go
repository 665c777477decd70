package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/postern-mcp/postern/internal/workspace/record"
)

// The generated data is a sales team's leads. A few companies, names and words are very
// common and most are rare, most leads are at the first stage, and many values are empty.

var leadsObject = record.Object{Name: "leads", Attributes: []*record.Attribute{
	{Name: "name", Type: record.Text, Required: true},
	{Name: "email", Type: record.Text, Format: record.Email, Unique: true},
	{Name: "company", Type: record.Relation, Target: "companies"},
	{Name: "amount", Type: record.Currency},
	{Name: "stage", Type: record.Status, Options: []string{"lead", "qualified", "won", "lost"}},
	{Name: "tags", Type: record.Multiselect, Options: []string{"inbound", "partner", "event", "renewal", rareTag}},
	{Name: "close_date", Type: record.Date},
	{Name: "notes", Type: record.Richtext},
}}

// At every size, needles leads have each of these, so that a selective question has as many answers.
const (
	needles     = 10
	rareTag     = "escalated"
	rareSurname = "Quixwych"
	rareWord    = "zyzzyva"
	rareAmount  = 90_000_000
)

const leadsPerCompany = 20

type lead struct {
	name, email      string
	company          int // from 1, or 0 for none
	amount, currency string
	stage            string
	tags             []string
	closeDate, notes string
}

// word returns a different pronounceable word for each n.
func word(n uint64) string {
	const consonants, vowels = "bdfghklmnprstv", "aeiou"
	var text []byte
	for n += 70; n > 0; n /= 70 {
		text = append(text, consonants[n%14], vowels[n/14%5])
	}
	return string(text)
}

func capitalised(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func companyCount(leads int) int { return max(2, leads/leadsPerCompany) }

func companyName(n int) string {
	if n == 0 {
		return ""
	}
	return capitalised(word(uint64(n)*7919%1_000_003)) + " Ltd"
}

// generateLeads gives the same leads on every call.
func generateLeads(n int, each func(serial int, l lead)) {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // the data must repeat
	skewed := func(values int) *rand.Zipf { return rand.NewZipf(random, 1.1, 2, uint64(values-1)) }
	given, surnames, words, companies := skewed(3000), skewed(200_000), skewed(30_000), skewed(companyCount(n))
	chance := func(p float64) bool { return random.Float64() < p }

	for serial := range n {
		first, last := word(given.Uint64()), word(surnames.Uint64()+5000)
		l := lead{name: capitalised(first) + " " + capitalised(last), stage: leadsObject.Attribute("stage").Options[min(3, int(random.ExpFloat64()))]}
		l.email = fmt.Sprintf("%s.%s%d@%s.example", first, last, serial, word(companies.Uint64()))
		if chance(0.9) {
			l.company = int(companies.Uint64()) + 1
		}
		if chance(0.8) {
			l.amount, l.currency = fmt.Sprintf("%.2f", math.Exp(8+1.5*random.NormFloat64())), []string{"EUR", "EUR", "EUR", "USD"}[random.IntN(4)]
		}
		for i, tag := range leadsObject.Attribute("tags").Options[:4] {
			if chance(0.3 / float64(1+i*i)) {
				l.tags = append(l.tags, tag)
			}
		}
		if chance(0.7) {
			l.closeDate = time.Date(2026, 12, 31-int(200*random.ExpFloat64()), 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		}
		if chance(0.25) {
			for range 3 + random.IntN(15) {
				l.notes += word(words.Uint64()+300_000) + " "
			}
		}
		if serial%max(1, n/needles) == 0 {
			l.name, l.notes, l.tags = capitalised(first)+" "+rareSurname, l.notes+rareWord, append(l.tags, rareTag)
			l.amount, l.currency = fmt.Sprint(rareAmount+serial, ".00"), "EUR"
		}
		l.notes = strings.TrimSpace(l.notes)
		each(serial, l)
	}
}

// leadsFile returns a CSV file of n leads, open at its start. It has no name, so it goes when it is closed.
func (b *bench) leadsFile(n int, header []string, cells func(serial int, l lead) []string) (*os.File, error) {
	file, err := os.CreateTemp("", "postern-leads-")
	if err != nil {
		return nil, err
	}
	b.onClose(file.Close)
	w := csv.NewWriter(file)
	_ = w.Write(header) // Error reports it
	generateLeads(n, func(serial int, l lead) { _ = w.Write(cells(serial, l)) })
	w.Flush()
	_, err = file.Seek(0, io.SeekStart)
	return file, errors.Join(err, w.Error(), os.Remove(file.Name()))
}
