package lookup

import (
	"context"
	"hash/crc32"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/memory"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

const (
	// listedPages is the most pages in one answer to memory:*, which starts every conversation.
	listedPages = 50
	// pageExcerptBytes is how much of the workspace's page, and of the member's, memory:* shows.
	pageExcerptBytes = budget / 3
	// A record shows its newest entries up to these bounds, which always let one through.
	includedEntries = 30
	includedBytes   = 6000
)

type memoryEntry struct {
	Text      string    `json:"text"`
	UpdatedAt time.Time `json:"updated_at"`
}

type memoryPage struct {
	Ref    ref.Ref `json:"ref"`
	Title  string  `json:"title,omitzero"`
	Object string  `json:"object,omitzero"`
	// Total counts the entries on the whole page. Next is the call for those that are left out.
	Total   int              `json:"total"`
	Entries []jsontext.Value `json:"entries,omitzero"`
	Next    string           `json:"next,omitzero"`
}

func pageOf(h memory.Heading) memoryPage {
	return memoryPage{Ref: h.Ref(), Title: cursor.Shorten(h.Title, titleBytes), Object: h.Object, Total: h.Count}
}

// with returns the page with as many of the entries as fit in room.
func (shown memoryPage) with(entries []memory.Entry, room int) memoryPage {
	shown.Entries = []jsontext.Value{}
	for _, entry := range entries {
		encoded := encode(memoryEntry{Text: entry.Text, UpdatedAt: entry.UpdatedAt.Truncate(time.Second)})
		if room -= len(encoded) + len(","); room < 0 {
			break
		}
		shown.Entries = append(shown.Entries, encoded)
	}
	return shown
}

func excerptOf(contents memory.Contents, room int) memoryPage {
	shown := pageOf(contents.Heading).with(contents.Entries, room)
	if len(shown.Entries) < shown.Total {
		shown.Next = "read " + shown.Ref.String()
	}
	return shown
}

// memoryPage keeps its place as a record does, with a checksum of the entries for a version.
func (rd *reading) memoryPage(ctx context.Context, asked ref.Ref, from recordPart) (result jsontext.Value, rest recordPart, err error) {
	if asked.Name == ref.All {
		return rd.memoryPages(ctx, asked, max(from.Offset, 0))
	}
	name, err := memory.ParsePage(asked.Name)
	if err != nil {
		return nil, rest, err
	}
	contents, err := rd.memory.Read(ctx, rd.p, name)
	if err != nil {
		return nil, rest, err
	}
	if from != (recordPart{}) && from.Version != checksumOf(contents.Entries) {
		return nil, rest, fault.New(fault.StaleVersion, "The page has changed since its first part was read.").Then("read %s with no cursor", name.Ref())
	}
	skip := min(max(from.Offset, 0), contents.Count)
	shown := pageOf(contents.Heading).with(contents.Entries[skip:], valuesBudget)
	if skip += len(shown.Entries); skip < contents.Count {
		rest = recordPart{Version: checksumOf(contents.Entries), Offset: skip}
	}
	return encode(shown), rest, nil
}

func checksumOf(entries []memory.Entry) (sum int) {
	var crc uint32
	for _, entry := range entries {
		crc = crc32.Update(crc, crc32.IEEETable, entry.ID[:])
	}
	return int(crc)
}

// memoryPages lists the pages, and opens the two that always apply, so that one call starts a conversation.
func (rd *reading) memoryPages(ctx context.Context, asked ref.Ref, offset int) (result jsontext.Value, rest recordPart, err error) {
	headings, err := rd.memory.Pages(ctx, rd.p, listedPages+1, offset, memory.Workspace, memory.Member, memory.Topic, memory.Record)
	if err != nil {
		return nil, rest, err
	}
	var list page
	for _, h := range headings[:min(len(headings), listedPages)] {
		shown := pageOf(h)
		if h.Kind == memory.Workspace || h.Kind == memory.Member {
			contents, err := rd.memory.Read(ctx, rd.p, h.Page)
			if err != nil {
				return nil, rest, err
			}
			shown = excerptOf(contents, pageExcerptBytes)
		}
		if !list.add(encode(shown)) {
			break
		}
	}
	if len(list.items) < len(headings) {
		rest.Offset = offset + len(list.items)
	}
	return encode(struct {
		Ref   ref.Ref          `json:"ref"`
		Pages []jsontext.Value `json:"pages"`
	}{asked, list.items}), rest, nil
}

// includedMemory returns the start of a record's page, or nil if it was not asked for.
func (rd *reading) includedMemory(r record.Record) jsontext.Value {
	contents, ok := rd.remembered[r.ID.ID]
	if !ok {
		return nil
	}
	contents.Title, contents.Object = "", "" // the record beside it has both
	return encode(excerptOf(contents, includedBytes))
}

func memoryInstructions(p access.Principal) (text string) {
	if p.Opens(access.WorkspaceRead) {
		text += " Begin by reading memory:*, which holds what people here want you to keep in mind."
	}
	if p.Opens(access.WorkspaceWrite) {
		text += " Offer a lasting fact or preference with propose_memory; a person reviews it."
	}
	return text
}
