package letter

import (
	"fmt"
	"net/mail"
	"regexp"
	"strings"

	"github.com/postern-mcp/postern/internal/base/cursor"
)

// Address is a mailbox and the name that goes with it.
type Address struct{ Name, Email string }

var nameEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// String returns a as a person writes it: not encoded, and quoted where it must be to parse again.
func (a Address) String() string {
	switch {
	case a.Name == "" || a.Email == "":
		return a.Name + a.Email
	case strings.ContainsAny(a.Name, `()<>[]:;@\,."`):
		return `"` + nameEscapes.Replace(a.Name) + `" <` + a.Email + ">"
	}
	return a.Name + " <" + a.Email + ">"
}

// Is reports whether a is the given mailbox.
func (a Address) Is(email string) bool { return strings.EqualFold(a.Email, email) }

// Join returns addresses as a person writes them.
func Join(addresses []Address) string {
	texts := make([]string, len(addresses))
	for i, a := range addresses {
		texts[i] = a.String()
	}
	return strings.Join(texts, ", ")
}

// ParseAddresses reads a list strictly, as one that mail is to be sent to.
func ParseAddresses(list string) ([]Address, error) {
	parsed, err := (&mail.AddressParser{WordDecoder: words}).ParseList(list)
	addresses := make([]Address, len(parsed))
	for i, a := range parsed {
		addresses[i] = Address{Name: decodeWords(a.Name), Email: Line(a.Address)}
	}
	return addresses, err
}

var looseAddress = regexp.MustCompile(`((?:"(?:[^"\\]|\\.)*"|[^<"@])*)<([^<>\s]+)>|([^\s<>,;:"()]+@[^\s<>,;:"()]+)`)

// Addresses reads the value of a field of received mail. It finds what it can in a malformed
// one, such as a name whose comma lost its quotes when its encoded words were decoded.
func Addresses(list string) []Address {
	if addresses, err := ParseAddresses(list); err == nil {
		return addresses
	}
	var addresses []Address
	for _, m := range looseAddress.FindAllStringSubmatch(list, -1) {
		addresses = append(addresses, Address{Name: strings.Trim(decodeWords(m[1]), `,;" `), Email: Line(m[2] + m[3])})
	}
	return addresses
}

// Names returns the value of an address field for showing, even if it holds no address.
func Names(list string) string {
	if addresses := Addresses(list); len(addresses) > 0 {
		return Join(addresses)
	}
	return decodeWords(list)
}

// NamesWithin is Names for as many addresses as take limit bytes of an answer. It counts the rest in words
// that are no address, so a list that was cut is refused if it is passed back, and drops nobody.
func NamesWithin(list string, limit int) string {
	addresses := Addresses(list)
	if len(addresses) == 0 {
		return cursor.Shorten(decodeWords(list), limit)
	}
	var shown []string
	for i, a := range addresses {
		text := a.String()
		if limit -= cursor.Size(text); limit < 0 { // its quotes stand for the comma and space
			return strings.Join(append(shown, fmt.Sprintf("and %d more", len(addresses)-i)), ", ")
		}
		shown = append(shown, text)
	}
	return strings.Join(shown, ", ")
}
