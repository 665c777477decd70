package record

import (
	"errors"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/workspace/search"
)

// The lengths of the longest texts, in bytes of UTF-8.
const (
	MaxTextBytes     = 2000
	MaxLongTextBytes = 100_000
)

const (
	// maxKeyBytes keeps a key within what a B-tree entry holds.
	maxKeyBytes = 2600
	// keySeparator sorts before every letter.
	keySeparator = "\x01"
)

var textForms = map[Format]string{
	Plain: "text of up to 2,000 bytes",
	Email: `an e-mail address, such as "ada@acme.example"`,
	URL:   `a web address, such as "https://acme.example"`,
}

var phoneNumber = regexp.MustCompile(`(?i)^\(?\+?[\d\p{Zs}\p{Pd}()./]+(,?\s*(x|ext\.?|extension|#)\s*\d{1,6})?$`)

// readText accepts a number too: models send a postcode or an order number without quotes.
func readText(input jsontext.Value, limit int) (string, error) {
	if kind := input.Kind(); kind != '"' && kind != '0' {
		return "", errors.New("is not text")
	}
	text := textOf(input)
	switch {
	case len(text) > limit:
		return "", errTooLong
	case strings.ContainsAny(text, "\x00"+keySeparator):
		return "", errors.New("holds a control character that cannot be stored")
	}
	return text, nil
}

func readLine(input jsontext.Value) (string, error) {
	text, err := readText(input, MaxTextBytes)
	return strings.TrimSpace(text), err
}

func parseText(a *Attribute, input jsontext.Value) (jsontext.Value, error) {
	text, err := readLine(input)
	if err != nil {
		return nil, err
	}
	switch a.Format {
	case Email:
		if parsed, err := mail.ParseAddress(text); err != nil || parsed.Address != text {
			return nil, errors.New("is not an e-mail address")
		}
	case URL:
		if text = webAddress(text); text == "" {
			return nil, errors.New("is not an http or https address")
		}
	case Plain:
	}
	return quote(text), nil
}

// webAddress returns text as an http or https URL, or "" if it is none. People leave out the scheme.
func webAddress(text string) string {
	bare := !strings.Contains(text, "://")
	if bare {
		text = "https://" + text
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" ||
		bare && (parsed.User != nil || !strings.Contains(parsed.Hostname(), ".")) {
		return ""
	}
	return text
}

func parseLongText(_ *Attribute, input jsontext.Value) (jsontext.Value, error) {
	text, err := readText(input, MaxLongTextBytes)
	return quote(text), err
}

// parsePhone keeps a number as it was written: without a country there is no one right form.
func parsePhone(_ *Attribute, input jsontext.Value) (jsontext.Value, error) {
	text, err := readLine(input)
	if err != nil {
		return nil, err
	}
	if digits := len(digitsOf(text)); !phoneNumber.MatchString(text) || digits < 3 || digits > 21 {
		return nil, errors.New("is not a phone number")
	}
	return quote(text), nil
}

func digitsOf(text string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsDigit(r) {
			return -1
		}
		return r
	}, text)
}

func keyOfPhone(_ *Attribute, stored jsontext.Value) string { return digitsOf(textOf(stored)) }

func keyOfText(a *Attribute, stored jsontext.Value) string { return a.textKey(textOf(stored)) }

// textKey puts the text without accents first, so that Émile sorts among the Es
// and a part is found either way. What follows keeps é unequal to e.
func (a *Attribute) textKey(text string) string {
	key := search.Fold(text)
	if accented := search.FoldCase(text); accented != key {
		key += keySeparator + accented
	}
	if len(key) > maxKeyBytes && !a.IsLongText() {
		return strings.ToValidUTF8(key[:maxKeyBytes], "")
	}
	return key
}

func parseOption(a *Attribute, input jsontext.Value) (jsontext.Value, error) {
	text, err := readLine(input)
	if err != nil {
		return nil, err
	}
	text = search.FoldCase(text)
	i := slices.IndexFunc(a.Options, func(option string) bool { return search.FoldCase(option) == text })
	if i < 0 {
		return nil, errors.New("is not an option")
	}
	return quote(a.Options[i]), nil
}

// keyOfOption is the option's position, so that stages sort in their order.
func keyOfOption(a *Attribute, stored jsontext.Value) string {
	return strconv.Itoa(slices.Index(a.Options, textOf(stored)))
}

func parseCheckbox(_ *Attribute, input jsontext.Value) (jsontext.Value, error) {
	text := strings.ToLower(textOf(input))
	if text != "true" && text != "false" {
		return nil, errors.New("is neither true nor false")
	}
	return jsontext.Value(text), nil
}

// parseLink also takes a Link, so that a value that was read can be written back.
func parseLink(_ *Attribute, input jsontext.Value) (jsontext.Value, error) {
	if input.Kind() == '{' {
		input = decode[Values](input)["id"]
	}
	text, err := readLine(input)
	return quote(text), err
}
