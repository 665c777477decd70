package offboard

// Exported maps each table that an export holds to the columns that it leaves out. No bytea column is ever in one.
var Exported = map[string][]string{
	"workspaces": nil, "members": {"folded_name", "folded_text"}, "roles": nil, "invitations": nil, "credentials": nil, "policies": nil, "profiles": nil,
	"audit_entries": nil, "audit_retention": nil, "approvals": {"digest"},
	"objects": nil, "records": {"links"}, "record_changes": nil, "record_batches": nil, "record_merges": nil,
	"folders": nil, "documents": nil, "files": {"content"}, "drive_changes": nil,
	"memory_entries": nil, "memory_proposals": nil,
	"task_projects": nil, "tasks": {"place"}, "task_entries": nil, "teams": nil, "team_members": nil,
	"events": {"import_key", "import_digest", "import_series"}, "event_skips": nil, "calls": nil,
	"chat_channels": nil, "chat_members": nil, "chat_messages": nil,
	"mailboxes":      nil,
	"webhooks":       {"url", "lease", "last_attempt"}, // a URL may be its receiver's secret
	"pdf_signatures": nil,
}

// Withheld names every other table, so that a test can tell when one has been forgotten.
var Withheld = []string{
	// They belong to no workspace.
	"users", "identities", "user_tokens", "throttles", "oauth_clients", "secret_proof", "mailbox_partings", "mailbox_usage", "draft_leases",
	// Secrets and their hashes.
	"credential_secrets", "oauth_tokens", "mailbox_attempts", "calendar_feeds",
	// Derived from mail.
	"mail_cache", "mail_verdicts", "draft_fates", "draft_previews", "draft_creations", "watches", "watched_messages",
	// Derived from what is exported.
	"search_entries", "audit_tallies", "audit_marks", "agendas", "call_lists", "storage",
	// Work under way.
	"idempotency_keys", "transfers", "transfer_chunks", "webhook_deliveries", "webhook_requests",
	// Exported as files.
	"blobs", "blob_chunks", "pdf_sessions",
}
