package document

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// LinkLifetime is how long a download link works.
const LinkLifetime = 5 * time.Minute

const linkPurpose = "download link"

// ticket is what a link's token holds. It is sealed under its member, and is of no use to anyone else.
// For a file that is kept outside the drives, its place follows.
type ticket struct {
	File, Credential uuid.UUID
	Expires          int64
}

var (
	errBadLink     = fault.New(fault.NotFound, "This download link is not valid, or was made for someone else.")
	errExpiredLink = fault.New(fault.NotFound, "This download link has expired. Ask for the file again to get a new one.")
)

// Link returns an address from which p's credential, or its member's browser, can download a file until it expires.
func (s *Service) Link(p access.Principal, f *File) (url string, expires time.Time) {
	return s.linkAt(p, f.ID, time.Now())
}

func (s *Service) linkAt(p access.Principal, file uuid.UUID, now time.Time) (url string, expires time.Time) {
	return s.seal(p, file, "", now)
}

func (s *Service) seal(p access.Principal, file uuid.UUID, place string, now time.Time) (url string, expires time.Time) {
	expires = now.Add(LinkLifetime).UTC().Truncate(time.Second)
	plain, _ := binary.Append(nil, binary.BigEndian, ticket{file, p.CredentialID(), expires.Unix()}) // its size is fixed
	return s.linkTo(base64.RawURLEncoding.EncodeToString(s.secret.Seal(linkPurpose, holderOf(p), append(plain, place...)))), expires
}

func holderOf(p access.Principal) string { return p.Workspace.ID.String() + p.Member.ID.String() }

// Redeem downloads the file behind a link's token, for whichever of the callers it was
// made for, with the rights that they have now. A browser is one caller in each of its workspaces.
func (s *Service) Redeem(ctx context.Context, token string, callers ...access.Principal) (Opened, error) {
	sealed, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil {
		return Opened{}, errBadLink
	}
	for _, p := range callers {
		plain, err := s.secret.Open(linkPurpose, holderOf(p), sealed)
		if err != nil {
			continue
		}
		var t ticket
		size, err := binary.Decode(plain, binary.BigEndian, &t)
		if err != nil || p.Credential != nil && p.Credential.ID != t.Credential {
			break
		}
		if time.Now().Unix() >= t.Expires {
			return Opened{}, errExpiredLink
		}
		if place := string(plain[size:]); place != "" {
			return s.downloadOutside(ctx, p, place)
		}
		return s.Download(ctx, p, t.File)
	}
	return Opened{}, errBadLink
}

// Download is Open for a file that is leaving Postern, which is audited.
func (s *Service) Download(ctx context.Context, p access.Principal, id uuid.UUID) (Opened, error) {
	opened, err := s.Open(ctx, p, id)
	if err != nil {
		return Opened{}, err
	}
	return opened, s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		return audit.Append(tx, p, audit.Change{
			Action: "file.download", Objects: []string{opened.Record.Object.Name}, Targets: []string{opened.Record.ID.String(), opened.Ref().String()},
		})
	})
}
