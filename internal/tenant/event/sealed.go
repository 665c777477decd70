package event

import "github.com/postern-mcp/postern/internal/base/reseal"

// Sealed declares what this package seals, for a change of the secret.
var Sealed = []reseal.Column{{
	Table: "webhook_deliveries", Name: "data", Where: "mailbox_id IS NOT NULL", Purpose: sealPurpose, Row: "id",
	Loss: "Mail events: any that were still to be delivered will not be.",
}}
