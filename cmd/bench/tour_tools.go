package main

import (
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/demo"
	"github.com/postern-mcp/postern/internal/pdf"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// What makes a job grow.
const (
	counted = "counts its matches"
	ranked  = "ranks its matches"
)

func workspaceTour() []step {
	fullBatch := strings.Join(slices.Repeat([]string{`{"data":{"name":"Batch $n","company":"record:$rival"}}`}, record.MaxBatch), ",")
	query := func(note, arguments, grows string) step {
		return step{tool: "query", note: note, arguments: `{"object":"leads",` + arguments + `}`, grows: grows}
	}
	filter := func(attribute, operator, value string) string {
		return `"filters":{"rules":[` + filterRule(attribute, operator, value) + `]}`
	}
	return []step{
		{tool: "write", note: "create", arguments: `{"action":"create","object":"leads","data":{"name":"Ida $n","email":"ida$n@example.net","company":"record:$company"}}`, keep: "lead=id"},
		{tool: "write", note: "create 100", arguments: `{"action":"create","object":"leads","items":[` + fullBatch + `]}`},
		{tool: "write", note: "update", arguments: `{"action":"update","refs":["record:$lead"],"data":{"stage":"won"}}`},
		{tool: "write", note: "upsert", arguments: `{"action":"upsert","object":"leads","match":"email","data":{"email":"ida$n@example.net","amount":"12 EUR"}}`},
		{tool: "write", note: "rename the largest company", arguments: `{"action":"update","refs":["record:$company"],"data":{"name":"Largest $n"}}`},
		{tool: "edit_content", arguments: `{"target":"record:$oldLead","attribute":"notes","edits":[{"op":"append","text":"Line $n."}]}`},
		{tool: "delete", arguments: `{"ref":"record:$lead"}`},
		{tool: "write", note: "restore", arguments: `{"action":"restore","refs":["record:$lead"]}`},
		{tool: "propose_memory", arguments: `{"learning":"Invoices need order number $n.","evidenceExcerpt":"No number on it.","record":"record:$company"}`},

		{tool: "organize", note: "attach", arguments: `{"action":"attach","target":"record:$lead","file":{"filename":"terms.txt","text":"Net 30"}}`, keep: "file=file document=document"},
		{tool: "organize", note: "rename", arguments: `{"action":"rename","target":"document:$document","name":"Terms $n"}`},
		{tool: "organize", note: "attach in the largest drive", arguments: `{"action":"attach","target":"record:$called","file":{"filename":"note$n.txt","text":"Filed"}}`, keep: "filed=document"},
		{tool: "organize", note: "a folder in the largest drive", arguments: `{"action":"create_folder","target":"record:$called","folderPath":"/Year $n"}`},
		{tool: "organize", note: "move in the largest drive", arguments: `{"action":"move","target":"document:$filed","folderPath":"/Year $n"}`},

		{tool: "read", note: "a record", arguments: `{"refs":["record:$oldLead"]}`, says: rareSurname},
		{tool: "read", note: "50 records", arguments: `{"refs":$fifty}`},
		{tool: "read", note: "the largest company, with its memory", arguments: `{"refs":["record:$company"],"include":["memory"]}`, says: "Largest $n"},
		{tool: "read", note: "the largest drive", arguments: `{"refs":["record:$called"],"include":["drive"]}`, says: "Called"},
		{tool: "read", note: "a document and its file", arguments: `{"refs":["document:$document","file:$file"]}`, says: "Terms $n"},
		{tool: "read", note: "the schema", arguments: `{"refs":["schema:*","schema:leads"]}`, says: "close_date"},
		{tool: "read", note: "memory", arguments: `{"refs":["memory:*"]}`, says: "topic-1"},
		{tool: "read", note: "a guide and a user", arguments: `{"refs":["guide:query","user:$colleague"]}`, says: "Member 1"},
		{tool: "search", note: "a rare word", arguments: `{"query":"` + rareWord + `"}`, says: rareSurname},
		{tool: "search", note: "a person", arguments: `{"query":"member199","kinds":["user"]}`, says: "Member 199"},
		{tool: "search", note: "a common word", arguments: `{"query":"` + word(5000) + `"}`, grows: ranked},
		{tool: "search", note: "memory", arguments: `{"query":"quotes","kinds":["memory"]}`, says: "30 days", grows: ranked},
		query("all", `"limit":50`, counted),
		query("a rare tag", filter("tags", "contains", rareTag), ""),
		query("an address", filter("email", "is", "ida$n@example.net"), ""),
		query("across a relation", filter("company.name", "starts_with", "Largest"), counted),
		query("the newest changes", `"sorts":[{"attribute":"updated_at","direction":"desc"}]`, counted),
		query("the trash", `"trashed":true`, counted),
		query("a sum", `"aggregate":{"measure":"sum","attribute":"amount","groupBy":"stage"}`, "adds up every lead"),
	}
}

func moduleTour() []step {
	return []step{
		{tool: "users_get_me", says: "Owner"},
		{tool: "users_get_user", arguments: `{"userId":"Member 7"}`, says: "member7@"},
		{tool: "users_search_users", arguments: `{"query":"ber19"}`, says: "Member 19"},

		{tool: "teams_create_team", arguments: `{"name":"Sales $n","memberIds":$twenty}`, keep: "team=id"},
		{tool: "teams_add_member", arguments: `{"teamId":"$team","userId":"$me"}`},
		{tool: "teams_list_members", arguments: `{"teamId":"$team"}`, says: "$me"},
		{tool: "teams_remove_member", arguments: `{"teamId":"$team","userId":"$me"}`},
		{tool: "teams_list_teams", says: "Sales"},

		{tool: "tasks_create_task", arguments: `{"title":"Quote $n","projectId":"Project 3","assigneeId":"Member 7"}`, keep: "task=id"},
		{tool: "tasks_update_task", arguments: `{"taskId":"$task","assigneeId":"$me","dueDate":"2030-01-01"}`},
		{tool: "tasks_add_comment", arguments: `{"taskId":"$oldTask","content":"Sent $n"}`},
		{tool: "tasks_get_my_tasks"},
		{tool: "tasks_complete_task", arguments: `{"taskId":"$task"}`, says: "COMPLETED"},
		{tool: "tasks_list_tasks"},
		{tool: "tasks_list_tasks", note: "one with many comments", arguments: `{"taskId":"$oldTask"}`, says: "Sent $n"},
		{tool: "tasks_list_tasks", note: "a rare word", arguments: `{"query":"walrus"}`, says: "Walrus"},

		{tool: "calendar_create_event", arguments: `{"title":"Review","start":"2030-01-08T10:00","attendeeIds":$twenty,"recurrence":"FREQ=WEEKLY"}`, keep: "event=id"},
		{tool: "calendar_update_event", arguments: `{"eventId":"$event","start":"2030-01-08T11:15"}`, says: "T11:15"},
		{tool: "calendar_list_events", arguments: `{"from":"2030-01-07","to":"2030-01-13"}`, says: "Review"},
		{tool: "calendar_check_availability", arguments: `{"userIds":$twenty,"from":"2030-01-01","to":"2030-01-31"}`},
		{tool: "calendar_cancel_event", arguments: `{"eventId":"$event"}`},

		{tool: "call_schedule_call", arguments: `{"title":"Renewal","start":"2031-01-06T10:00","participantIds":["Member 7"],"recordId":"$called"}`, keep: "scheduled=id"},
		{tool: "call_log_call", arguments: `{"title":"Complaint","notes":"Resolved","recordId":"$called"}`, keep: "call=id"},
		{tool: "call_get_call", arguments: `{"callId":"$call"}`, says: "Resolved"},
		{tool: "call_list_calls", says: "$call"},

		{tool: "messages_send_message", arguments: `{"channelId":"$channel","content":"Walrus $n"}`},
		{tool: "messages_list_messages", arguments: `{"channelId":"$channel"}`, says: "Walrus $n"},
		{tool: "chat_list_channels", says: "channel-0"},
		{tool: "chat_search_messages", arguments: `{"query":"renewal"}`, says: "renewal"},
		{tool: "chat_get_thread_context", arguments: `{"messageId":"$oldMessage"}`, says: "News of day"},

		{tool: "drive_upload_file", arguments: `{"recordId":"$called","file":{"filename":"upload$n.txt","text":"Net 60"}}`, keep: "uploaded=id"},
		{tool: "drive_search_files", arguments: `{"query":"narwhal"}`, says: "Narwhal"},
		{tool: "drive_search_files", note: "the largest drive", arguments: `{"recordId":"$called"}`},
		{tool: "drive_get_file_info", arguments: `{"fileId":"$uploaded"}`, says: "Called"},
	}
}

func mailTour() []step {
	const longThread = "a thread 25 times as long"
	const attachment = `{"filename":"prices.csv","text":"Item,Price"}`
	linkAnother := func(ctx context.Context, v *visit) error {
		other := v.sim.AddAccount(v.fill("other$n@acme.example"), "Owner")
		return demo.LinkMailbox(ctx, v.Mailboxes, v.sim, v.owner, other.Address)
	}
	return []step{
		{tool: "gmail_connect", says: "auth_url"},
		{tool: "gmail_disconnect", arguments: `{"account":"other$n@acme.example"}`, prepare: linkAnother},
		{tool: "gmail_status", says: `"connected":true`},
		{tool: "gmail_list_inbox", says: "$mail"},
		{tool: "mail_search_mail", arguments: `{"query":"order"}`, says: "About order"},
		{tool: "mail_read_email", arguments: `{"messageId":"$mail"}`, says: "Here is the form", keep: "attachment=attachment_id"},
		{tool: "gmail_get_thread", arguments: `{"thread_id":"$thread"}`, says: "Registration", grows: longThread},
		{tool: "gmail_get_attachment", arguments: `{"message_id":"$mail","attachment_id":"$attachment"}`, says: "form.pdf"},

		{tool: "gmail_curate_inbox", says: "thread_id"},
		{tool: "inbox_search", says: "$thread"},
		{tool: "inbox_save_curation", note: "25 threads", arguments: `{"judgments":$judgments}`},
		{tool: "inbox_get_curation", says: "fyi"},
		{tool: "gmail_mark_thread_read", note: "25 threads", arguments: `{"thread_ids":$threads}`},
		{tool: "gmail_mark_thread_done", note: "25 threads", arguments: `{"thread_ids":$threads}`},
		{tool: "gmail_unmark_thread_done", note: "25 threads", arguments: `{"thread_ids":$threads}`},
		{tool: "gmail_archive_thread", note: "25 threads", arguments: `{"thread_ids":$threads}`},
		{tool: "gmail_archive_thread", note: "undone", arguments: `{"thread_ids":$threads,"undo":true}`},

		{tool: "gmail_reply_to_thread", arguments: `{"thread_id":"$thread","body":"Gladly."}`, keep: "draft=draft_id", grows: longThread},
		{tool: "gmail_discard_draft", arguments: `{"draft_id":"$draft"}`},
		{tool: "gmail_compose", arguments: `{"to":"ida@example.net","subject":"Prices","body":"Here."}`, keep: "draft=draft_id"},
		{tool: "gmail_update_draft", arguments: `{"draft_id":"$draft","body":"Here they are."}`, says: "they are"},
		{tool: "gmail_add_attachment", arguments: `{"draft_id":"$draft","attachment":` + attachment + `}`, keep: "added=attachment_id"},
		{tool: "gmail_remove_attachment", arguments: `{"draft_id":"$draft","attachment_id":"$added"}`},
		{tool: "gmail_get_draft", arguments: `{"draft_id":"$draft"}`, says: "Prices"},
		{tool: "gmail_list_drafts", says: "$draft"},
		{tool: "gmail_send", arguments: `{"draft_id":"$draft"}`, says: `"status":"sent"`},
		{tool: "mail_compose_draft", arguments: `{"to":"ida@example.net","subject":"Offer","body":"Here.","attachments":[` + attachment + `]}`, keep: "draft=draft_id unsent=attachment_id"},
		{tool: "gmail_send", note: "asking", asks: true, arguments: `{"draft_id":"$draft"}`, keep: "approval=approval_url"},
	}
}

func pdfTour() []step {
	sign := func(ctx context.Context, v *visit) error {
		id, err := uuid.Parse(v.kept["pdf"])
		if err != nil {
			return err
		}
		return v.PDFs.Sign(ctx, v.owner, id, pdf.Signing{Shown: v.kept["shown"], Name: "Owner", Consents: true, Email: ownerEmail})
	}
	review := func(ctx context.Context, v *visit) error {
		id, err := uuid.Parse(v.kept["pdf"])
		if err != nil {
			return err
		}
		review, err := v.PDFs.Review(ctx, v.owner, id)
		v.kept["shown"] = review.Shown
		return err
	}
	return []step{
		{tool: "pdf_open", note: "a long document", arguments: `{"source":{"filename":"terms.pdf","data_base64":$book}}`, grows: "50 times the pages"},
		{tool: "pdf_open", note: "a form from a mail", arguments: `{"source":{"message_id":"$mail","attachment_id":"$attachment"}}`, keep: "pdf=doc_id"},
		{tool: "pdf_edit", arguments: `{"doc_id":"$pdf","ops":[{"op":"set_field","name":"f1","value":"Acme"}]}`, says: "Acme"},
		{tool: "pdf_request_signature", arguments: `{"doc_id":"$pdf","placement":{"field_name":"f9"}}`, says: "signing_url"},
		{path: home + "/signatures/$pdf", says: "form.pdf", prepare: review},
		{path: home + "/signatures/$pdf/pages/$shown/1", says: "PNG"},
		{tool: "pdf_export", note: "to a record", arguments: `{"doc_id":"$pdf","destination":{"type":"record","ref":"record:$lead"}}`, prepare: sign},
		{tool: "pdf_export", note: "as a link", arguments: `{"doc_id":"$pdf","destination":{"type":"download"}}`, keep: "download=url"},
	}
}

func webhookTour() []step {
	const subscribe = `{"url":"$receiver/$n","event_types":["import.completed"]}`
	return []step{
		{tool: "webhook_subscribe", arguments: subscribe, keep: "subscription=id"},
		{tool: "webhook_rotate_secret", arguments: `{"subscription_id":"$subscription"}`, says: "whsec_"},
		{tool: "gmail_watch_start", says: `"watching":true`},
		{tool: "webhook_list", says: "$subscription"},
		{tool: "webhook_settings", says: "$subscription"},
		{tool: "gmail_watch_stop"},
		{tool: "webhook_unsubscribe", arguments: `{"subscription_id":"$subscription"}`},
	}
}
