package ical

import (
	"archive/zip"
	"bytes"
	"cmp"
	"io"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	ics "github.com/arran4/golang-ical"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/postern-mcp/postern/internal/base/fault"
)

// The limits of a file. MaxBytes also holds for what an archive unpacks to.
const (
	MaxBytes  = 32 << 20
	MaxEvents = 50_000
	maxDepth  = 8
	// maxHead is the most bytes in a property's name and parameters.
	maxHead = 1024
)

var (
	errTooLarge    = fault.New(fault.TooLarge, "A calendar file may hold %d MB and %d events. Export a shorter span of dates.", MaxBytes>>20, MaxEvents)
	errNotCalendar = fault.New(fault.ValueInvalid, "This is not an iCalendar file. Export the calendar as .ics, or as a .zip of .ics files.")
	errCutShort    = fault.New(fault.ValueInvalid, "The file is cut short or damaged: a BEGIN lacks its END. Export the calendar again.")
)

// component is a block between BEGIN and END.
type component struct {
	name       string
	properties []*ics.BaseProperty
	children   []*component
}

func (c *component) all(name string) (found []*ics.BaseProperty) {
	for _, property := range c.properties {
		if property.IANAToken == name {
			found = append(found, property)
		}
	}
	return found
}

func (c *component) get(name string) *ics.BaseProperty {
	for _, property := range c.properties {
		if property.IANAToken == name {
			return property
		}
	}
	return nil
}

func (c *component) text(name string) string {
	if property := c.get(name); property != nil {
		return strings.TrimSpace(ics.FromText(property.Value))
	}
	return ""
}

func (c *component) is(name, value string) bool { return strings.EqualFold(c.text(name), value) }

func parameter(property *ics.BaseProperty, name string) string {
	for key, values := range property.ICalParameters {
		if strings.EqualFold(key, name) {
			return strings.Join(values, ",") // an unquoted zone's name may have commas
		}
	}
	return ""
}

// unpack returns the files in an archive, as Google exports its calendars, or else the file itself.
func unpack(data []byte) ([][]byte, error) {
	if len(data) > MaxBytes {
		return nil, errTooLarge
	}
	if !bytes.HasPrefix(data, []byte("PK")) {
		return [][]byte{data}, nil
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, errNotCalendar
	}
	var files [][]byte
	room := MaxBytes
	for _, entry := range archive.File {
		if name := path.Base(entry.Name); !strings.EqualFold(path.Ext(name), ".ics") || strings.HasPrefix(name, "._") {
			continue
		}
		packed, err := entry.Open()
		if err != nil {
			return nil, errNotCalendar
		}
		file, err := io.ReadAll(io.LimitReader(packed, int64(room)+1))
		if cmp.Or(err, packed.Close()) != nil {
			return nil, errCutShort
		}
		if room -= len(file); room < 0 {
			return nil, errTooLarge
		}
		files = append(files, file)
	}
	return files, nil
}

// wanted are the properties that are read. The rest, such as attachments, are most of a file.
var wanted = strings.Fields(`BEGIN END UID SUMMARY DESCRIPTION LOCATION DTSTART DTEND DURATION RRULE RDATE EXDATE EXRULE RECURRENCE-ID
	SEQUENCE STATUS TRANSP ATTENDEE METHOD TZID TZOFFSETFROM TZOFFSETTO X-WR-CALNAME X-WR-TIMEZONE
	X-MICROSOFT-CDO-BUSYSTATUS X-MICROSOFT-CDO-ALLDAYEVENT`)

// calendarsIn returns the VCALENDARs of a file. It takes lines from the library and nests them
// itself, because the library's own tree refuses a whole file over a line that nothing here reads.
func calendarsIn(file []byte) ([]*component, error) {
	if !bytes.HasPrefix(file, []byte("\xef\xbb\xbf")) {
		file, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), file) // what cannot be decoded is no calendar below
	}
	// UTF-8 is not decoded yet: a fold may split a character.
	file = bytes.TrimLeft(bytes.TrimPrefix(file, []byte("\xef\xbb\xbf")), " \t\r\n")
	if head := "BEGIN:VCALENDAR"; len(file) < len(head) || !strings.EqualFold(string(file[:len(head)]), head) {
		return nil, errNotCalendar
	}
	if !bytes.ContainsRune(file, '\n') {
		file = bytes.ReplaceAll(file, []byte("\r"), []byte("\n"))
	}
	open, events := []*component{{}}, 0
	lines := ics.NewCalendarStream(bytes.NewReader(file))
	for line, _, _ := lines.ReadLine(); line != nil; line, _, _ = lines.ReadLine() {
		property, current := readProperty(string(*line)), open[len(open)-1]
		if property == nil {
			continue
		}
		switch name := strings.ToUpper(strings.TrimSpace(property.Value[:min(len(property.Value), maxHead)])); property.IANAToken {
		case "BEGIN":
			child := &component{name: name}
			current.children, open = append(current.children, child), append(open, child)
			if name == "VEVENT" {
				events++
			}
			if events > MaxEvents {
				return nil, errTooLarge
			}
		case "END":
			if len(open) == 1 || current.name != name {
				return nil, errCutShort
			}
			open = open[:len(open)-1]
		default:
			current.properties = append(current.properties, property)
		}
		if len(open) > maxDepth {
			return nil, errCutShort
		}
	}
	if len(open) > 1 {
		return nil, errCutShort
	}
	return open[0].children, nil
}

// readProperty returns nil for a line that is not wanted. The value stays escaped.
func readProperty(line string) *ics.BaseProperty {
	nameEnd := strings.IndexAny(line, ";:")
	if nameEnd < 0 || !slices.Contains(wanted, strings.ToUpper(line[:nameEnd])) {
		return nil
	}
	if !utf8.ValidString(line) {
		line, _ = charmap.Windows1252.NewDecoder().String(line) // every byte has a meaning there
	}
	quoted := false
	colon := strings.IndexFunc(line, func(r rune) bool {
		quoted = quoted != (r == '"')
		return r == ':' && !quoted
	})
	if colon < 0 {
		return nil
	}
	property := &ics.BaseProperty{}
	if colon > nameEnd && colon < maxHead {
		if parsed, err := ics.ParseProperty(ics.ContentLine(line[:colon+1] + "-")); err == nil && parsed != nil {
			property = parsed
		}
	}
	property.IANAToken, property.Value = strings.ToUpper(line[:nameEnd]), line[colon+1:]
	if colon > nameEnd && property.ICalParameters == nil {
		// A time must not be read without a zone that it may have had.
		property.ICalParameters = map[string][]string{"TZID": {line[nameEnd+1 : colon]}}
	}
	return property
}
