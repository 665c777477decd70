package inbox

import (
	"context"
	"slices"
	"time"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/letter"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
)

const (
	longestRecipients = 1500 // bytes of one field
	filesAtOnce       = 20   // of one message, in one answer
	leastBody         = 1000 // bytes that are worth beginning a message for
	quotable          = 5    // messages before one, whose words it may quote without marks

	// What one answer carries when it is asked for the bytes of files.
	maxDataBytes = 256 << 10
	maxDataFiles = 20
)

// Message is a mail as a model reads it.
type Message struct {
	ID      string    `json:"message_id"`
	From    string    `json:"from"`
	ReplyTo string    `json:"reply_to,omitzero"`
	To      string    `json:"to"`
	Cc      string    `json:"cc"`
	Date    time.Time `json:"date"`
	Subject string    `json:"subject"`
	Body    string    `json:"body_text"`
	Draft   bool      `json:"draft,omitzero"`
	// Continued marks the rest of a message that an earlier answer began, and Truncated one that has more.
	Continued   bool   `json:"continued,omitzero"`
	Truncated   bool   `json:"truncated,omitzero"`
	Hidden      bool   `json:"hidden_text_omitted,omitzero"`
	Attachments []File `json:"attachments"`
	Note        string `json:"note,omitzero"`
}

// File is an attachment in a Message. If its bytes were asked for, it has them or a link to them.
type File struct {
	ID     string `json:"attachment_id"`
	Name   string `json:"filename"`
	Type   string `json:"mime_type"`
	Size   int64  `json:"size"`
	Inline bool   `json:"inline,omitzero"`
	Data   []byte `json:"data_base64,omitzero"`
	URL    string `json:"url,omitzero"`

	part backend.Part
}

// spot is where a reading goes on: in one message, after so much of its text and so many of its files.
type spot struct {
	Message string `json:"m"`
	Text    int    `json:"t,omitzero"`
	Files   int    `json:"f,omitzero"`
}

// reader makes one answer from messages, starting with the newest.
type reader struct {
	box     *mailbox.Mailbox
	ask     Reading
	request any
	from    spot
	link    func(messageID, attachmentID string) string

	messages []backend.Message // oldest first
	inline   map[string]letter.Body
	room     *Room
	rest     Rest
	linked   bool
}

// page returns the messages that fit, oldest first, and how many earlier ones are left.
func (r *reader) page(ctx context.Context) (shown []Message, earlier int, err error) {
	earlier, at := len(r.messages), r.from
	if at.Message != "" {
		if earlier = slices.IndexFunc(r.messages, func(m backend.Message) bool { return m.ID == at.Message }) + 1; earlier == 0 {
			return nil, 0, fault.New(fault.Conflict, "The message that this cursor leads to has been deleted.").Then("Repeat the call without a cursor.")
		}
	}
	for earlier > 0 {
		if err := ctx.Err(); err != nil {
			return nil, 0, err
		}
		m := &r.messages[earlier-1]
		at.Message = m.ID
		body, err := r.body(ctx, earlier-1)
		if err != nil && (len(shown) == 0 || r.rest.Stop(err) != nil) {
			return nil, 0, err
		}
		if err != nil {
			break
		}
		message, next, fits := r.show(*m, body, at, len(shown) == 0)
		if !fits {
			break
		}
		shown, at, earlier = append(shown, message), next, earlier-1
		if at.Message != "" {
			break
		}
	}
	if at.Message != "" {
		err = r.rest.Continue(r.request, at)
	}
	if r.ask.WithData && err == nil {
		err = r.addData(ctx, shown)
	}
	slices.Reverse(shown)
	return shown, earlier, err
}

func (r *reader) body(ctx context.Context, i int) (letter.Body, error) {
	m := &r.messages[i]
	if err := FetchText(ctx, r.box, m); err != nil {
		return letter.Body{}, err
	}
	body, read := r.inline[m.ID]
	if !read || body.Partial {
		body = letter.Read(m.Payload)
	}
	if !r.ask.StripQuotes || letter.IsForward(letter.Header(m.Payload.Headers, "Subject")) {
		return body, nil
	}
	var earlier []string
	for _, before := range r.messages[max(0, i-quotable):i] {
		if _, read := r.inline[before.ID]; !read {
			r.inline[before.ID] = letter.Read(before.Payload)
		}
		earlier = append(earlier, r.inline[before.ID].Text)
	}
	body.Text = letter.StripQuotes(body.Text, earlier...)
	return body, nil
}

// FetchText gives m the parts of its text that Gmail stores apart.
func FetchText(ctx context.Context, box *mailbox.Mailbox, m *backend.Message) error {
	const most = 10 // so that one mail cannot spend the quota
	parts := letter.Apart(&m.Payload)
	parts = parts[:min(len(parts), most)]
	for i, got := range Together(parts, func(part *backend.Part) ([]byte, error) { return dataOf(ctx, box, m.ID, *part) }) {
		if got.Err != nil {
			return got.Err
		}
		parts[i].Data, parts[i].AttachmentID = got.Value, ""
	}
	return nil
}

// show returns as much of m, from a spot on, as there is room for, and the spot after that if m has more.
// The first message of an answer always fits.
func (r *reader) show(m backend.Message, body letter.Body, from spot, first bool) (message Message, next spot, fits bool) {
	summary, files := summarise(m), letter.Files(m.Payload)
	message = Message{
		ID: m.ID, From: summary.From, ReplyTo: recipients(m, "Reply-To"), To: recipients(m, "To"), Cc: recipients(m, "Cc"), Date: summary.Date, Subject: summary.Subject,
		Draft: summary.Draft, Continued: from.Text+from.Files > 0, Truncated: true, Hidden: body.Hidden != "",
	}
	if body.Partial {
		message.Note = "Some of this mail is too long or too deeply nested to be read here. It can be read in Gmail."
	}
	files = files[clamp(from.Files, len(files)):]
	for _, f := range files[:min(len(files), filesAtOnce)] {
		file := File{ID: f.ID, Name: shortName(f.Name), Type: cursor.Shorten(f.Type, 100), Size: f.Size, Inline: f.Inline, part: f.Part}
		if r.ask.WithData {
			file.URL = r.link(m.ID, f.ID) // it takes its room now, and gives way to the bytes
		}
		message.Attachments = append(message.Attachments, file)
	}
	text := body.Text[clamp(from.Text, len(body.Text)):]
	room := r.room.left - cursor.Size(message)
	if room < min(leastBody, len(text)+len(text)/4+2) && !first {
		return message, from, false
	}
	message.Body = cursor.Head(text, max(room, leastBody))
	if message.Truncated = len(message.Body) < len(text) || len(message.Attachments) < len(files); message.Truncated {
		next = spot{Message: m.ID, Text: from.Text + len(message.Body), Files: from.Files + len(message.Attachments)}
	}
	r.room.Take(message)
	return message, next, true
}

func clamp(offset, length int) int { return max(0, min(offset, length)) }

// shortName keeps a name's ending, which says what the file is.
func shortName(name string) string {
	const longest, ending = 200, 8
	if runes := []rune(name); len(name) > longest {
		return cursor.Shorten(name, longest-4*ending) + string(runes[len(runes)-ending:])
	}
	return name
}

func recipients(m backend.Message, field string) string {
	return letter.NamesWithin(m.Payload.Headers.Get(field), longestRecipients)
}

// addData gives the files of the newest messages their bytes, as far as the budget goes.
func (r *reader) addData(ctx context.Context, newestFirst []Message) error {
	type wanted struct {
		messageID string
		file      *File
	}
	var all []wanted
	left := int64(maxDataBytes)
	for _, message := range newestFirst {
		for i, file := range message.Attachments {
			if file.Size > left || len(all) == maxDataFiles {
				r.linked = true
				continue
			}
			all, left = append(all, wanted{message.ID, &message.Attachments[i]}), left-file.Size
		}
	}
	for i, got := range Together(all, func(w wanted) ([]byte, error) { return dataOf(ctx, r.box, w.messageID, w.file.part) }) {
		if got.Err == nil {
			all[i].file.Data, all[i].file.URL = got.Value, ""
		} else if err := r.rest.Stop(got.Err); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) note() (note string) {
	if r.rest.NextCursor != "" {
		note = "This is not all. Pass next_cursor as cursor for the rest of a truncated message, and then the earlier ones."
	}
	if r.linked {
		note += " A file with a url was too much to include: download it, or use gmail_get_attachment."
	}
	return letter.Line(note)
}
