package inboxtest

import (
	"strconv"

	"github.com/postern-mcp/postern/internal/base/fault"
)

// Answer holds the result of any reading or triage tool. It names the fields itself, so that a renamed one fails a test.
type Answer struct {
	Row
	File

	Untrusted  string      `json:"untrusted"`
	Account    string      `json:"account"`
	Others     []string    `json:"other_accounts"`
	NextCursor string      `json:"next_cursor"`
	Incomplete bool        `json:"incomplete"`
	Reason     fault.Error `json:"incomplete_reason"`
	Note       string      `json:"note"`
	Text       string      `json:"text"`

	Messages []Row `json:"messages"`
	Earlier  int   `json:"earlier_messages"`
	Draft    Row   `json:"draft"`
	Threads  []Row `json:"threads"`
	Items    []Row `json:"items"`
	Records  []Row `json:"records"`

	HistoryID string `json:"current_history_id"`
	Reset     bool   `json:"history_reset"`
	Coverage  struct {
		Curated   int  `json:"curated"`
		Stale     int  `json:"stale"`
		Uncurated int  `json:"uncurated"`
		Truncated bool `json:"truncated"`
	} `json:"coverage"`

	Saved     int      `json:"saved"`
	ThreadIDs []string `json:"thread_ids"`
	Errors    []struct {
		Index int        `json:"index"`
		Code  fault.Code `json:"code"`
	} `json:"errors"`
	MarkedRead   bool `json:"marked_read"`
	Archived     bool `json:"archived"`
	MarkedDone   bool `json:"marked_done"`
	UnmarkedDone bool `json:"unmarked_done"`
}

// Row is a message, a thread, a verdict or a draft.
type Row struct {
	MessageID     string `json:"message_id"`
	ThreadID      string `json:"thread_id"`
	LastMessageID string `json:"last_message_id"`
	DraftID       string `json:"draft_id"`
	Subject       string `json:"subject"`
	From          string `json:"from"`
	To            string `json:"to"`
	Snippet       string `json:"snippet"`
	Body          string `json:"body_text"`
	DraftBody     string `json:"body"`
	Truncated     bool   `json:"truncated"`
	Hidden        bool   `json:"hidden_text_omitted"`
	Attachments   []File `json:"attachments"`

	Score    int      `json:"importance_score"`
	Prior    int      `json:"importance_prior"`
	Reasons  []string `json:"reasons"`
	Labels   []string `json:"labels"`
	HasDraft bool     `json:"has_draft"`
	Summary  string   `json:"summary"`
	State    string   `json:"state"`
	Status   string   `json:"ledger_status"`
}

// File is an attachment.
type File struct {
	ID   string `json:"attachment_id"`
	Name string `json:"filename"`
	Type string `json:"mime_type"`
	Size int    `json:"size"`
	URL  string `json:"url"`
	Data []byte `json:"data_base64"`
}

// Subjects returns those of the rows of some pages, in order.
func Subjects(pages ...Answer) (subjects []string) {
	for _, page := range pages {
		for _, rows := range [][]Row{page.Messages, page.Threads, page.Items, page.Records} {
			for _, row := range rows {
				subjects = append(subjects, row.Subject)
			}
		}
	}
	return subjects
}

// Filled returns the subjects of the mails that Fill delivers, from one up to another.
func Filled(from, to int) (subjects []string) {
	for i := from; i < to; i++ {
		subjects = append(subjects, "Mail "+strconv.Itoa(i))
	}
	return subjects
}
