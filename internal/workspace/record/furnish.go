package record

import (
	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Furnish gives a new workspace its contacts, companies and deals, in the transaction that creates it.
func Furnish(tx *db.Tx, workspace access.Workspace) error {
	name := &Attribute{Name: "name", Type: Text, Required: true}
	company := &Attribute{Name: "company", Type: Relation, Target: "companies"}
	notes := &Attribute{Name: "notes", Type: Richtext}

	al, err := beginAlteration(tx, access.Operator(workspace))
	if err != nil {
		return err
	}
	err = al.define(
		Object{Name: "contacts", Attributes: []*Attribute{
			name,
			{Name: "email", Type: Text, Format: Email, Unique: true},
			{Name: "phone", Type: Phone},
			company,
			notes,
		}},
		Object{Name: "companies", Folders: []string{"Contracts", "Invoices"}, Attributes: []*Attribute{
			name,
			{Name: "domain", Type: Text, Unique: true},
			notes,
		}},
		Object{Name: "deals", Folders: []string{"Proposals", "Contracts"}, Attributes: []*Attribute{
			name,
			{Name: "amount", Type: Currency},
			{Name: "stage", Type: Status, Options: []string{"lead", "qualified", "won", "lost"}},
			company,
			{Name: "close_date", Type: Date},
			notes,
		}},
	)
	if err != nil {
		return err
	}
	for _, object := range al.schema.objects {
		if err := al.save(object); err != nil {
			return err
		}
	}
	return nil
}
