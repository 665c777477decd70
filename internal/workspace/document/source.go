package document

import (
	"context"
	"encoding/base64"
	"io"
	"strings"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/blob"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// Source is a file as a tool's arguments give it: its bytes, its text, a reference to one that is stored, or the ids of one in a mail.
type Source struct {
	Filename string
	Type     string
	Base64   string
	Text     string
	File     string

	MessageID, AttachmentID string
}

// Upload is a file on its way in. Its Type may be empty.
type Upload struct {
	Name, Type string
	Content    io.Reader
	// Mailbox and Original say where Resolve found it: in that mailbox, or as that stored file.
	Mailbox, Original uuid.UUID
}

const sourceForms = `file as {"filename","data_base64"}, {"filename","text"}, {"file":"file:<id>"} to copy one, or {"message_id","attachment_id"} from a mail.`

// Resolve returns the file that source gives. One that is stored or in a mail needs the right to read it.
func (s *Service) Resolve(ctx context.Context, p access.Principal, source Source) (Upload, error) {
	upload := Upload{Name: source.Filename, Type: source.Type}
	switch {
	case source.MessageID != "" && source.AttachmentID != "" && source.Base64+source.Text+source.File == "":
		return s.fromMail(ctx, p, source)
	case source.MessageID+source.AttachmentID != "":
	case source.Base64 != "" && source.Text+source.File == "":
		var err error
		upload.Content, err = decodeBase64(source.Base64)
		return upload, err
	case source.Text != "" && source.Base64 == "" && source.File == "":
		upload.Content = strings.NewReader(source.Text)
		return upload, nil
	case source.File != "" && source.Base64 == "" && source.Text == "":
		return s.copyOf(ctx, p, source)
	}
	return upload, errUsage("Give the file in exactly one form.").Expecting(sourceForms).On(FieldFile)
}

func (s *Service) copyOf(ctx context.Context, p access.Principal, source Source) (Upload, error) {
	named, err := parseFile(source.File)
	if err != nil {
		return Upload{}, err
	}
	original, err := s.Open(ctx, p, named.ID)
	if err != nil {
		return Upload{}, err
	}
	if source.Filename == "" {
		source.Filename = original.File.Name
	}
	return Upload{Name: source.Filename, Type: original.File.Type, Content: original.Content, Original: named.ID}, nil
}

func parseFile(reference string) (ref.Ref, error) {
	named, err := ref.Parse(reference)
	if err == nil && named.Kind != ref.File {
		return named, fault.New(fault.WrongKind, "A file is needed here, not a %s.", named.Kind).Expecting("file:<id>.").Then("read %s", named)
	}
	return named, err
}

var (
	errNotBase64 = fault.New(fault.ValueInvalid, "data_base64 is not valid base64. It may have been cut short.").
			Expecting(sourceForms).Then("encode the whole file again, or send text in text").On(FieldFile)

	plainBase64 = strings.NewReplacer("\r", "", "\n", "", " ", "", "\t", "", "-", "+", "_", "/")
)

// decodeBase64 takes what encoders really give: either alphabet, lines, no padding, or a data: URL.
func decodeBase64(text string) (io.Reader, error) {
	if strings.HasPrefix(text, "data:") {
		_, text, _ = strings.Cut(text, ";base64,")
	}
	text = strings.TrimRight(plainBase64.Replace(text), "=")
	if base64.RawStdEncoding.DecodedLen(len(text)) > blob.MaxSize {
		return nil, blob.ErrTooLarge
	}
	return base64Reader{base64.NewDecoder(base64.RawStdEncoding, strings.NewReader(text))}, nil
}

type base64Reader struct{ decoder io.Reader }

func (r base64Reader) Read(into []byte) (int, error) {
	n, err := r.decoder.Read(into)
	if err != nil && err != io.EOF {
		err = errNotBase64
	}
	return n, err
}
