package chat

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

const (
	maxTopic = 250
	// maxChannels bounds what every call reads. Only those that the caller sees count, so it reveals no others.
	maxChannels = 500
)

// Settings are what can be changed about a channel.
type Settings struct {
	Name, Topic string
	Archived    bool
}

func (s Settings) clean() (_ Settings, err error) {
	if s.Name, err = label.Clean("name", tidyName(s.Name)); err != nil {
		return s, err
	}
	if uuid.Validate(s.Name) == nil {
		return s, fault.New(fault.ValueInvalid, "A name cannot be an id.").On("name")
	}
	s.Topic, err = label.Text("topic", strings.Join(strings.Fields(s.Topic), " "), maxTopic)
	return s, err
}

// CreateChannel makes a channel. A private one starts with p as its only member, and stays private.
func (s *Service) CreateChannel(ctx context.Context, p access.Principal, settings Settings, private bool) (id uuid.UUID, err error) {
	if settings, err = settings.clean(); err != nil {
		return id, err
	}
	id = db.NewID()
	return id, s.change(ctx, p, "channel.create", func(v *visit) error {
		if len(v.channels) >= maxChannels {
			return fault.New(fault.TooLarge, "There are %d channels already, which is the most.", maxChannels)
		}
		return nameTaken(v.tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`INSERT INTO chat_channels (workspace_id, id, name, topic, private, created_by) VALUES ($1, $2, $3, $4, $5, $6)`,
				p.Workspace.ID, id, settings.Name, settings.Topic, private, p.Member.ID)
			if private {
				batch.Queue(addMember, p.Workspace.ID, id, p.Member.ID)
			}
		}))
	})
}

func nameTaken(err error) error {
	if db.IsDuplicate(err) {
		return fault.New(fault.Duplicate, "A public channel has this name already.").On("name")
	}
	return err
}

// UpdateChannel renames a channel, sets its topic, and archives or reopens it.
func (s *Service) UpdateChannel(ctx context.Context, p access.Principal, id uuid.UUID, settings Settings) (err error) {
	if settings, err = settings.clean(); err != nil {
		return err
	}
	return s.change(ctx, p, "channel.update", func(v *visit) error {
		c, err := v.channel(id.String())
		if err != nil {
			return err
		}
		if !c.Managed {
			return fault.New(fault.AccessDenied, "Only whoever made this channel, or manages members, can change it.")
		}
		return nameTaken(v.tx.Exec(`UPDATE chat_channels SET name = ?, topic = ?, archived = ? WHERE id = ?`, settings.Name, settings.Topic, settings.Archived, id).Error)
	})
}

const addMember = `INSERT INTO chat_members (workspace_id, channel_id, member_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`

// AddMember lets a person into a private channel, and so into all that was said there.
func (s *Service) AddMember(ctx context.Context, p access.Principal, id uuid.UUID, who string) error {
	return s.change(ctx, p, "channel.add_member", func(v *visit) error {
		if err := v.requirePrivate(id); err != nil {
			return err
		}
		person, err := v.people.Find("member", who)
		if err != nil {
			return err
		}
		return v.tx.Batch(func(batch *pgx.Batch) { batch.Queue(addMember, p.Workspace.ID, id, person.ID) })
	}, who)
}

// RemoveMember takes a person out of a private channel. Anyone may leave, but the last one cannot.
func (s *Service) RemoveMember(ctx context.Context, p access.Principal, id, member uuid.UUID) error {
	if !p.Opens(access.MessagesWrite) && (p.Credential != nil || member != p.Member.ID) {
		return access.Denied(access.Update, "messages")
	}
	return s.audited(ctx, p, "channel.remove_member", func(v *visit) error {
		// Members are counted again after the lock, so that the last two cannot leave at once.
		err := v.tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`SELECT FROM chat_channels WHERE id = $1 FOR NO KEY UPDATE`, id)
			v.queueChannels(batch)
		})
		if err != nil {
			return fmt.Errorf("lock a channel: %w", err)
		}
		if err := v.requirePrivate(id); err != nil {
			return err
		}
		if c, _ := v.channel(id.String()); c.MemberCount == 1 && member == p.Member.ID {
			return fault.New(fault.Conflict, "You are its only member, and nobody could open it again. Archive it instead.")
		}
		return v.tx.Exec(`DELETE FROM chat_members WHERE channel_id = ? AND member_id = ?`, id, member).Error
	})
}

func (v *visit) requirePrivate(id uuid.UUID) error {
	c, err := v.channel(id.String())
	if err == nil && !c.Private {
		return fault.New(fault.Conflict, "A public channel is open to everyone in the workspace.")
	}
	return err
}
