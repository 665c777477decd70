package inbox

import "github.com/postern-mcp/postern/internal/base/reseal"

// Sealed declares what this package seals, for a change of the secret.
var Sealed = []reseal.Column{{Table: "mail_cache", Name: "sealed", Purpose: cachePurpose, Row: "mailbox_id || key"}}
