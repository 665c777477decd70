package record

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"
	"golang.org/x/text/currency"
)

const (
	// MaxRating is the best rating.
	MaxRating = 5
	// amountDecimals is how finely an amount is kept. Its key counts units of that size.
	amountDecimals = 4
)

var (
	// The bounds keep a hostile exponent from costing time or memory.
	plainNumber = regexp.MustCompile(`^[+-]?(\d{1,40}(\.\d{0,40})?|\.\d{1,40})([eE][+-]?\d{1,2})?$`)
	amountLimit = decimal.New(1, 14)
	// ISO 4217 added these after the tables of x/text were made.
	recentCurrencies = []string{"MRU", "SLE", "VED", "VES", "XCG", "ZWG"}
)

// Money is the value of a Currency attribute. Amount is an exact decimal.
type Money struct {
	Amount   string `json:"amount"`
	Currency string `json:"currency"`
}

func readDecimal(input jsontext.Value) (decimal.Decimal, error) {
	text := strings.TrimSpace(textOf(input))
	if !plainNumber.MatchString(text) {
		return decimal.Decimal{}, errors.New("is not a number")
	}
	return decimal.NewFromString(text)
}

// parseNumber refuses what a JSON client would read back as another number.
func parseNumber(_ *Attribute, input jsontext.Value) (jsontext.Value, error) {
	number, err := readDecimal(input)
	if err != nil {
		return nil, err
	}
	if !decimal.NewFromFloat(number.InexactFloat64()).Equal(number) {
		return nil, errors.New("has more digits than a number keeps (15 always fit)")
	}
	return jsontext.Value(number.String()), nil
}

func parseRating(_ *Attribute, input jsontext.Value) (jsontext.Value, error) {
	number, err := readDecimal(input)
	if err != nil || !number.IsInteger() || number.IsNegative() || number.GreaterThan(decimal.NewFromInt(MaxRating)) {
		return nil, errors.New("is not a rating")
	}
	return jsontext.Value(number.String()), nil
}

func parseMoney(_ *Attribute, input jsontext.Value) (jsontext.Value, error) {
	money, err := readMoney(input)
	if err != nil {
		return nil, err
	}
	if money.Currency == "" {
		return nil, errors.New("names no currency")
	}
	return encode(money), nil
}

// readMoney leaves Currency empty for a bare amount, which only a filter accepts.
func readMoney(input jsontext.Value) (Money, error) {
	var given struct {
		Amount   jsontext.Value `json:"amount"`
		Currency string         `json:"currency"`
	}
	if input.Kind() == '{' {
		if json.Unmarshal(input, &given, json.RejectUnknownMembers(true)) != nil {
			return Money{}, errors.New("is not an amount with a currency")
		}
	} else {
		amount, code, _ := strings.Cut(strings.TrimSpace(textOf(input)), " ")
		if IsCurrency(amount) {
			amount, code = code, amount
		}
		given.Amount, given.Currency = quote(amount), code
	}

	amount, err := readDecimal(given.Amount)
	code := strings.ToUpper(strings.TrimSpace(given.Currency))
	switch {
	case err != nil:
		return Money{}, errors.New("is not an amount with a decimal point and no thousands marks")
	case code != "" && !IsCurrency(code):
		return Money{}, errors.New("has no ISO 4217 currency code")
	case !amount.Shift(amountDecimals).IsInteger() || amount.Abs().GreaterThanOrEqual(amountLimit):
		return Money{}, errors.New("has more than 14 digits before the point or 4 after it")
	}
	return Money{Amount: formatAmount(amount, code), Currency: code}, nil
}

// IsCurrency reports whether code is an ISO 4217 currency code, in any case.
func IsCurrency(code string) bool {
	_, err := currency.ParseISO(code)
	return err == nil || slices.Contains(recentCurrencies, strings.ToUpper(code))
}

// formatAmount shows the currency's usual decimals, and more if the amount has them.
func formatAmount(amount decimal.Decimal, code string) string {
	places := 2
	if unit, err := currency.ParseISO(code); err == nil {
		places, _ = currency.Standard.Rounding(unit)
	}
	if usual := int32(places); amount.Shift(usual).IsInteger() {
		return amount.StringFixed(usual)
	}
	return amount.String()
}

func (m Money) key() string {
	amount, _ := decimal.NewFromString(m.Amount) // readMoney wrote it
	return amount.Shift(amountDecimals).String()
}

func keyOfMoney(_ *Attribute, stored jsontext.Value) string { return decode[Money](stored).key() }
