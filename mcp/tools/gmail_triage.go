package tools

import (
	"context"
	"slices"

	"github.com/postern-mcp/postern/internal/mail/inbox"
	"github.com/postern-mcp/postern/internal/mail/triage"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/tool"
)

// relabels is for a change that another call takes back, and that loses nothing.
var relabels = tool.Hints{ReadOnly: false, Destructive: false, Idempotent: true, OpenWorld: true}

func triageTools(t *triage.Service) []tool.Tool {
	return []tool.Tool{
		curateInboxTool(t), markReadTool(t), archiveTool(t), markDoneTool(t), unmarkDoneTool(t),
		getCurationTool(t), inboxSearchTool(t), saveCurationTool(t),
	}
}

type curateArgs struct {
	Query   string `json:"query,omitzero" max:"2000"`
	Limit   int    `json:"limit,omitzero" min:"1" max:"100" default:"10"`
	Cursor  string `json:"cursor,omitzero"`
	Account string `json:"account,omitzero"`
}

func curateInboxTool(t *triage.Service) tool.Tool {
	return tool.New(tool.Spec[curateArgs, triage.Ranking]{
		Name:        "gmail_curate_inbox",
		Title:       "Rank the inbox",
		Description: "Ranks recent threads by a fixed score, with reasons. query is a Gmail search; an in: term replaces the inbox.",
		Toolset:     access.GmailTools,
		Scope:       access.GmailRead,
		Hints:       readsMail,
		Meta:        tool.ShownIn(tool.InboxView),
		Example:     `{}`,
		Run: func(ctx context.Context, p access.Principal, in curateArgs) (triage.Ranking, error) {
			return t.Curate(ctx, p, inbox.Search(in))
		},
	})
}

type threadsArgs struct {
	ThreadID  string   `json:"thread_id,omitzero"`
	ThreadIDs []string `json:"thread_ids,omitzero" max:"100"`
	Account   string   `json:"account,omitzero"`
}

type undoableArgs struct {
	threadsArgs

	Undo bool `json:"undo,omitzero"`
}

// marked has the one field that its tool names. It is true if every thread is now so.
type marked struct {
	Read     *bool `json:"marked_read,omitzero"`
	Archived *bool `json:"archived,omitzero"`
	Done     *bool `json:"marked_done,omitzero"`
	NotDone  *bool `json:"unmarked_done,omitzero"`

	triage.Outcome
}

func (in threadsArgs) mark(ctx context.Context, t *triage.Service, p access.Principal, mark triage.Mark) (_ triage.Outcome, all bool, _ error) {
	ids := in.ThreadIDs
	if in.ThreadID != "" && !slices.Contains(ids, in.ThreadID) {
		ids = append(ids, in.ThreadID)
	}
	outcome, err := t.Mark(ctx, p, mark, in.Account, ids)
	return outcome, len(outcome.Errors) == 0, err
}

func (in undoableArgs) either(do, undo triage.Mark) triage.Mark {
	if in.Undo {
		return undo
	}
	return do
}

func markTool[Args any](name, title, description string, run func(context.Context, access.Principal, Args) (marked, error)) tool.Tool {
	return tool.New(tool.Spec[Args, marked]{
		Name: name, Title: title, Description: description, Toolset: access.GmailTools, Scope: access.GmailWrite, Hints: relabels,
		Example: `{"thread_id":"<id>"}`, Run: run,
	})
}

func markReadTool(t *triage.Service) tool.Tool {
	return markTool("gmail_mark_thread_read", "Mark read", "Marks threads read, or with undo unread.",
		func(ctx context.Context, p access.Principal, in undoableArgs) (marked, error) {
			outcome, all, err := in.mark(ctx, t, p, in.either(triage.Read, triage.Unread))
			return marked{Read: new(all && !in.Undo), Outcome: outcome}, err
		})
}

func archiveTool(t *triage.Service) tool.Tool {
	return markTool("gmail_archive_thread", "Archive", "Takes threads out of the inbox and dismisses their verdicts. undo restores both.",
		func(ctx context.Context, p access.Principal, in undoableArgs) (marked, error) {
			outcome, all, err := in.mark(ctx, t, p, in.either(triage.Archive, triage.Unarchive))
			return marked{Archived: new(all && !in.Undo), Outcome: outcome}, err
		})
}

func markDoneTool(t *triage.Service) tool.Tool {
	return markTool("gmail_mark_thread_done", "Mark done", "Labels threads MCP/Done: out of triage until someone writes again.",
		func(ctx context.Context, p access.Principal, in threadsArgs) (marked, error) {
			outcome, all, err := in.mark(ctx, t, p, triage.Done)
			return marked{Done: &all, Outcome: outcome}, err
		})
}

func unmarkDoneTool(t *triage.Service) tool.Tool {
	return markTool("gmail_unmark_thread_done", "Unmark done", "Undoes gmail_mark_thread_done.",
		func(ctx context.Context, p access.Principal, in threadsArgs) (marked, error) {
			outcome, all, err := in.mark(ctx, t, p, triage.NotDone)
			return marked{NotDone: &all, Outcome: outcome}, err
		})
}

type getCurationArgs struct {
	Bucket          string       `json:"bucket,omitzero" enum:"needs_reply,waiting_on,fyi,noise"`
	State           triage.State `json:"state,omitzero" enum:"curated,acted,dismissed"`
	FreshOnly       bool         `json:"fresh_only,omitzero"`
	IncludeInactive bool         `json:"include_inactive,omitzero"`
	Limit           int          `json:"limit,omitzero" min:"1" max:"500" default:"50"`
	Cursor          string       `json:"cursor,omitzero"`
	Account         string       `json:"account,omitzero"`
}

func getCurationTool(t *triage.Service) tool.Tool {
	return tool.New(tool.Spec[getCurationArgs, triage.Curation]{
		Name:        "inbox_get_curation",
		Title:       "Read verdicts",
		Description: "Start triage here: saved verdicts, cheaply. If coverage has stale or uncurated threads, use inbox_search.",
		Toolset:     access.GmailTools,
		Scope:       access.GmailRead,
		Hints:       readsMail,
		Meta:        tool.ShownIn(tool.InboxView),
		Example:     `{}`,
		Run: func(ctx context.Context, p access.Principal, in getCurationArgs) (triage.Curation, error) {
			filter := triage.Filter{Bucket: in.Bucket, State: in.State, FreshOnly: in.FreshOnly, IncludeInactive: in.IncludeInactive}
			return t.Curation(ctx, p, filter, inbox.Search{Limit: in.Limit, Cursor: in.Cursor, Account: in.Account})
		},
	})
}

type inboxSearchArgs struct {
	listMailArgs

	Since string `json:"since_history_id,omitzero"`
}

func inboxSearchTool(t *triage.Service) tool.Tool {
	return tool.New(tool.Spec[inboxSearchArgs, triage.Findings]{
		Name:        "inbox_search",
		Title:       "Search threads",
		Description: "Lists threads to judge, then save with inbox_save_curation. query is a Gmail search; an in: term replaces the inbox.",
		Toolset:     access.GmailTools,
		Scope:       access.GmailRead,
		Hints:       readsMail,
		Example:     `{}`,
		Run: func(ctx context.Context, p access.Principal, in inboxSearchArgs) (triage.Findings, error) {
			return t.Search(ctx, p, inbox.Search(in.listMailArgs), in.Since)
		},
	})
}

type saveCurationArgs struct {
	Judgments []judgmentArgs `json:"judgments" min:"1" max:"100"`
	Account   string         `json:"account,omitzero"`
}

type judgmentArgs struct {
	ThreadID string `json:"thread_id"`
	opinionArgs
	LastMessageID string `json:"last_message_id,omitzero" doc:"The newest you saw."`
}

type opinionArgs struct {
	Bucket     string   `json:"bucket" enum:"needs_reply,waiting_on,fyi,noise"`
	Importance float64  `json:"importance,omitzero" doc:"0 to 1."`
	Summary    string   `json:"summary,omitzero" max:"1000"`
	Reasoning  string   `json:"reasoning,omitzero" max:"2000"`
	Action     string   `json:"suggested_action,omitzero" enum:"archive,reply,mark_done,none"`
	Confidence *float64 `json:"confidence,omitzero" min:"0" max:"1"`
}

func saveCurationTool(t *triage.Service) tool.Tool {
	return tool.New(tool.Spec[saveCurationArgs, triage.Saved]{
		Name:        "inbox_save_curation",
		Title:       "Save verdicts",
		Description: "Saves verdicts on threads, so that they need not be judged again.",
		Toolset:     access.GmailTools,
		Scope:       access.GmailWrite,
		Hints:       tool.Hints{ReadOnly: false, Destructive: true, Idempotent: true, OpenWorld: true},
		Example:     `{"judgments":[{"thread_id":"<id>","bucket":"fyi","importance":0.3}]}`,
		Run: func(ctx context.Context, p access.Principal, in saveCurationArgs) (triage.Saved, error) {
			judgments := make([]triage.Judgment, len(in.Judgments))
			for i, j := range in.Judgments {
				judgments[i] = triage.Judgment{Opinion: triage.Opinion(j.opinionArgs), ThreadID: j.ThreadID, LastMessageID: j.LastMessageID}
			}
			return t.Save(ctx, p, in.Account, judgments)
		},
	})
}
