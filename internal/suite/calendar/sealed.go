package calendar

import "github.com/postern-mcp/postern/internal/base/reseal"

// Sealed declares what this package seals, for a change of the secret.
var Sealed = []reseal.Column{{
	Table: "calendar_feeds", Name: "sealed", Purpose: feedPurpose, Row: "member_id", Erase: `sealed = ''`,
	Loss: "Calendar feed links: they go on working, but a member who wants to see theirs makes a new one.",
}}
