// Package people names the members of a workspace for the modules, within what
// the caller may see. Without people:read, that is the caller and bare ids.
package people

import "github.com/google/uuid"

// Person is a member, past or present. All but ID and Removed are zero if the caller may not see them.
type Person struct {
	ID      uuid.UUID `json:"id"`
	Name    string    `json:"name,omitzero"`
	Email   string    `json:"email,omitzero"`
	Role    string    `json:"role,omitzero"`
	Service bool      `json:"service,omitzero"`
	Removed bool      `json:"removed,omitzero"`
}

// Mention is a person as results show one beside something else: an assignee, an author, an attendee.
type Mention struct {
	ID   uuid.UUID `json:"id"`
	Name string    `json:"name,omitzero"`
}

// Mention returns the short form of p.
func (p Person) Mention() Mention { return Mention{ID: p.ID, Name: p.Name} }

// Label is what a page calls m.
func (m Mention) Label() string {
	switch {
	case m.Name != "":
		return m.Name
	case m.ID == uuid.Nil:
		return "Operator"
	default:
		return "A member"
	}
}
