package draft_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/mail"
	"net/textproto"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/postern-mcp/postern/internal/mail/draft"
)

// dissection is a message as the standard library splits it, with nothing decoded.
type dissection struct {
	// header lacks the fields that say how the content is packed.
	header mail.Header
	// texts are the body's parts, and files all the others. Each is its header and its bytes.
	texts, files []string
}

func dissect(t *testing.T, raw []byte) (d dissection) {
	t.Helper()
	m, err := mail.ReadMessage(bytes.NewReader(raw))
	check(t, err)
	content := textproto.MIMEHeader{}
	for name, values := range m.Header {
		if strings.HasPrefix(name, "Content-") {
			content[name] = values
		}
	}
	d.header = m.Header
	maps.DeleteFunc(d.header, func(name string, _ []string) bool { return content[name] != nil || name == "Mime-Version" })
	d.add(t, content, m.Body)
	return d
}

func (d *dissection) add(t *testing.T, header textproto.MIMEHeader, body io.Reader) {
	t.Helper()
	kind, params, _ := mime.ParseMediaType(header.Get("Content-Type"))
	if !strings.HasPrefix(kind, "multipart/") {
		data, err := io.ReadAll(body)
		check(t, err)
		if leaf := fmt.Sprint(header, string(data)); strings.HasPrefix(kind, "text/") && header.Get("Content-Disposition") == "" {
			d.texts = append(d.texts, leaf)
		} else {
			d.files = append(d.files, leaf)
		}
		return
	}
	for parts := multipart.NewReader(body, params["boundary"]); ; {
		part, err := parts.NextRawPart()
		if err == io.EOF { // a wrapped one is a part that was cut short
			return
		}
		check(t, err)
		d.add(t, part.Header, part)
	}
}

func pieces(most int, from ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(from), 0, most), func(all []string) string { return strings.Join(all, "") })
}

// anyCall draws a patch of d: the tool, and its arguments.
func anyCall(d draft.Draft) *rapid.Generator[args] {
	words := []string{"Lease", " ", "  ", "Ş", "請求書", "🎉", "=?utf-8?q?x?=", "null", `"`, "<b>", "&amp;", "=", "."}
	lines := append([]string{"\n", "\n", "\n\n", "\t", "-- \n", "> ", "Ben wrote:\n", "--b\n", "--00000000000a1b2c0634\n", strings.Repeat("long ", 40), "<https://example.net>"}, words...)
	people := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{ben, "ida@example.net", "Zoë Núñez <zoe@example.com>"}), 0, 3),
		func(all []string) string { return strings.Join(all, ", ") })
	values := []*rapid.Generator[string]{people, people, people, rapid.Map(pieces(30, words...), strings.TrimSpace), pieces(12, lines...)}
	return rapid.Custom(func(t *rapid.T) args {
		call := args{"draft_id": d.ID}
		switch kind := rapid.IntRange(0, 5).Draw(t, "kind"); {
		case kind == 4:
			call["attachment"] = file(rapid.SampledFrom([]string{"a.txt", "請求書.html", `a "b".eml`}).Draw(t, "name"), d.Revision+pieces(5, lines...).Draw(t, "data"))
		case kind == 5 && len(d.Attachments) > 0:
			call["attachment_id"] = rapid.SampledFrom(d.Attachments).Draw(t, "file").ID
		default:
			for i, name := range []string{"to", "cc", "bcc", "subject", "body"} {
				if rapid.Bool().Draw(t, "patch "+name) {
					call[name] = values[i].Draw(t, name)
				}
			}
		}
		return call
	})
}

func TestAnyPatchLeavesTheRestOfADraftUnchanged(t *testing.T) {
	f := setup(t)
	thread := f.leaseThread()
	starts := []func() string{
		func() string {
			return f.draft("gmail_reply_to_thread", args{"thread_id": thread.ThreadID, "body": "Yes.", "from": "sales@example.com", "signature": true}).ID
		},
		func() string { return f.compose(args{"attachments": []args{file("first.txt", "1")}}).ID },
	}
	for _, name := range []string{"gmail-page", "plain-latin1", "html-only", "file-only"} {
		starts = append(starts, func() string { return f.box.SaveDraft(sample(t, name)).DraftID })
	}
	const rounds, steps = 24, 5
	for round := 0; round < rounds && !t.Failed(); round++ {
		d := f.draft("gmail_get_draft", args{"draft_id": starts[round%len(starts)]()})
		for step := 0; step < steps && !t.Failed(); step++ {
			call, was := anyCall(d).Example(round*steps+step), f.raw(d.ID)
			if d = f.checkPatch(d, call); t.Failed() {
				t.Logf("round %d, step %d: %q made\n%s\ninto\n%s", round, step, call, was, f.raw(d.ID))
			}
		}
	}
}

// checkPatch makes a call, and holds both Postern's reading and the bytes at Gmail to what it should have done.
func (f *fixture) checkPatch(want draft.Draft, call args) draft.Draft {
	t, tool, before := f.t, "gmail_update_draft", dissect(f.t, f.raw(want.ID))
	if call["attachment"] != nil {
		tool = "gmail_add_attachment"
	} else if call["attachment_id"] != nil {
		tool = "gmail_remove_attachment"
	}
	f.Call(tool, call).OK()
	got, after := f.draft("gmail_get_draft", args{"draft_id": want.ID}), dissect(t, f.raw(want.ID))

	for name, field := range map[string]*string{"to": &want.To, "cc": &want.Cc, "bcc": &want.Bcc, "subject": &want.Subject, "body": &want.Body} {
		if value, patched := call[name].(string); patched {
			*field = value
			delete(before.header, textproto.CanonicalMIMEHeaderKey(name))
			delete(after.header, textproto.CanonicalMIMEHeaderKey(name))
		}
	}
	switch tool {
	case "gmail_add_attachment":
		want.Attachments, after.files = append(want.Attachments, got.Attachments[len(got.Attachments)-1]), after.files[:len(after.files)-1]
	case "gmail_remove_attachment":
		i := slices.IndexFunc(want.Attachments, func(a draft.Attachment) bool { return a.ID == call["attachment_id"] })
		want.Attachments, before.files = slices.Delete(want.Attachments, i, i+1), slices.Delete(before.files, i, i+1)
	}
	// A new subject may start a new thread, and a message needs one part, if only an empty one.
	if want.Revision, want.BodyPreview = got.Revision, got.BodyPreview; call["subject"] != nil {
		want.ThreadID = got.ThreadID
	}
	if call["body"] == nil && len(before.texts)+len(before.files) > 0 {
		equal(t, "the bytes of the text", after.texts, before.texts)
	}
	equal(t, "the draft", got, want)
	equal(t, "the other fields", after.header, before.header)
	equal(t, "the bytes of the files", after.files, before.files)
	return got
}
