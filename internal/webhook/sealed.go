package webhook

import "github.com/postern-mcp/postern/internal/base/reseal"

// Sealed declares what this package seals, for a change of the secret.
var Sealed = []reseal.Column{
	{
		Table: "webhooks", Name: "secret", Purpose: sealPurpose, Row: "id", Erase: `secret = '', disabled_for = '` + string(SecretLost) + `'`,
		Loss: "Webhook secrets: their members rotate them and resume the webhooks, on the Webhooks page, and give the receivers the new ones.",
	},
	{Table: "webhooks", Name: "old_secret", Purpose: sealPurpose, Row: "id", Erase: "old_secret = NULL, old_secret_until = NULL"},
}
