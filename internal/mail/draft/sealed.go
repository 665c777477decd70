package draft

import "github.com/postern-mcp/postern/internal/base/reseal"

// Sealed declares what this package seals, for a change of the secret.
var Sealed = []reseal.Column{
	{
		Table: "draft_previews", Name: "sealed", Purpose: sealPurpose, Row: "approval_id",
		Loss: "Requests to send mail: the drafts are still in Gmail, and assistants ask again.",
	},
	// Without its result, a repeated call looks for the draft in Gmail.
	{Table: "draft_creations", Name: "sealed", Purpose: sealPurpose, Row: "id", Erase: "sealed = NULL"},
}
