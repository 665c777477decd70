package lookup

import (
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// valuesBudget leaves room for the rest of a record's result.
const valuesBudget = budget - 2000

type recordResult struct {
	Ref     ref.Ref       `json:"ref"`
	Object  string        `json:"object"`
	Version int           `json:"version"`
	Values  record.Values `json:"values"`
	// Continued names a text whose start was on the page before.
	Continued string `json:"continued,omitzero"`
	// Truncated names the values that are cut short or still to come, at next_cursor.
	Truncated []string       `json:"truncated,omitempty"`
	CreatedAt time.Time      `json:"created_at"`
	CreatedBy *record.Link   `json:"created_by,omitzero"`
	UpdatedAt time.Time      `json:"updated_at"`
	UpdatedBy *record.Link   `json:"updated_by,omitzero"`
	Memory    jsontext.Value `json:"memory,omitzero"`
	Drive     *driveResult   `json:"drive,omitzero"`
}

// recordPart is a place inside one version of a record: an attribute, and the bytes of its text already shown.
type recordPart struct {
	Version   int `json:"v"`
	Attribute int `json:"a"`
	Offset    int `json:"o"`
	// Drive counts the entries of its drive already shown.
	Drive int `json:"d,omitzero"`
}

func (rd *reading) record(ctx context.Context, asked ref.Ref, from recordPart) (jsontext.Value, recordPart, error) {
	r, err := rd.found.Get(asked.ID)
	if err != nil {
		return nil, recordPart{}, rd.explainMissing(ctx, asked, err)
	}
	if from.Version != 0 && from.Version != r.Version {
		return nil, recordPart{}, fault.New(fault.StaleVersion, "The record has changed since its first part was read.").Then("read %s with no cursor", asked)
	}
	attributes, err := rd.attributesOf(r.Object)
	if err != nil {
		return nil, recordPart{}, err
	}
	result := recordResult{
		Ref: r.ID, Object: r.Object.Name, Version: r.Version, Values: make(record.Values, len(r.Values)),
		CreatedAt: r.CreatedAt, CreatedBy: r.CreatedBy, UpdatedAt: r.UpdatedAt, UpdatedBy: r.UpdatedBy,
	}
	if from == (recordPart{}) {
		result.Memory = rd.includedMemory(r)
	}
	rest, err := rd.addDrive(ctx, &result, from, result.fill(r, attributes, from))
	return encode(result), rest, err
}

func (rd *reading) explainMissing(ctx context.Context, asked ref.Ref, refusal error) error {
	if err := rd.refuseItem(ctx, asked); err != nil {
		return err
	}
	if !rd.p.May(access.ReadPeople) {
		return refusal
	}
	_, isMember, err := rd.member(ctx, asked)
	switch {
	case err != nil:
		return err
	case isMember:
		return wrongKind(asked, ref.ToUser(asked.ID))
	}
	return refusal
}

// attributesOf passes over a field that belongs to another record of the same Read. Long texts come last.
func (rd *reading) attributesOf(object *record.Object) ([]*record.Attribute, error) {
	fields := slices.DeleteFunc(slices.Clone(rd.fields), func(name string) bool {
		for _, other := range rd.found {
			if object.Attribute(name) == nil && other.Object.Attribute(name) != nil {
				return true
			}
		}
		return false
	})
	if len(fields) == 0 && len(rd.fields) > 0 {
		return nil, nil
	}
	attributes, err := object.Select(fields)
	isShort := func(a *record.Attribute) bool { return !a.IsLongText() }
	short := slices.DeleteFunc(slices.Clone(attributes), (*record.Attribute).IsLongText)
	return append(short, slices.DeleteFunc(slices.Clone(attributes), isShort)...), err
}

// fill adds r's values from one place on, and returns where it had to stop, if it did.
func (result *recordResult) fill(r record.Record, attributes []*record.Attribute, from recordPart) (rest recordPart) {
	room := valuesBudget - len(result.Memory)
	for i, a := range attributes {
		value, shown := valueOf(r, a), 0
		if value == nil || i < from.Attribute {
			continue
		}
		if rest != (recordPart{}) {
			result.Truncated = append(result.Truncated, a.Name)
			continue
		}
		if i == from.Attribute && from.Offset > 0 {
			text := r.Text(a)
			shown = min(from.Offset, len(text))
			value, result.Continued = encode(text[shown:]), a.Name
		}
		if len(value) > room {
			value, result.Truncated = nil, []string{a.Name}
			if part := cursor.Head(r.Text(a)[shown:], room); a.IsLongText() && part != "" {
				value, shown = encode(part), shown+len(part)
			}
			rest = recordPart{Version: r.Version, Attribute: i, Offset: shown}
		}
		if value != nil {
			result.Values[a.Name], room = value, room-len(a.Name)-len(value)
		}
	}
	return rest
}
