package views

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

const iconUndo Glyph = "M5.5 3 2.5 6l3 3M2.5 6h7.25a3.5 3.5 0 0 1 0 7H6"

func historyPath(ctx context.Context, object string, id uuid.UUID) string {
	return recordPath(ctx, object, id) + "/history"
}

func actorName(by *record.Actor) string {
	if by.Member == nil {
		return "Operator"
	}
	return memberName(*by.Member)
}

func clientName(by *record.Actor) string {
	switch {
	case by.Client != "":
		return by.Client
	case by.IsKey:
		return "an API key"
	case by.Credential != uuid.Nil:
		return "a connected app"
	case by.Member == nil:
		return "the server"
	default:
		return "the browser"
	}
}

// mayUndoAll reports whether the reader may undo all that the actor's credential did.
func mayUndoAll(ctx context.Context, by *record.Actor) bool {
	return by.Credential != uuid.Nil && by.Member != nil && record.MayReview(frameOf(ctx).Principal, by.Member.ID.ID)
}

func entrySummary(e record.Entry) string {
	twin := cmp.Or(e.Twin, "another record")
	switch {
	case e.Move == record.MoveMerge:
		return "Merged " + twin + " into this record"
	case e.Move == record.MoveTrash && e.Kind == record.MergeBatch:
		return "Merged this record into " + twin
	}
	var labels []string
	for _, d := range e.Diffs {
		labels = append(labels, d.Attribute.Label)
	}
	if len(labels) > 3 {
		labels = []string{Count(len(labels), "value", "values")}
	}
	did := map[record.Move]string{record.MoveCreate: "Created", record.MoveTrash: "Moved to the trash", record.MoveRestore: "Restored"}[e.Move]
	return cmp.Or(did, "Changed "+strings.Join(labels, ", ")) + map[record.BatchKind]string{
		record.ImportBatch: " in an import", record.MergeBatch: " in a merge", record.UndoBatch: " in an undo", record.UnmergeBatch: " in undoing a merge",
	}[e.Kind]
}

// offersUndo reports whether the reader has the right that undoing the entry needs.
func offersUndo(ctx context.Context, h record.History, e record.Entry) bool {
	p := frameOf(ctx).Principal
	switch {
	case e.Kind == record.UnmergeBatch || e.Kind == record.MergeBatch && e.Move == "":
		return false
	case e.Kind == record.MergeBatch:
		return record.MayMerge(p, h.Object.Name)
	case e.Move == record.MoveCreate || e.Move == record.MoveRestore:
		return !h.Trashed && p.Can(access.Delete, h.Object.Name)
	default:
		return h.Trashed == (e.Move == record.MoveTrash) && p.Can(access.Update, h.Object.Name)
	}
}

// passage is the part of a long text that a change touched.
type passage struct{ before, removed, added, after string }

// changedPassage cuts two texts down to the words in which they differ, with a little around them.
func changedPassage(from, to string) passage {
	const around, longest = 60, 600
	a, b := strings.SplitAfter(from, " "), strings.SplitAfter(to, " ")
	start, end := 0, 0
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	for start+end < min(len(a), len(b)) && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	before := []rune(strings.Join(a[:start], ""))
	if len(before) > around {
		before = append([]rune("…"), before[len(before)-around:]...)
	}
	return passage{
		before:  string(before),
		removed: clipped(strings.Join(a[start:len(a)-end], ""), longest),
		added:   clipped(strings.Join(b[start:len(b)-end], ""), longest),
		after:   clipped(strings.Join(a[len(a)-end:], ""), around),
	}
}

func clipped(text string, length int) string {
	if runes := []rune(text); len(runes) > length {
		return string(runes[:length]) + "…"
	}
	return text
}

// BatchTab is one view of the list of batches.
type BatchTab struct {
	Name, Label string
	Kinds       []record.BatchKind
}

var batchTabs = []BatchTab{
	{Label: "All"},
	{"imports", "Imports", []record.BatchKind{record.ImportBatch}},
	{"writes", "Bulk writes", []record.BatchKind{record.WriteBatch}},
	{"merges", "Merges", []record.BatchKind{record.MergeBatch}},
	{"undos", "Undos", []record.BatchKind{record.UndoBatch, record.UnmergeBatch}},
}

// BatchTabNamed returns the first tab for a name that none has.
func BatchTabNamed(name string) BatchTab {
	return batchTabs[max(slices.IndexFunc(batchTabs, func(tab BatchTab) bool { return tab.Name == name }), 0)]
}

func (t BatchTab) path(ctx context.Context) string {
	return here(ctx, "history") + "?kind=" + t.Name
}

// BatchList is one page of batches.
type BatchList struct {
	Tab     BatchTab
	Batches []record.Batch
	// Paged is set past the first page.
	Paged bool
	// Older is where the next page starts, or the nil id if there is none.
	Older uuid.UUID
}

func batchTabLinks(ctx context.Context) (links []Link) {
	for _, tab := range batchTabs {
		links = append(links, Link{tab.Label, tab.path(ctx)})
	}
	return links
}

var batchLabels = map[record.BatchKind]string{
	record.WriteBatch: "Bulk write", record.ImportBatch: "Import", record.MergeBatch: "Merge", record.UndoBatch: "Undo", record.UnmergeBatch: "Undo of a merge",
}

func tallyText(t record.Tally) string {
	var parts []string
	for i, n := range []int{t.Created, t.Updated, t.Trashed, t.Restored} {
		if n > 0 {
			parts = append(parts, Number(n)+[]string{" created", " changed", " moved to the trash", " restored"}[i])
		}
	}
	return strings.Join(parts, ", ")
}

func offersBatchUndo(ctx context.Context, b record.Batch) bool {
	p := frameOf(ctx).Principal
	return b.Kind != record.UnmergeBatch && (b.Kind != record.MergeBatch || !b.Undone) && slices.ContainsFunc(b.Parts, func(part record.BatchPart) bool {
		return p.Can(access.Update, part.Object.Name) || p.Can(access.Delete, part.Object.Name)
	})
}
