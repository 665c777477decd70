package rawmail

import (
	"net/mail"
	"strings"

	"golang.org/x/net/idna"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/letter"
)

// maxAddress is the longest mailbox that SMTP carries.
const maxAddress = 254

// Addresses is the value of a field such as To.
type Addresses []letter.Address

var addressParser = mail.AddressParser{WordDecoder: wordDecoder}

func (list Addresses) String() string { return letter.Join(list) }

func (list Addresses) encoded() string {
	written := make([]string, len(list))
	for i, a := range list {
		if written[i] = a.String(); encodeWords(a.Name) != a.Name {
			written[i] = encodeWords(a.Name) + " <" + a.Email + ">"
		}
	}
	return strings.Join(written, ", ")
}

// ParseAddresses reads what a caller gave for the named argument, and refuses what cannot be delivered.
func ParseAddresses(argument, text string) (Addresses, error) {
	if err := CheckLine(argument, text); err != nil {
		return nil, err
	}
	var list Addresses
	for _, item := range splitList(text) {
		a, ok := parseAddress(item)
		if !ok {
			return nil, fault.New(fault.ValueInvalid, "%s has %.100q, which is not an e-mail address.", argument, item).
				Expecting(`addresses between commas, with quotes round a name that has one: ida@example.net, "Okafor, Ben" <ben@example.org>`).On(argument)
		}
		list = append(list, a)
	}
	return list, nil
}

// readAddresses leaves nothing out: what is no address stands as one, for a person to see.
func readAddresses(value string) (list Addresses) {
	if parsed, err := addressParser.ParseList(value); err == nil {
		for _, a := range parsed {
			list = append(list, fromParsed(a))
		}
		return list
	}
	for _, item := range splitList(value) {
		a, ok := parseAddress(item)
		if !ok {
			a = letter.Address{Email: decodeWords(item)}
		}
		list = append(list, a)
	}
	return list
}

func parseAddress(item string) (letter.Address, bool) {
	parsed, err := addressParser.Parse(item)
	if err != nil {
		return letter.Address{}, false
	}
	a := fromParsed(parsed)
	at := strings.LastIndexByte(a.Email, '@')
	domain, err := idna.Lookup.ToASCII(a.Email[at+1:])
	if err != nil || !strings.Contains(domain, ".") {
		return letter.Address{}, false
	}
	if !isPrintableASCII(a.Email[at:]) {
		a.Email = a.Email[:at+1] + domain
	}
	return a, isPrintableASCII(a.Email) && len(a.Email) <= maxAddress
}

// fromParsed puts back the quotes that an unusual mailbox needs.
func fromParsed(a *mail.Address) letter.Address {
	bare := (&mail.Address{Address: a.Address}).String()
	return letter.Address{Name: letter.Line(a.Name), Email: bare[1 : len(bare)-1]}
}

// splitList cuts at commas, and at the semicolons that Outlook's users write, outside quotes and comments.
func splitList(text string) (items []string) {
	var quoted, escaped bool
	var comments int
	separates := func(r rune) bool {
		switch {
		case escaped:
			escaped = false
		case r == '\\':
			escaped = true
		case r == '"' && comments == 0:
			quoted = !quoted
		case quoted:
		case r == '(':
			comments++
		case r == ')':
			comments = max(0, comments-1)
		default:
			return comments == 0 && (r == ',' || r == ';')
		}
		return false
	}
	start := 0
	add := func(end int) {
		if item := strings.TrimSpace(text[start:end]); item != "" {
			items = append(items, item)
		}
		start = end + 1
	}
	for i, r := range text {
		if separates(r) {
			add(i)
		}
	}
	add(len(text))
	return items
}

// CheckLine refuses text that cannot stand in a header.
func CheckLine(argument, text string) error {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }) {
		return fault.New(fault.ValueInvalid, "%s has a line break or a control character.", argument).Expecting("text on one line.").On(argument)
	}
	return nil
}

// Addresses returns everyone in every field of this name, since a message may repeat one.
func (m *Message) Addresses(name string) (list Addresses) {
	for _, f := range m.root.fields {
		if named(name)(f) {
			list = append(list, readAddresses(f.value())...)
		}
	}
	return list
}

// SetAddresses sets a field such as To. An empty list removes it.
func (m *Message) SetAddresses(name string, list Addresses) {
	if list.String() != m.Addresses(name).String() {
		m.put(m.root, name, list.encoded())
	}
}
