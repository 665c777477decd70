package letter

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"mime"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"github.com/postern-mcp/postern/internal/mail/backend"
)

// File is an attachment, or a picture within the text.
type File struct {
	// ID is Postern's own: short, and the same on every read of a message.
	ID         string
	Name, Type string
	Size       int64
	// Inline marks a picture that the text shows.
	Inline bool
	// Part holds the bytes, or the provider's id for them.
	Part backend.Part
}

// Files returns those of the message whose tree is root, at any depth, in order.
func Files(root backend.Part) []File {
	if !isFile(&root) {
		var files []File
		for _, part := range root.Parts {
			files = append(files, Files(part)...)
		}
		return files
	}
	file := File{
		ID: "p" + cmp.Or(root.ID, "0"), Name: decodeWords(root.Filename), Type: cmp.Or(typeOf(&root), plainType), Size: root.Size, Part: root,
		Inline: strings.HasPrefix(typeOf(&root), "image/") && root.Headers.Get("Content-ID") != "" && !isAttached(&root),
	}
	if file.Name = file.Name[strings.LastIndexAny(file.Name, `/\`)+1:]; strings.Trim(file.Name, ". ") == "" {
		file.Name = "attachment-" + file.ID
		if known := mimetype.Lookup(file.Type); known != nil {
			file.Name += known.Extension()
		}
	}
	return []File{file}
}

// ContentID returns the id of a draft's file. It goes by content, as each edit of a draft renumbers its parts.
func ContentID(name string, data []byte) string {
	hash := sha256.New()
	hash.Write([]byte(name + "\x00"))
	hash.Write(data)
	return "f" + hex.EncodeToString(hash.Sum(nil)[:6])
}

// otherForms repeat a message's text for programs that understand them.
var otherForms = []string{"text/x-amp-html", "text/watch-html", "text/enriched"}

func isFile(part *backend.Part) bool {
	switch kind := typeOf(part); {
	case strings.HasPrefix(kind, "multipart/"), len(part.Parts) > 0 && part.AttachmentID == "" && len(part.Data) == 0:
		return false
	case part.Filename != "" || isAttached(part):
		return true
	default:
		return !slices.Contains(textTypes, kind) && !slices.Contains(otherForms, kind)
	}
}

func isAttached(part *backend.Part) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(part.Headers.Get("Content-Disposition"))), "attachment")
}

// WithCharset returns a file's type with the charset that its sender named, without which its text may not be read.
func WithCharset(f File) string {
	if charset := parameters(&f.Part, "Content-Type")["charset"]; charset != "" && strings.HasPrefix(f.Type, "text/") {
		return cmp.Or(mime.FormatMediaType(f.Type, map[string]string{"charset": charset}), f.Type)
	}
	return f.Type
}
