package demo

import (
	"bytes"
	"context"
	"fmt"

	"github.com/postern-mcp/postern/internal/base/pdfengine/pdftest"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

const (
	agreement = "Service agreement\n\nBetween %s and %s.\n\n1. The term is twelve months, and renews unless either party gives 60 days' notice.\n" +
		"2. Invoices are payable within 30 days.\n3. Urgent faults are answered within four hours."
	reviewNotes = "# Quarterly review with %s\n\n- Happy with the response times\n- Asked for a monthly summary by e-mail\n- Next review in the spring\n"
	priceList   = "item,monthly,setup\nStandard,40,150\nPlus,65,150\nEnterprise,110,0\n"
)

// addDocuments fills the drive of the oldest customer.
func (s *seeder) addDocuments(ctx context.Context) error {
	name := s.firm.customers[0].name
	hits, err := s.Records.Search(ctx, s.owner, record.Search{Text: name, Objects: []string{"companies"}, Limit: 1})
	if err != nil {
		return err
	}
	for _, file := range []struct {
		folder, name string
		content      []byte
	}{
		{"/Contracts", "Service agreement.pdf", pdftest.New(fmt.Sprintf(agreement, s.firm.name, name))},
		{"/", "Quarterly review.md", fmt.Appendf(nil, reviewNotes, name)},
		{"/", "Price list.csv", []byte(priceList)},
	} {
		to := document.Placement{Target: hits[0].ID, Folder: file.folder}
		if _, err := s.Documents.Put(ctx, s.member, to, document.Upload{Name: file.name, Content: bytes.NewReader(file.content)}); err != nil {
			return fmt.Errorf("%s: %w", file.name, err)
		}
	}
	return nil
}
