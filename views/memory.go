package views

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/memory"
)

const (
	// MemoryPagesListed is the length of one page of the index.
	MemoryPagesListed = 50
	// ProposalsListed lets one page hold all of a flood from one client.
	ProposalsListed = memory.MaxPendingPerCredential
	// ToManagers is chosen in place of a page to pass a proposal on.
	ToManagers = "managers"

	iconMemory Glyph = "M4 2.2h8v11.6L8 11l-4 2.8Z"
)

// MemoryIndex is the pages that a member may read.
type MemoryIndex struct {
	// Standing are the workspace's and the member's, if they have entries.
	Standing []memory.Heading
	// Others has one more than is listed if the list goes on.
	Others   []memory.Heading
	Skipped  int
	NewTopic Form
}

func (index MemoryIndex) count(kind memory.Kind) int {
	if i := slices.IndexFunc(index.Standing, func(h memory.Heading) bool { return h.Kind == kind }); i >= 0 {
		return index.Standing[i].Count
	}
	return 0
}

// ReviewQueue is one page of the proposals that a member may decide.
type ReviewQueue struct {
	Proposals []memory.Proposal
	Skipped   int
	Topics    []memory.Heading
	// Form is what was sent for the proposal Refused.
	Refused uuid.UUID
	Form    Form
}

func (queue ReviewQueue) shows(id uuid.UUID) bool {
	return slices.ContainsFunc(queue.Proposals, func(q memory.Proposal) bool { return q.ID == id })
}

// formOf starts at the narrowest page that fits, so that a hasty click publishes nothing.
func (queue ReviewQueue) formOf(q memory.Proposal) Form {
	if q.ID == queue.Refused {
		return queue.Form
	}
	values := url.Values{"text": {q.Learning}}
	switch {
	case q.MayEditRecord:
		values.Set("page", q.About.Name())
	case q.Own:
		values.Set("page", memory.Page{Kind: memory.Member}.Name())
	}
	return Form{Values: values}
}

// destinations are the pages that the reviewer may put q on.
func destinations(ctx context.Context, q memory.Proposal) (options []Option) {
	if q.MayEditRecord {
		options = append(options, Option{Value: q.About.Name(), Label: q.About.Title, Hint: readersOf(ctx, q.About)})
	}
	own, shared := memory.Heading{Page: memory.Page{Kind: memory.Member}}, memory.Heading{Page: memory.Page{Kind: memory.Workspace}}
	options = append(options, Option{Value: own.Name(), Label: pageTitle(own), Hint: readersOf(ctx, own)})
	if frameOf(ctx).Principal.May(access.ManageMemory) {
		options = append(options,
			Option{Value: shared.Name(), Label: pageTitle(shared), Hint: readersOf(ctx, shared)},
			Option{Value: string(memory.Topic), Label: "A topic", Hint: readersOf(ctx, shared)})
	} else {
		options = append(options, Option{Value: ToManagers, Label: "Suggest it for everyone", Hint: "Those who manage memory decide"})
	}
	if frameOf(ctx).Principal.Opens(access.WorkspaceWrite) {
		label := "A record"
		if q.About.Kind != "" {
			label = "Another record"
		}
		options = append(options, Option{Value: string(memory.Record), Label: label, Hint: "Everyone who can read it"})
	}
	return options
}

func pageTitle(h memory.Heading) string {
	switch h.Kind {
	case memory.Workspace:
		return "Workspace"
	case memory.Member:
		return "Your page"
	default:
		return h.Title
	}
}

// readersOf says whose assistants, and so who, can read a page.
func readersOf(ctx context.Context, h memory.Heading) string {
	switch h.Kind {
	case memory.Member:
		return "Only you"
	case memory.Record:
		return "Everyone who can read " + objectLabel(ctx, h.Object)
	default:
		return "Everyone in the workspace"
	}
}

func objectLabel(ctx context.Context, object string) string {
	for _, link := range frameOf(ctx).Objects {
		if link.Href == objectPath(ctx, object) {
			return link.Label
		}
	}
	return object
}

func pageIcon(h memory.Heading) Glyph {
	if h.Kind == memory.Record {
		return ObjectIcon(h.Object)
	}
	return iconMemory
}

func pagePath(ctx context.Context, page memory.Page, segments ...string) string {
	return here(ctx, append([]string{"memory", "pages", page.Name()}, segments...)...)
}

func pageParents(ctx context.Context, h memory.Heading) []Link {
	if h.Kind == memory.Record {
		return []Link{{objectLabel(ctx, h.Object), objectPath(ctx, h.Object)}, {h.Title, recordPath(ctx, h.Object, h.Record)}}
	}
	return []Link{{"Memory", here(ctx, "memory")}}
}

// skipping returns the address of a list without its first items.
func skipping(path string, skipped int) string {
	if skipped <= 0 {
		return path
	}
	return path + "?skip=" + strconv.Itoa(skipped)
}

func memberOrAnother(name string) string { return cmp.Or(name, "another member") }
