package draft

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/letter"
	"github.com/postern-mcp/postern/internal/mail/rawmail"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/document"
)

const (
	maxFileBytes = 25 << 20
	maxFiles     = 100
)

var errTooHeavy = fault.New(fault.TooLarge, "Gmail takes at most %d MB of attachments in one mail, so nothing was changed.", maxFileBytes>>20).
	Then("attach less, or send the files in several mails")

// loadFiles reads the files that sources give, each with the right that reads it. If keeping
// is set, a source with an attachment's id and no content is one of the draft's own.
func (s *Service) loadFiles(ctx context.Context, p access.Principal, argument string, sources []document.Source, keeping bool) (files []rawmail.File, kept []string, err error) {
	if len(sources) > maxFiles {
		return nil, nil, errTooManyFiles
	}
	total := 0
	for i, source := range sources {
		if keeping && source.AttachmentID != "" && source.MessageID+source.Base64+source.Text+source.File == "" {
			kept = append(kept, source.AttachmentID)
			continue
		}
		file, err := s.loadFile(ctx, p, source)
		if refusal, ok := fault.As(err); ok && refusal.Code != fault.AccessDenied {
			placed := *refusal
			if placed.Message = argument + ": " + refusal.Message; strings.HasSuffix(argument, "s") {
				placed.Message = fmt.Sprintf("%s[%d]: %s", argument, i, refusal.Message)
			}
			return nil, nil, &placed
		} else if err != nil {
			return nil, nil, err
		}
		if total += len(file.Data); total > maxFileBytes {
			return nil, nil, errTooHeavy
		}
		files = append(files, rawmail.NewFile(file.Name, file.Type, file.Data))
	}
	return files, kept, nil
}

func (s *Service) loadFile(ctx context.Context, p access.Principal, source document.Source) (document.Outside, error) {
	upload, err := s.documents.Resolve(ctx, p, source)
	if err != nil {
		return document.Outside{}, err
	}
	return upload.Load()
}

var errTooManyFiles = fault.New(fault.TooLarge, "A draft takes at most %d attachments.", maxFiles).Then("attach them as one archive")

// attach adds those of files that m does not have.
func attach(m *rawmail.Message, files ...rawmail.File) error {
	if len(files) == 0 {
		return nil
	}
	all, total := m.Files(), 0
	had := len(all)
	for _, f := range files {
		// Two copies of an image may go by different content ids.
		if f.Inline || !slices.ContainsFunc(all, hasID(f.ID)) {
			all = append(all, f)
		}
	}
	for _, f := range all {
		total += len(f.Data)
	}
	switch {
	case total > maxFileBytes:
		return errTooHeavy
	case len(all) > maxFiles:
		return errTooManyFiles
	}
	for _, f := range all[had:] {
		m.Attach(f)
	}
	return nil
}

// keepOnly removes the attachments that are neither kept nor given again, and returns their names.
func keepOnly(m *rawmail.Message, kept []string, given []rawmail.File) (dropped string, err error) {
	files := m.Files()
	if len(files) > maxFiles && len(kept) > 0 { // the caller cannot have seen the rest
		return "", fault.New(fault.TooLarge, "The draft has more than %d attachments, so no list can name them all.", maxFiles).Then("gmail_remove_attachment")
	}
	for _, id := range kept {
		if !slices.ContainsFunc(files, hasID(id)) {
			return "", errNoFile(id, files)
		}
	}
	var names []string
	for _, f := range files {
		if !f.Inline && !slices.Contains(kept, f.ID) && !slices.ContainsFunc(given, hasID(f.ID)) {
			m.Detach(f)
			names = append(names, letter.Line(f.Name))
		}
	}
	return strings.Join(names, ", "), nil
}

func hasID(id string) func(rawmail.File) bool {
	return func(f rawmail.File) bool { return f.ID == id }
}

func errNoFile(id string, files []rawmail.File) error {
	refusal := fault.New(fault.NotFound, "The draft has no attachment %.40q.", id).Then("gmail_get_draft")
	if len(files) == 0 {
		return refusal
	}
	const longestList = 4000
	known := make([]string, len(files))
	for i, f := range files {
		known[i] = fmt.Sprintf("%s (%s)", f.ID, letter.Line(f.Name))
	}
	return refusal.Expecting("one of %s", cursor.Shorten(strings.Join(known, ", "), longestList))
}
