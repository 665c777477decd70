package record

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

// The limits of a schema.
const (
	MaxObjects     = 50
	MaxAttributes  = 100
	MaxOptions     = 250
	MaxFolders     = 40
	maxFolderDepth = 5
	maxNameLength  = 40
	maxLabelLength = 60
	// withRemoved times the limit on objects or attributes is the most with those removed, which keep their keys.
	withRemoved = 3
)

var (
	validName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,39}$`)
	nameParts = regexp.MustCompile(`[a-z0-9]+`)
)

// NameFor suggests the name for an object or attribute with the given label. It is "" if the label has no Latin letter.
func NameFor(label string) string {
	name := strings.TrimLeft(strings.Join(nameParts.FindAllString(search.Fold(label), -1), "_"), "0123456789_")
	return strings.TrimRight(name[:min(len(name), maxNameLength)], "_")
}

func labelFor(name string) string {
	first, size := utf8.DecodeRuneInString(name)
	return string(unicode.ToUpper(first)) + strings.ReplaceAll(name[size:], "_", " ")
}

func (sch *schema) checkObject(p access.Principal, o *Object) error {
	if err := cmp.Or(checkNaming(o.Name, o.Label), sch.checkSize(o), checkFolders(o.Folders)); err != nil {
		return err
	}
	if len(o.Attributes) == 0 {
		return errNoTitle
	}
	for _, a := range o.Attributes {
		if err := sch.checkAttribute(p, o, a); err != nil {
			return err
		}
	}
	return nil
}

var errNoTitle = fault.New(fault.ValueInvalid, "An object's first attribute names its records, so it must be a required text.")

func (sch *schema) checkSize(o *Object) error {
	switch {
	case len(sch.objects) > MaxObjects || len(sch.objects)+len(sch.removed) > withRemoved*MaxObjects:
		return fault.New(fault.TooLarge, "A workspace has at most %d objects, and %d with those removed.", MaxObjects, withRemoved*MaxObjects)
	case len(o.Attributes) > MaxAttributes || len(o.stored()) > withRemoved*MaxAttributes:
		return fault.New(fault.TooLarge, "An object has at most %d attributes, and %d with those removed.", MaxAttributes, withRemoved*MaxAttributes)
	}
	return nil
}

func checkNaming(name, label string) error {
	if !validName.MatchString(name) {
		return fault.New(fault.ValueInvalid, "%.60q is not a valid name.", name).
			Expecting("up to %d lower-case letters, digits and underscores, starting with a letter.", maxNameLength).On("name")
	}
	if !isLabel(label) {
		return fault.New(fault.ValueInvalid, "A label is one line of up to %d characters.", maxLabelLength).On("label")
	}
	return nil
}

func isLabel(text string) bool {
	return text != "" && text == strings.TrimSpace(text) && utf8.ValidString(text) &&
		utf8.RuneCountInString(text) <= maxLabelLength && !strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) })
}

// checkAttribute checks one of o's attributes, which p is about to save.
func (sch *schema) checkAttribute(p access.Principal, o *Object, a *Attribute) error {
	if err := checkNaming(a.Name, a.Label); err != nil {
		return err
	}
	refuse := func(field, problem string) error {
		return fault.New(fault.ValueInvalid, "The attribute %q %s.", a.Name, problem).On(field)
	}
	switch {
	case a == o.Title() && (a.Type != Text || !a.Required):
		return errNoTitle
	case a.Name == MatchID || o.Attribute(a.Name) != a || namedIn(systemAttributes, a.Name):
		return refuse("name", "has a name that is taken")
	case typeOf(a).parse == nil:
		return refuse("shape", "has an unknown type")
	case a.Format != Plain && (a.Type != Text || a.Format != Email && a.Format != URL):
		return refuse("shape", "has a format, which only a text has, and which is email or url")
	case a.Unique && !a.CanBeUnique():
		return refuse("rules", "cannot be unique: only a text, a phone or a number can")
	case a.Many && !a.IsLink():
		return refuse("shape", "cannot hold many: only a relation or a user can")
	case a.Type != Relation && a.Target != "":
		return refuse("target", "is no relation, so it has no target")
	case a.Type == Relation && (sch.named(a.Target) == nil || a.Target != o.Name && !p.Knows(a.Target)):
		return refuse("target", "needs an object to point to")
	case a.Required && a.Target == o.Name:
		return refuse("rules", "cannot be required, or no first record could be made")
	case a.Required && a.Type == Checkbox:
		return refuse("rules", "cannot be required: a checkbox is never empty")
	}
	return a.checkOptions("options")
}

func namedIn(attributes []*Attribute, name string) bool {
	return slices.ContainsFunc(attributes, func(a *Attribute) bool { return a.Name == name })
}

// checkOptions blames the named field.
func (a *Attribute) checkOptions(field string) error {
	if a.HasOptions() != (len(a.Options) > 0) || len(a.Options) > MaxOptions {
		return fault.New(fault.ValueInvalid, "A status, select or multiselect has 1 to %d options, and other types have none.", MaxOptions).On(field)
	}
	if slices.ContainsFunc(a.Options, func(option string) bool { return !isLabel(option) }) {
		return fault.New(fault.ValueInvalid, "An option is one line of up to %d characters.", maxLabelLength).On(field)
	}
	if option, ok := repeated(a.Options); ok {
		return fault.New(fault.ValueInvalid, "The option %q would be there twice. Case is ignored.", option).On(field)
	}
	return nil
}

func checkFolders(paths []string) error {
	if len(paths) > MaxFolders {
		return fault.New(fault.TooLarge, "An object has at most %d folder presets.", MaxFolders).On("folders")
	}
	for _, path := range paths {
		names := strings.Split(path, "/")
		if len(names) > maxFolderDepth || slices.ContainsFunc(names, func(name string) bool { return !isLabel(name) || name == "." || name == ".." }) {
			return fault.New(fault.ValueInvalid, "%.60q is not the path of a folder.", path).
				Expecting("up to %d names of up to %d characters, as in Contracts/Signed.", maxFolderDepth, maxLabelLength).On("folders")
		}
	}
	if path, ok := repeated(paths); ok {
		return fault.New(fault.ValueInvalid, "The folder %q is there twice. Case is ignored.", path).On("folders")
	}
	return nil
}

// repeated returns the first text that an earlier one equals, ignoring case.
func repeated(texts []string) (string, bool) {
	seen := make(map[string]bool, len(texts))
	for _, text := range texts {
		key := search.FoldCase(text)
		if seen[key] {
			return text, true
		}
		seen[key] = true
	}
	return "", false
}
