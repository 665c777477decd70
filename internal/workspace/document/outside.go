package document

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Outside is a file that another feature keeps.
type Outside struct {
	Name, Type string
	Data       []byte
}

// MailFiles returns an attachment of a message that p may read, and the id of its mailbox.
type MailFiles func(ctx context.Context, p access.Principal, messageID, attachmentID string) (Outside, uuid.UUID, error)

// TakeFromMail lets a Source name an attachment. Call it before serving.
func (s *Service) TakeFromMail(mail MailFiles) { s.mail = mail }

func (s *Service) fromMail(ctx context.Context, p access.Principal, source Source) (Upload, error) {
	if s.mail == nil {
		return Upload{}, fault.New(fault.NotFound, "There is no such message.").On(FieldFile)
	}
	file, mailbox, err := s.mail(ctx, p, source.MessageID, source.AttachmentID)
	return Upload{Name: cmp.Or(source.Filename, file.Name), Type: cmp.Or(source.Type, file.Type), Content: bytes.NewReader(file.Data), Mailbox: mailbox}, err
}

// Keeper returns the file behind a key that its feature gave to LinkOutside. It authorises p, and audits the download.
type Keeper func(ctx context.Context, p access.Principal, key string) (Outside, error)

// AddKeeper lets links lead to one kind of file outside the drives. Call it before serving.
func (s *Service) AddKeeper(kind string, keeper Keeper) { s.keepers[kind] = keeper }

// LinkOutside is Link for the file that the keeper of kind knows by key.
func (s *Service) LinkOutside(p access.Principal, kind, key string) (url string, expires time.Time) {
	return s.seal(p, uuid.Nil, kind+":"+key, time.Now())
}

func (s *Service) downloadOutside(ctx context.Context, p access.Principal, place string) (Opened, error) {
	kind, key, _ := strings.Cut(place, ":")
	keeper, ok := s.keepers[kind]
	if !ok {
		return Opened{}, errBadLink
	}
	file, err := keeper(ctx, p, key)
	if err != nil {
		return Opened{}, err
	}
	return file.Open(), nil
}

// Open returns the file as a stored one is downloaded.
func (o Outside) Open() Opened {
	sum := sha256.Sum256(o.Data)
	described := &File{Name: o.Name, Type: o.Type, Size: int64(len(o.Data)), SHA256: sum[:]}
	return Opened{Located{Item: Item{File: described}}, bytes.NewReader(o.Data)}
}
