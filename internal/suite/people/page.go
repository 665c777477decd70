package people

import (
	"slices"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/cursor"
)

// position is the first person of a page, and their index in case they have gone.
type position struct {
	ID    uuid.UUID `json:"i"`
	Index int       `json:"n"`
}

// Page returns one page of a list of people, and the cursor of the next. The cursor belongs to request.
func Page(all []Person, request string, limit int, token string) (page []Person, next string, err error) {
	from, err := cursor.Decode[position](request, token)
	if err != nil {
		return nil, "", err
	}
	start := slices.IndexFunc(all, func(p Person) bool { return p.ID == from.ID })
	if start < 0 {
		start = min(max(from.Index, 0), len(all))
	}
	end := start + cursor.Fit(all[start:], limit, cursor.Budget)
	if end < len(all) {
		next, err = cursor.Encode(request, position{all[end].ID, end})
	}
	return all[start:end], next, err
}
