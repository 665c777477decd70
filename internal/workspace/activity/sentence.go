package activity

import (
	"strings"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// sentences tell each action. Between bars is a slot that view.fill knows.
var sentences = map[string]string{ //nolint:gosec // sentences about passwords, not passwords
	"activity.export":            "Exported activity",
	"activity.retention":         "Changed how long activity is kept",
	"approval.approve_send":      "Approved sending a mail",
	"approval.approve_subscribe": "Approved a webhook",
	"approval.decline_send":      "Declined sending a mail",
	"approval.decline_subscribe": "Declined a webhook",
	"approval.request_send":      "Asked to send a mail",
	"approval.request_subscribe": "Asked to open a webhook",
	"attribute.convert":          "Changed the type of an attribute in |objects|",
	"attribute.create":           "Added an attribute to |objects|",
	"attribute.move":             "Reordered the attributes of |objects|",
	"attribute.remove":           "Removed an attribute from |objects|",
	"attribute.restore":          "Restored an attribute of |objects|",
	"attribute.update":           "Changed an attribute of |objects|",
	"channel.add_member":         "Added someone to a channel",
	"channel.create":             "Made a channel",
	"channel.remove_member":      "Took someone out of a channel",
	"channel.update":             "Changed a channel",
	"calendar.close_feed":        "Turned off their calendar feed",
	"calendar.import":            "Imported a calendar",
	"calendar.open_feed":         "Made a link to their calendar feed",
	"call.delete":                "Deleted a call",
	"call.log":                   "Logged a call",
	"call.schedule":              "Scheduled a call",
	"connection.update":          "Changed the access of |connection|",
	"connection.code_replayed":   "Lost the connection |connection|, because its sign-in code was used twice",
	"connection.create":          "Connected |connection|",
	"connection.refresh_reused":  "Lost the connection |connection|, because an old refresh token was used again",
	"connection.revoke":          "Revoked the connection |connection| of |user|",
	"connection.signed_out":      "Signed out of |connection|",
	"document.delete":            "Moved a document of |records||in| to the trash",
	"document.move":              "Moved a document of |records||in|",
	"document.purge":             "Deleted documents or files for good",
	"document.rename":            "Renamed a document of |records||in|",
	"document.restore":           "Restored documents or files of |records||in|",
	"event.cancel":               "Cancelled an event",
	"event.create":               "Created an event",
	"event.decline":              "Declined an event",
	"event.restore":              "Restored an event",
	"event.update":               "Changed an event",
	"file.attach":                "Attached a file to |records||in|",
	"file.delete":                "Moved a file of |records||in| to the trash",
	"file.detach":                "Detached a file from |records||in|",
	"file.download":              "Downloaded a file of |records||in|",
	"file.rename":                "Renamed a file of |records||in|",
	"folder.create":              "Made a folder for |records||in|",
	"folder.init":                "Made the preset folders for |records||in|",
	"folder.move":                "Moved a folder of |records||in|",
	"folder.remove":              "Removed a folder of |records||in|",
	"folder.rename":              "Renamed a folder of |records||in|",
	"invitation.accept":          "Joined by invitation",
	"invitation.create":          "Made an invitation",
	"invitation.withdraw":        "Withdrew an invitation",
	"key.create":                 "Made the key |key| for |user|",
	"key.end_overlap":            "Stopped the old secret of the key |key|",
	"key.revoke":                 "Revoked the key |key| of |user|",
	"key.rotate":                 "Rotated the key |key| of |user|",
	"key.update":                 "Changed the access of the key |key|",
	"ledger.save":                "Saved verdicts on mail",
	"mail.download":              "Downloaded an attachment",
	"mailbox.disconnect":         "Disconnected a mailbox",
	"mailbox.lapse":              "Lost a mailbox, because Google ended its permission",
	"mailbox.link":               "Linked a mailbox",
	"mailbox.weigh":              "Changed the label weights of a mailbox",
	"member.add":                 "Added |user| to the workspace",
	"member.change_role":         "Changed the role of |user|",
	"member.leave":               "Left the workspace",
	"member.remove":              "Removed |user| from the workspace",
	"memory.accept":              "Accepted a proposal into memory|on|",
	"memory.add":                 "Added an entry to memory|on|",
	"memory.edit":                "Edited an entry of memory|on|",
	"memory.pass_on":             "Passed a proposal to those who manage memory",
	"memory.propose":             "Proposed something to remember|on|",
	"memory.reject":              "Rejected proposed memory",
	"memory.remove":              "Removed an entry from memory|on|",
	"message.delete":             "Deleted a message",
	"message.edit":               "Edited a message",
	"message.send":               "Posted a message",
	"object.create":              "Added |objects| to the schema",
	"object.remove":              "Removed |objects| from the schema",
	"object.restore":             "Restored |objects| to the schema",
	"object.update":              "Changed the settings of |objects|",
	"option.create":              "Added an option in |objects|",
	"option.move":                "Reordered options in |objects|",
	"option.remove":              "Removed an option in |objects|",
	"option.rename":              "Renamed an option in |objects|",
	"option.restore":             "Restored an option in |objects|",
	"password.change":            "Changed their password",
	"password.reset":             "Set a new password with a reset link",
	"password.reset_link":        "Made a password reset link for |user|",
	"policy.update":              "Changed the workspace's policy",
	"project.archive":            "Archived a project of tasks",
	"project.create":             "Made a project of tasks",
	"project.rename":             "Renamed a project of tasks",
	"project.restore":            "Restored a project of tasks",
	"profile.update":             "Changed their time zone or working hours",
	"record.create":              "Created |records||in|",
	"record.delete":              "Moved |records||in| to the trash",
	"record.edit":                "Edited the text of |records||in|",
	"record.export":              "Exported |objects|",
	"record.import":              "Imported a file into |objects|",
	"record.merge":               "Merged |records||in|",
	"record.purge":               "Deleted |records||in| for good",
	"record.restore":             "Restored |records||in|",
	"record.undo":                "Undid earlier changes in |objects|",
	"record.unmerge":             "Undid the merge of |records||in|",
	"record.update":              "Updated |records||in|",
	"record.upsert":              "Created or updated |records||in|",
	"role.create":                "Made the role |role|",
	"role.delete":                "Deleted a role",
	"role.update":                "Changed the role |role|",
	"sso.link":                   "Turned on single sign-on for their account",
	"sso.unlink":                 "Turned off single sign-on for their account",
	"task.comment":               "Commented on a task",
	"task.complete":              "Completed a task",
	"task.create":                "Created a task",
	"task.delete":                "Deleted a task",
	"task.delete_comment":        "Deleted a comment on a task",
	"task.reopen":                "Reopened a task",
	"task.update":                "Changed a task",
	"team.add_member":            "Added |user| to a team",
	"team.create":                "Made a team",
	"team.delete":                "Deleted a team",
	"team.remove_member":         "Took |user| out of a team",
	"team.update":                "Changed the name or description of a team",
	"webhook.collect":            "Fetched the secret of a new webhook",
	"webhook.resend":             "Resent an event to a webhook",
	"webhook.resume":             "Resumed a webhook",
	"webhook.rotate":             "Rotated the secret of a webhook",
	"webhook.subscribe":          "Opened a webhook",
	"webhook.test":               "Sent a test event to a webhook",
	"webhook.unsubscribe":        "Removed a webhook",
	"watch.start":                "Started to watch a mailbox",
	"watch.stop":                 "Stopped watching a mailbox",
	"workspace.create":           "Made the workspace, with |user| as its owner",
	"thread.archive":             "Archived mail",
	"thread.done":                "Marked mail done",
	"thread.intent":              "Asked Gmail to relabel mail",
	"thread.not_done":            "Marked mail not done",
	"thread.read":                "Marked mail read",
	"thread.unarchive":           "Moved mail back to the inbox",
	"thread.unread":              "Marked mail unread",
}

func sentenceFor(entry audit.Entry) string {
	switch sentence, ok := sentences[entry.Action]; {
	case ok:
		return sentence
	case entry.Action != "":
		return "Made a change: " + strings.NewReplacer(".", " ", "_", " ").Replace(entry.Action)
	case entry.Tool == "":
		return "Sent a request that was turned away"
	case entry.Tool == audit.UnknownTool:
		return "Tried to call a tool that does not exist"
	case entry.Outcome == audit.Refused:
		return "Tried to call |tool||on|"
	default:
		return "Called |tool||on|"
	}
}

var reasons = map[fault.Code]string{
	audit.ArgumentsInvalid:     "The arguments did not fit the tool.",
	audit.CredentialBlocked:    "The workspace's policy blocks this credential.",
	audit.CredentialExpired:    "The credential has expired.",
	audit.CredentialRevoked:    "The credential has been revoked.",
	audit.RateLimited:          "The credential was over its rate limit.",
	audit.ToolUnknown:          "",
	audit.ToolWithheld:         "The credential may not use this tool.",
	fault.AccessDenied:         "The credential's rights do not allow this.",
	fault.Conflict:             "It conflicted with the present state.",
	fault.Duplicate:            "It would have made a duplicate.",
	fault.FilterInvalid:        "The filter was not valid.",
	fault.Immutable:            "That part of the schema cannot be changed.",
	fault.NotFound:             "What it named is missing, or hidden from the credential.",
	fault.PassageAmbiguous:     "The passage to replace occurs more than once.",
	fault.PassageNotFound:      "The passage to replace was not found.",
	fault.ReferenceInvalid:     "A reference was not valid.",
	fault.StaleVersion:         "The record had changed since it was read.",
	fault.Throttled:            "There were too many attempts.",
	fault.TooLarge:             "The request was too large.",
	fault.ValueInvalid:         "A value was not valid.",
	"GMAIL_BLOCKED":            "Google does not let this server use the mailbox.",
	"GMAIL_NOT_CONFIGURED":     "This server is not set up for Gmail.",
	"GMAIL_NOT_CONNECTED":      "No such mailbox was linked.",
	"GMAIL_OUTCOME_UNKNOWN":    "Gmail's answer was lost.",
	"GMAIL_QUOTA_EXCEEDED":     "The mailbox's quota at Gmail was spent.",
	"GMAIL_RECONNECT_REQUIRED": "The mailbox had to be linked again.",
	"GMAIL_UNAVAILABLE":        "Gmail did not answer.",
	fault.WrongKind:            "A reference was of the wrong kind.",
}

func reasonFor(entry audit.Entry) string {
	if entry.Outcome == audit.Failed {
		return "The call was cut short, or the server failed. The server's log has any fault."
	}
	if reason, ok := reasons[entry.Code]; ok {
		return reason
	}
	return string(entry.Code)
}
