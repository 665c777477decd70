package lookup

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/memory"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// MaxRefs is the most references in one Read.
const MaxRefs = 50

// Extra is something that a Read can add to a record.
type Extra string

// The extras.
const (
	Memory Extra = "memory"
	Drive  Extra = "drive"
)

// Read asks for what some references name.
type Read struct {
	Refs []string
	// Fields limit a record's values.
	Fields []string
	// Include adds to each record what hangs on it.
	Include []Extra
	Cursor  string `json:"-"`
}

// Results answer a Read in the order of its references. With NextCursor, the rest follow there.
type Results struct {
	Results    []jsontext.Value `json:"results"`
	NextCursor string           `json:"next_cursor,omitzero"`
}

// readPlace is where the next answer starts: at a reference, or inside a record or page too large for one.
type readPlace struct {
	Index  int        `json:"i"`
	Within recordPart `json:"w,omitzero"`
}

type refused struct {
	Ref    string      `json:"ref"`
	Reason fault.Error `json:",embed"`
}

// reading is one Read under way.
type reading struct {
	*Service

	p        access.Principal
	fields   []string
	include  []Extra
	ids      []uuid.UUID
	found    record.Found
	members  []account.Person             // loaded on first use
	inDrives document.Found               // likewise
	drives   map[uuid.UUID]document.Drive // likewise

	remembered map[uuid.UUID]memory.Contents // by record, if asked for
}

// Read answers each reference. A refused one is reported in place; if there is only one, its refusal is the error.
func (s *Service) Read(ctx context.Context, p access.Principal, request Read) (Results, error) {
	if len(request.Refs) == 0 || len(request.Refs) > MaxRefs {
		return Results{}, tooMany("references", MaxRefs)
	}
	place, err := cursor.Decode[readPlace](request, request.Cursor)
	if err != nil {
		return Results{}, err
	}
	rd := &reading{Service: s, p: p, fields: request.Fields, include: request.Include, ids: idsIn(request.Refs)}
	if rd.found, err = s.records.Find(ctx, p, rd.ids); err != nil {
		return Results{}, err
	}
	if slices.Contains(request.Include, Memory) {
		if rd.remembered, err = s.memory.OfRecords(ctx, p, rd.found, includedEntries); err != nil {
			return Results{}, err
		}
	}

	var answer page
	for place.Index >= 0 && place.Index < len(request.Refs) {
		text := request.Refs[place.Index]
		result, rest, err := rd.one(ctx, text, place.Within)
		if refusal, ok := fault.As(err); ok && len(request.Refs) > 1 {
			audit.RefusedMember(ctx, refusal.Code)
			result = encode(refused{Ref: cursor.Shorten(text, 100), Reason: *refusal})
		} else if err != nil {
			return Results{}, err
		}
		if !answer.add(result) {
			break
		}
		if place.Within = rest; rest != (recordPart{}) {
			break
		}
		place.Index++
	}
	results := Results{Results: answer.items}
	if place.Index < len(request.Refs) {
		results.NextCursor, err = cursor.Encode(request, place)
	}
	return results, err
}

// idsIn includes those of users, so that one that is really a record's can be named as such.
func idsIn(references []string) []uuid.UUID {
	var ids []uuid.UUID
	for _, text := range references {
		if r, err := ref.Parse(text); err == nil && r.ID != uuid.Nil && !slices.Contains(ids, r.ID) {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

func (rd *reading) one(ctx context.Context, text string, from recordPart) (result jsontext.Value, rest recordPart, err error) {
	if text == "user:me" {
		text = ref.ToUser(rd.p.Member.ID).String()
	}
	r, err := ref.Parse(text)
	if err != nil {
		return nil, rest, err
	}
	switch r.Kind {
	case ref.Record:
		return rd.record(ctx, r, from)
	case ref.Document, ref.File:
		return rd.item(ctx, r, from)
	case ref.Memory:
		return rd.memoryPage(ctx, r, from)
	case ref.User:
		result, err = rd.user(ctx, r)
	case ref.Schema:
		if r.Name != ref.All {
			return rd.object(ctx, r, from)
		}
		result, err = rd.objects(ctx, r)
	case ref.Guide:
		result, err = readGuide(r)
	}
	return result, rest, err
}

func wrongKind(asked, actual ref.Ref) error {
	return document.WrongKind(asked, actual, "read")
}
