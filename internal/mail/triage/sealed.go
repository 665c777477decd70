package triage

import "github.com/postern-mcp/postern/internal/base/reseal"

// Sealed declares what this package seals, for a change of the secret.
var Sealed = []reseal.Column{{
	Table: "mail_verdicts", Name: "sealed", Purpose: verdictPurpose, Row: "mailbox_id || thread_id",
	Loss: "Triage verdicts: assistants judge those threads again.",
}}
