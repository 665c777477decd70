package activity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// namedTargets is the most records that a sentence names. It counts the rest.
const namedTargets = 3

// Event is an entry of the log as one viewer may read it.
type Event struct {
	ID uuid.UUID
	At time.Time
	// MemberID is the nil id for the operator.
	MemberID    uuid.UUID
	Name, Email string
	// Credential is zero for the browser and the command line.
	Credential   credential.Label
	Tool, Action string
	Outcome      audit.Outcome
	Code         fault.Code
	Duration     time.Duration
	// Objects, Targets and Details leave out what concerns an object that the viewer may not read.
	Objects, Targets []string
	Details          []audit.Detail

	Sentence []Phrase
	// Reason says why the outcome is not OK.
	Reason string
}

// Phrase is part of a sentence. Unless it is plain words, Kind says what it names.
type Phrase struct {
	Text string
	Kind Kind
	ID   uuid.UUID
	// Object is the name of an object, or of a record's object.
	Object string
	// Managed is set for a credential that the viewer may manage.
	Managed bool
}

// Kind is a sort of thing that a sentence names. Most are the prefixes of references.
type Kind string

// The kinds.
const (
	Member     Kind = "user"
	Role       Kind = "role"
	Key        Kind = "key"
	Connection Kind = "connection"
	Record     Kind = "record"
	Object     Kind = "object"
	Tool       Kind = "tool"
)

// Text returns the sentence as plain text.
func (e Event) Text() string {
	var text strings.Builder
	for _, phrase := range e.Sentence {
		text.WriteString(phrase.Text)
	}
	return text.String()
}

func (v *view) describe(entry audit.Entry) Event {
	member := v.members[entry.Member]
	e := Event{
		ID: entry.ID, At: entry.At, MemberID: entry.Member, Name: cmp.Or(member.Name, "Operator"), Email: member.Email,
		Credential: v.credentials[entry.Credential], Tool: entry.Tool, Action: entry.Action,
		Outcome: entry.Outcome, Code: entry.Code, Duration: entry.Duration, Targets: entry.Targets, Reason: reasonFor(entry),
	}
	hidden := func(object string) bool { return object != "" && !v.viewer.Knows(object) }
	e.Objects = slices.DeleteFunc(slices.Clone(entry.Objects), hidden)
	e.Details = slices.DeleteFunc(entry.Details, func(d audit.Detail) bool { return hidden(d.Object) })
	if len(e.Objects) < len(entry.Objects) || len(entry.Objects) == 0 && !slices.Contains(v.viewer.Rights.Everywhere, access.Read) {
		// An entry does not say which record, or whose drive, is in which object. A purge of drives names none.
		e.Targets = slices.DeleteFunc(slices.Clone(e.Targets), func(target string) bool {
			r, err := ref.Parse(target)
			return err == nil && (r.Kind == ref.Record || r.InDrive())
		})
	}

	// Slots and words alternate.
	for i, part := range strings.Split(sentenceFor(entry), "|") {
		if i%2 == 1 {
			e.Sentence = append(e.Sentence, v.fill(part, e)...)
		} else if part != "" {
			e.Sentence = append(e.Sentence, Phrase{Text: part})
		}
	}
	return e
}

func (v *view) fill(slot string, e Event) []Phrase {
	switch slot {
	case "tool":
		return []Phrase{{Text: e.Tool, Kind: Tool}}
	case "records":
		return v.recordPhrases(idsOf(Record, e.Targets))
	case "objects":
		return v.objectPhrases(e.Objects)
	case "in", "on":
		if len(e.Objects) == 0 {
			return nil
		}
		return append([]Phrase{{Text: " " + slot + " "}}, v.objectPhrases(e.Objects)...)
	default:
		return []Phrase{v.name(Kind(slot), e.Targets)}
	}
}

// name returns the first target of a kind.
func (v *view) name(kind Kind, targets []string) Phrase {
	for _, id := range idsOf(kind, targets) {
		if member, ok := v.members[id]; ok && member.Removed {
			return Phrase{Text: member.Name}
		} else if ok {
			return Phrase{Text: member.Name, Kind: kind, ID: id}
		}
		if c, ok := v.credentials[id]; ok {
			return Phrase{Text: c.Name, Kind: kind, ID: id, Managed: c.MemberID == v.viewer.Member.ID || v.viewer.May(access.ManageCredentials)}
		}
		for _, role := range v.glance.Roles {
			if role.ID == id {
				return Phrase{Text: role.Name, Kind: kind, ID: id}
			}
		}
	}
	return Phrase{Text: "(deleted)"}
}

func (v *view) objectPhrases(objects []string) []Phrase {
	if len(objects) == 0 {
		return []Phrase{{Text: "an object that you cannot read"}}
	}
	var phrases []Phrase
	for _, object := range objects {
		if label, ok := v.objects[object]; ok {
			phrases = append(phrases, Phrase{Text: label, Kind: Object, Object: object})
		} else {
			phrases = append(phrases, Phrase{Text: object})
		}
	}
	return listed(phrases)
}

// recordPhrases takes titles from the records as they are now, with the viewer's rights: the log holds none.
func (v *view) recordPhrases(ids []uuid.UUID) []Phrase {
	var phrases []Phrase
	for _, id := range ids[:min(len(ids), namedTargets)] {
		if r, ok := v.records[id]; ok && r.TrashedAt != nil {
			phrases = append(phrases, Phrase{Text: cmp.Or(r.Title, "Untitled")})
		} else if ok {
			phrases = append(phrases, Phrase{Text: cmp.Or(r.Title, "Untitled"), Kind: Record, ID: id, Object: r.Object.Name})
		}
	}
	switch rest := len(ids) - len(phrases); {
	case len(ids) == 0:
		return []Phrase{{Text: "records"}}
	case len(phrases) == 0 && rest == 1:
		return []Phrase{{Text: "a record"}}
	case len(phrases) == 0:
		return []Phrase{{Text: fmt.Sprint(rest, " records")}}
	case rest > 0:
		phrases = append(phrases, Phrase{Text: fmt.Sprint(rest, " more")})
	}
	return listed(phrases)
}

// listed joins items as in "a, b and c".
func listed(items []Phrase) (list []Phrase) {
	for i, item := range items {
		if i > 0 && i == len(items)-1 {
			list = append(list, Phrase{Text: " and "})
		} else if i > 0 {
			list = append(list, Phrase{Text: ", "})
		}
		list = append(list, item)
	}
	return list
}

func namedRecords(entries []audit.Entry) (ids []uuid.UUID) {
	for _, entry := range entries {
		targets := idsOf(Record, entry.Targets)
		ids = append(ids, targets[:min(len(targets), namedTargets)]...)
	}
	return ids
}

func idsOf(kind Kind, targets []string) (ids []uuid.UUID) {
	for _, target := range targets {
		if prefix, rest, _ := strings.Cut(target, ":"); Kind(prefix) == kind {
			if id, err := uuid.Parse(rest); err == nil {
				ids = append(ids, id)
			}
		}
	}
	return ids
}
