package draft

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/mail/rawmail"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/approval"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/workspace/document"
)

// Patch is an edit. A nil field is kept, and an empty one is cleared.
type Patch struct {
	Fields

	// Attachments replaces the files, but for the body's own images. One given by its AttachmentID alone is kept.
	Attachments *[]document.Source
	// Revision, if set, must be the draft's.
	Revision string
}

// Update patches a draft. Whatever it does not name stays byte for byte.
func (s *Service) Update(ctx context.Context, p access.Principal, ref Ref, patch Patch) (Draft, error) {
	if err := mayEdit(p); err != nil {
		return Draft{}, err
	}
	set, err := patch.parse()
	if err != nil {
		return Draft{}, err
	}
	var kept []string
	var added []rawmail.File
	if patch.Attachments != nil {
		if added, kept, err = s.loadFiles(ctx, p, "attachments", *patch.Attachments, true); err != nil {
			return Draft{}, err
		}
	}
	var cleared map[string]string
	d, err := s.edit(ctx, p, ref, "draft.update", func(h held) error {
		if err := h.checkRevision(patch.Revision); err != nil {
			return err
		}
		if cleared = set.applyTo(h.content); patch.Attachments != nil {
			dropped, err := keepOnly(h.content, kept, added)
			if err != nil {
				return err
			}
			if dropped != "" {
				cleared["attachments"] = dropped
			}
		}
		return attach(h.content, added...)
	})
	d.Cleared = cleared
	d.fit(0)
	return d, err
}

// Files is a draft's files after a change to them.
type Files struct {
	DraftID     string       `json:"draft_id"`
	Revision    string       `json:"revision"`
	Attachments []Attachment `json:"attachments"`
	Unlisted    int          `json:"attachments_not_listed,omitzero"`
}

func filesOf(d Draft, err error) (Files, error) {
	listed := Draft{Attachments: d.Attachments}
	listed.fit(0)
	return Files{DraftID: d.ID, Revision: d.Revision, Attachments: listed.Attachments, Unlisted: listed.Unlisted}, err
}

// AddAttachment attaches a file, unless the draft has that very file.
func (s *Service) AddAttachment(ctx context.Context, p access.Principal, ref Ref, source document.Source) (Files, error) {
	if err := mayEdit(p); err != nil {
		return Files{}, err
	}
	files, _, err := s.loadFiles(ctx, p, "attachment", []document.Source{source}, false)
	if err != nil {
		return Files{}, err
	}
	return filesOf(s.edit(ctx, p, ref, "draft.attach", func(h held) error { return attach(h.content, files...) }))
}

// AttachOnce attaches a file in the place of any that was attached under the same origin,
// which names where it comes from. So a document that is exported twice is attached once.
func (s *Service) AttachOnce(ctx context.Context, p access.Principal, ref Ref, origin string, upload document.Upload) (Files, error) {
	if err := mayEdit(p); err != nil {
		return Files{}, err
	}
	loaded, err := upload.Load()
	if err != nil {
		return Files{}, err
	}
	file := rawmail.NewFile(loaded.Name, loaded.Type, loaded.Data)
	file.Tag = "f_" + approval.Digest([]byte(origin))[:16]
	return filesOf(s.edit(ctx, p, ref, "draft.attach", func(h held) error {
		for _, earlier := range h.content.Files() {
			if earlier.Tag == file.Tag && earlier.ID != file.ID {
				h.content.Detach(earlier)
			}
		}
		return attach(h.content, file)
	}))
}

// RemoveAttachment takes one file off a draft.
func (s *Service) RemoveAttachment(ctx context.Context, p access.Principal, ref Ref, attachmentID string) (Files, error) {
	if err := mayEdit(p); err != nil {
		return Files{}, err
	}
	return filesOf(s.edit(ctx, p, ref, "draft.detach", func(h held) error {
		files := h.content.Files()
		i := slices.IndexFunc(files, hasID(attachmentID))
		if i < 0 {
			return errNoFile(attachmentID, files)
		}
		h.content.Detach(files[i])
		return nil
	}))
}

// mayEdit asks for the read scope too, because an edit shows what the draft holds.
func mayEdit(p access.Principal) error {
	return mailbox.Require(p, access.GmailWrite, access.GmailRead)
}

// edit reads a draft, changes it and writes it back, with no other edit between.
func (s *Service) edit(ctx context.Context, p access.Principal, ref Ref, action string, change func(held) error) (d Draft, err error) {
	err = s.inEach(ctx, p, access.GmailWrite, ref, func(box *mailbox.Mailbox) error {
		return s.holding(ctx, box, ref.ID, func(ctx context.Context) error {
			h, err := s.fetch(ctx, box, ref.ID, backend.Raw)
			if err != nil {
				return err
			}
			if err := change(h); err != nil {
				return err
			}
			thread := h.Message.ThreadID
			changed, err := s.save(ctx, p, box, &h)
			if err != nil {
				return err
			}
			if d = h.describe(box); d.ThreadID != thread && h.content.Header("In-Reply-To") != "" {
				d.Notes = append(d.Notes, leftThread)
			}
			if !changed {
				return nil
			}
			return s.record(ctx, box, func(tx *db.Tx) error {
				if err := approval.Void(tx, approval.Send, subjectOf(box, h.ID), editedSince); err != nil {
					return err
				}
				return audit.Append(tx, p, changeOf(action, box))
			})
		})
	})
	return d, err
}

// save writes h's content to Gmail if it has changed, and takes the ids that it gets there.
func (s *Service) save(ctx context.Context, p access.Principal, box *mailbox.Mailbox, h *held) (changed bool, err error) {
	content := h.outgoing()
	if bytes.Equal(content.Raw, h.Message.Raw) {
		return false, nil
	}
	if err := s.prepare(ctx, p, box, h.content, content); err != nil {
		return false, err
	}
	saved, err := box.UpdateDraft(ctx, h.ID, content)
	if errors.Is(err, backend.ErrOutcomeUnknown) { // it replaces the whole, so twice is the same as once
		saved, err = box.UpdateDraft(ctx, h.ID, content)
	}
	if err != nil {
		return false, err
	}
	h.Message.ID, h.Message.ThreadID, h.Message.Raw = saved.Message.ID, saved.Message.ThreadID, content.Raw
	return true, nil
}

// prepare checks content that is about to be saved at Gmail, and logs the intent, which outlasts a crash in that call.
func (s *Service) prepare(ctx context.Context, p access.Principal, box *mailbox.Mailbox, m *rawmail.Message, content backend.Outgoing) error {
	if err := checkOutgoing(m, content); err != nil {
		return err
	}
	return s.record(audit.Aside(ctx), box, func(tx *db.Tx) error { return audit.Append(tx, p, changeOf("draft.intent", box)) })
}

func changeOf(action string, box *mailbox.Mailbox) audit.Change {
	return audit.Change{Action: action, Targets: []string{mailbox.Ref(box.ID)}}
}
