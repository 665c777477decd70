package search

import (
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// shelfMarks replace the version digit of an object's id. They are a stored format, which hide_drive writes too.
var shelfMarks = map[ref.Kind]byte{ref.Document: 0xd0, ref.File: 0xf0}

// Shelf returns the container of an object's records, documents or files. Each
// kind has its own, so that one search can take any mix of them and rank it as a whole.
func Shelf(object uuid.UUID, kind ref.Kind) uuid.UUID {
	if mark, ok := shelfMarks[kind]; ok {
		object[6] = mark | object[6]&0x0f
	}
	return object
}
