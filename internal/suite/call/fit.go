package call

import (
	"context"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Part is as much of a call as a result holds. Those after the first have only the next stretch of its notes.
type Part struct {
	Call `json:",embed"`

	NextCursor string `json:"next_cursor,omitzero"`
}

// notesPlace is where the notes of one version go on.
type notesPlace struct {
	Version int  `json:"v"`
	Offset  uint `json:"o"`
}

// GetPart is Get in parts.
func (s *Service) GetPart(ctx context.Context, p access.Principal, id uuid.UUID, token string) (part Part, err error) {
	at, err := cursor.Decode[notesPlace](id, token)
	if err != nil {
		return part, err
	}
	c, err := s.Get(ctx, p, id)
	switch {
	case err != nil:
		return part, err
	case token == "":
		part.Call, part.Notes = c, ""
		part.fitNames()
	case at.Version != c.Version || at.Offset > uint(len(c.Notes)):
		return part, fault.New(fault.StaleVersion, "This call has changed since the first part.").Then("call_get_call without a cursor")
	default:
		part.Call = Call{ID: c.ID, Status: c.Status}
	}
	rest := c.Notes[at.Offset:]
	if part.Notes = cursor.Head(rest, cursor.Budget-cursor.Size(part)); part.Notes != rest {
		part.NextCursor, err = cursor.Encode(id, notesPlace{c.Version, at.Offset + uint(len(part.Notes))})
	}
	return part, err
}

func (c *Call) fitNames() {
	if len(c.Participants) > 0 && cursor.Size(c) > cursor.Budget {
		c.Participants, c.Conflicts, c.NamesOmitted = people.Unnamed(c.Participants), people.Unnamed(c.Conflicts), true
	}
}

// fit is for the result of a change. It gives up the texts first, which GetPart has whole.
func (c *Call) fit() {
	if cursor.Size(c) > cursor.Budget {
		c.Agenda, c.Notes, c.TextOmitted = "", "", c.Agenda != "" || c.Notes != ""
		c.fitNames()
	}
}
