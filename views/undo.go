package views

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/activity"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// SinceLayout is how a datetime-local field holds a time, which is in UTC.
const SinceLayout = "2006-01-02T15:04:05"

// UndoScreen is the preview of an undo.
type UndoScreen struct {
	record.Reversal

	Overwrite bool
	// Form holds the page's query.
	Form Form
}

func undoPath(ctx context.Context, s record.Scope) string {
	query := url.Values{"record": {s.Record.String()}, "version": {strconv.Itoa(s.Version)}}
	if s.Batch != uuid.Nil {
		query = url.Values{"batch": {s.Batch.String()}}
	} else if s.Credential != uuid.Nil {
		if query = (url.Values{"credential": {s.Credential.String()}}); !s.Since.IsZero() {
			query.Set("since", s.Since.UTC().Format(time.RFC3339Nano))
		}
	}
	return here(ctx, "history", "undo") + "?" + query.Encode()
}

// eventUndoPath returns the address that undoes an event and all that its credential
// did afterwards, or "" if it is not a credential's change to records or drives.
func eventUndoPath(ctx context.Context, e activity.Event) string {
	subject, verb, _ := strings.Cut(e.Action, ".")
	if e.Credential.ID == uuid.Nil || !slices.Contains([]string{"record", "document", "file", "folder"}, subject) || verb == "export" || len(e.Objects) == 0 {
		return ""
	}
	// An event is dated at the end of its call, and its changes a little after the start.
	return undoPath(ctx, record.Scope{Credential: e.Credential.ID, Since: e.At.Add(-e.Duration)})
}

func (s UndoScreen) path(ctx context.Context, overwrite bool) string {
	if overwrite {
		return undoPath(ctx, s.Scope) + "&overwrite=1"
	}
	return undoPath(ctx, s.Scope)
}

func (s UndoScreen) ofCredential() bool { return s.Scope.Credential != uuid.Nil }

func (s UndoScreen) title() string {
	switch {
	case s.ofCredential():
		return "Undo what " + clientName(s.By) + " did"
	case s.Kind == record.UnmergeBatch || s.Kind == record.UndoBatch:
		return "Take back an undo"
	case s.Kind == record.ImportBatch:
		return "Undo an import"
	case s.Kind != "":
		return "Undo a " + strings.ToLower(batchLabels[s.Kind])
	default:
		return "Undo a change to " + s.Subject.Title
	}
}

// back is the page that lists what is undone.
func (s UndoScreen) back(ctx context.Context) Link {
	if s.Subject != nil {
		return Link{"History of " + s.Subject.Title, historyPath(ctx, s.Subject.Object.Name, s.Subject.ID)}
	}
	return Link{"History", here(ctx, "history")}
}

func (s UndoScreen) periods(ctx context.Context) (links []Link) {
	now := time.Now().Truncate(time.Second)
	for i, period := range []time.Duration{10 * time.Minute, time.Hour, 24 * time.Hour, 7 * 24 * time.Hour} {
		label := []string{"10 minutes", "hour", "24 hours", "7 days"}[i]
		links = append(links, Link{label, undoPath(ctx, record.Scope{Credential: s.Scope.Credential, Since: now.Add(-period)})})
	}
	return links
}

// sinceForm keeps a refused time as it was typed.
func (s UndoScreen) sinceForm() Form {
	if s.Form.blames("since") {
		return s.Form
	}
	return Form{Values: url.Values{"since": {s.Scope.Since.UTC().Format(SinceLayout)}}}
}

func (s UndoScreen) isContested() bool {
	return s.Contested.Count > 0 || slices.ContainsFunc(s.Deeds, func(d record.DeedStep) bool { return d.Snag.Yields() })
}

func (s UndoScreen) isEmpty() bool {
	return s.Clean.Count+s.Contested.Count+s.Blocked.Count+len(s.Deeds) == 0 && !s.Possible()
}

// limits says what the undo does beyond the lists, and what it leaves alone.
func (s UndoScreen) limits(ctx context.Context) (notes []string) {
	if s.Trashed > 0 {
		notes = append(notes, "Records go to the trash with their drives and memory, and can be restored for 30 days.")
	}
	if s.Kind == record.MergeBatch {
		return append(notes, "The merged record gets back its links, its drive and its memory. What has been added since stays with the record that was kept.")
	}
	if s.Kind == record.UndoBatch {
		notes = append(notes, "This covers records only. Whatever the undo changed in drives stays as it is now.")
	}
	if s.ofCredential() {
		notes = append(notes,
			"This covers records and their drives. Proposals for memory are not undone: a person accepts or rejects those.",
			"It keeps its access. To stop further changes, revoke it.")
	}
	if !frameOf(ctx).Principal.Rights.Allow(access.Read, "") {
		notes = append(notes, "Changes to anything that your role cannot read are neither shown nor undone.")
	}
	return notes
}

func snagText(snag record.Snag, editor *record.Actor) string {
	if editor != nil && editor.Credential != uuid.Nil {
		return "Edited since by " + actorName(editor) + " through " + clientName(editor)
	} else if editor != nil {
		return "Edited since by " + actorName(editor)
	}
	return map[record.Snag]string{
		record.SnagEdited:   "Edited since by someone else",
		record.SnagLinked:   "A record that others have worked on links to it",
		record.SnagOccupied: "Others have added to its drive or its memory",
		record.SnagDenied:   "Your role does not allow this",
		record.SnagInTrash:  "The record is in the trash",
		record.SnagTaken:    "Another record has taken its unique value",
		record.SnagPurged:   "The linked record has been deleted for good",
		record.SnagInvalid:  "The attribute no longer accepts the old value",
		record.SnagRequired: "The attribute is required now",
		record.SnagTooLarge: "The record would be too large",
	}[snag]
}

func stepsLead(steps record.Steps) string {
	if steps.Count > len(steps.First) {
		return "The first " + Number(len(steps.First)) + " of " + Count(steps.Count, "record", "records") + "."
	}
	return Count(steps.Count, "record", "records") + "."
}

// UndoOutcome tells what an undo did.
func UndoOutcome(done record.Reversal) string {
	text := "Undone."
	if done.Total() > 0 {
		text += " Records: " + tallyText(done.Tally) + "."
	}
	if done.DeedCount > 0 {
		text += " Drives: " + Count(done.DeedCount, "change", "changes") + " taken back."
	}
	return text
}
