package draft

import (
	"slices"
	"unicode/utf8"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/mail/letter"
)

// How many bytes a result holds of each text. The body has the room that the rest leaves.
const (
	leastBody    = 1000
	leastField   = 200
	previewShown = 300
	quotedShown  = 1000
	// subjectShown holds any subject that an edit takes, so one that was cut is refused if it is passed back.
	subjectShown = utf8.UTFMax*maxSubject + len(`""`)
)

// fit cuts d to what one answer holds. Its body then starts at an offset in characters.
func (d *Draft) fit(offset int) {
	characters := []rune(d.Body)
	rest := string(characters[min(offset, len(characters)):])
	d.Body = ""
	d.Unlisted = max(len(d.Attachments)-maxFiles, 0)
	d.Attachments = d.Attachments[:len(d.Attachments)-d.Unlisted]

	whole := *d
	for room := cursor.Budget; cursor.Size(d) > cursor.Budget-leastBody && room >= leastField; room -= room / 8 {
		*d = whole.within(room)
	}
	if d.Body = cursor.Head(rest, max(cursor.Budget-cursor.Size(d), leastBody)); d.Body != rest {
		d.NextOffset = offset + utf8.RuneCountInString(d.Body)
		d.Notes = append(d.Notes, "body is cut. Read on with gmail_get_draft and offset; an edit replaces all of it.")
	}
}

// within returns a copy of d in which each long field takes about room bytes.
func (d *Draft) within(room int) Draft {
	const leastName, leastType = 20, 80
	short := *d
	for _, list := range []*string{&short.From, &short.To, &short.Cc, &short.Bcc} {
		if cursor.Size(*list) > room {
			*list = letter.NamesWithin(*list, room)
		}
	}
	short.Subject, short.Quoted = cursor.Shorten(d.Subject, subjectShown), cursor.Shorten(d.Quoted, room)
	short.Cleared, short.Attachments = map[string]string{}, nil
	for name, old := range d.Cleared {
		short.Cleared[name] = cursor.Shorten(old, room)
	}
	for _, file := range d.Attachments {
		file.Name, file.Type = cursor.Shorten(file.Name, max(room/maxFiles, leastName)), cursor.Shorten(file.Type, leastType)
		short.Attachments = append(short.Attachments, file)
	}
	short.Notes = append(slices.Clip(d.Notes), "Some fields are too long to show whole. The draft in Gmail, and its approval page, have all of them.")
	return short
}
