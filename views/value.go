package views

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/workspace/record"
)

func objectPath(ctx context.Context, object string, segments ...string) string {
	return here(ctx, append([]string{"objects", object}, segments...)...)
}

func recordPath(ctx context.Context, object string, id uuid.UUID) string {
	return objectPath(ctx, object, "records", id.String())
}

// ObjectIcon returns the icon of the named object.
func ObjectIcon(name string) Glyph {
	switch name {
	case "contacts":
		return IconContact
	case "companies":
		return IconBuilding
	case "deals":
		return IconTag
	default:
		return IconTable
	}
}

// memberName has only a placeholder for a reader who may not look people up.
func memberName(member record.Link) string { return cmp.Or(member.Label, "another member") }

func isNumeric(a *record.Attribute) bool { return a.Type == record.Number || a.Type == record.Currency }

// optionTone goes by an option's position, so that neighbours differ, unless its name is a verdict.
func optionTone(a *record.Attribute, option string) Tone {
	if a.Type != record.Status {
		return Neutral
	}
	switch strings.ToLower(option) {
	case "won", "done", "active":
		return Success
	case "lost", "failed", "blocked":
		return Danger
	default:
		steps := []Tone{Neutral, Info, Violet, Warning}
		return steps[max(slices.Index(a.Options, option), 0)%len(steps)]
	}
}

// groupDigits marks the thousands of a decimal without passing it through a float.
func groupDigits(decimal string) string {
	start := len(decimal) - len(strings.TrimPrefix(decimal, "-"))
	whole, _, _ := strings.Cut(decimal, ".")
	for i := len(whole) - 3; i > start; i -= 3 {
		decimal = decimal[:i] + "," + decimal[i:]
	}
	return decimal
}

// The texts below are as record stores them, so they parse.

func storedTime(layout, text string) time.Time {
	t, _ := time.Parse(layout, text)
	return t
}

func storedRating(text string) int {
	rating, _ := strconv.Atoi(text)
	return rating
}

// mailLink escapes the address, whose local part may hold "?" and so add recipients.
func mailLink(address string) string { return "mailto:" + url.PathEscape(address) }

// phoneLink leaves out any extension.
func phoneLink(number string) string {
	if end := strings.IndexAny(number, "eExX#,"); end >= 0 {
		number = number[:end]
	}
	// In "+44 (0)20", the zero is dialled only without the country code.
	if strings.Contains(number, "+") {
		number = strings.Replace(number, "(0)", "", 1)
	}
	return "tel:" + strings.Map(func(r rune) rune {
		if r == '+' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, number)
}
