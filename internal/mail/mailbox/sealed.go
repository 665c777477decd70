package mailbox

import "github.com/postern-mcp/postern/internal/base/reseal"

// Sealed declares what this package seals, for a change of the secret.
// An empty token leaves its link Unreadable.
var Sealed = []reseal.Column{
	{
		Table: "mailboxes", Name: "refresh_token", Purpose: tokenPurpose, Row: "id", Erase: `refresh_token = ''`,
		Loss: "Links to Gmail: their members link them again, on the Mailboxes page.",
	},
	{
		Table: "mailbox_partings", Name: "refresh_token", Purpose: tokenPurpose, Row: "mailbox_id",
		Loss: "Grants of disconnected mailboxes, not yet revoked: their owners remove Postern in their Google accounts' security settings.",
	},
}
