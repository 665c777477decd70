package sheet

import (
	"slices"
	"strings"

	"golang.org/x/text/currency"
)

// signs holds the currencies that each sign stands for.
var signs = map[string]string{
	"€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "₽": "RUB", "₺": "TRY", "₪": "ILS", "₫": "VND",
	"₴": "UAH", "₦": "NGN", "₱": "PHP", "฿": "THB", "zł": "PLN", "Kč": "CZK", "Ft": "HUF", "円": "JPY", "Fr": "CHF",
	"US$": "USD", "CA$": "CAD", "C$": "CAD", "A$": "AUD", "AU$": "AUD", "NZ$": "NZD", "HK$": "HKD",
	"S$": "SGD", "MX$": "MXN", "NT$": "TWD", "R$": "BRL", "R": "ZAR", "CN¥": "CNY", "JP¥": "JPY",
	"$":  "USD CAD AUD NZD SGD HKD MXN ARS CLP COP TWD UYU DOP JMD TTD BBD BSD BZD FJD NAD XCD",
	"¥":  "JPY CNY",
	"kr": "SEK NOK DKK ISK",
	"Rs": "INR PKR LKR NPR MUR",
}

// CurrencySetting names the default currency, as the Field of a refusal that it would lift.
const CurrencySetting = "currency"

// Currency returns the code that a sign stands for, and any other unit in capitals. A sign that several currencies
// share, such as $, is taken as the likely one, and is refused if it cannot be that.
func Currency(unit, likely string) (string, error) {
	switch codes := codesOf(unit); {
	case len(codes) == 0:
		return strings.ToUpper(unit), nil
	case slices.Contains(codes, likely):
		return likely, nil
	case len(codes) == 1:
		return codes[0], nil
	default:
		return "", invalid("%q could be %s, %s or another currency. Set the default currency to the one that is meant.",
			unit, codes[0], codes[1]).On(CurrencySetting)
	}
}

func codesOf(sign string) []string { return strings.Fields(signs[strings.TrimSuffix(sign, ".")]) }

// IsUnit reports whether unit is a currency's sign or code. A code must be in
// capitals, because "all" and "top" are words before they are currencies.
func IsUnit(unit string) bool {
	_, err := currency.ParseISO(unit)
	return len(codesOf(unit)) > 0 || err == nil && unit == strings.ToUpper(unit)
}
