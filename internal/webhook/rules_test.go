package webhook

import (
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/safehttp"
)

// Nothing here is dialled or looked up.
func TestWhichURLsCanBeSubscribed(t *testing.T) {
	t.Parallel()
	allowing := func(network string) safehttp.Options {
		return safehttp.Options{Allowed: []netip.Prefix{netip.MustParsePrefix(network)}}
	}
	settings := []safehttp.Options{{}, allowing("127.0.0.1/32"), allowing("10.1.0.0/16")}
	const ok, plain, private, malformed = "", "must use HTTPS", "private or reserved", "not an HTTPS URL"
	always := func(want string) [3]string { return [3]string{want, want, want} }
	for url, wants := range map[string][3]string{
		"https://hooks.example.com/a?b=c":    always(ok),
		"HTTPS://Hooks.Example.com.:8443":    always(ok),
		"https://xn--bcher-kva.example/%20":  always(ok),
		"http://hooks.example.com":           always(plain),
		"http://127.0.0.1:9000/hook":         {plain, ok, plain},
		"http://localhost:9000":              {plain, ok, plain},
		"https://app.localhost.":             {private, ok, private},
		"https://[::ffff:127.0.0.1]":         {private, ok, private},
		"http://10.1.2.3":                    {plain, plain, ok},
		"http://receiver:8080":               {plain, plain, ok},
		"https://receiver.corp.internal":     {private, private, ok},
		"https://10.2.0.1":                   always(private),
		"https://169.254.0.1":                always(private),
		"https://[fd00::1]":                  always(private),
		"https://2130706433":                 always(malformed),
		"https://0x7f.1":                     always(malformed),
		"https://hooks.example.com:99999":    always(malformed),
		"https:///path":                      always(malformed),
		"hooks.example.com":                  always(malformed),
		"ftp://hooks.example.com":            always(malformed),
		"":                                   always(malformed),
		"https://bank.example@other.example": always("user name"),
		"https://hooks.example.com/#":        always("fragment"),
		"https://bücher.example":             always("Punycode"),
		"https://a.example/\u202egnp":        always("ASCII"),
		"https://a.example/\r\nHost: b":      always("ASCII"),

		"https://a.example/" + strings.Repeat("a", maxURL): always("longer than"),
	} {
		for i, want := range wants {
			if err := checkURL(url, settings[i]); (err == nil) != (want == ok) || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%.60q, allowing %v: got %v, want %q", url, settings[i].Allowed, err, want)
			}
		}
	}
}

func TestRetriesAreJitteredOverAboutThreeDays(t *testing.T) {
	t.Parallel()
	totals := map[time.Duration]bool{}
	for range 50 {
		var total time.Duration
		for failures := 0; ; failures++ {
			wait, again := nextWait(failures, 0)
			if !again {
				break
			}
			total += wait
		}
		if totals[total] = true; total < 60*time.Hour || total > 91*time.Hour {
			t.Errorf("the retries end after %v", total)
		}
	}
	if len(totals) < 45 {
		t.Errorf("50 schedules have only %d lengths", len(totals))
	}
}

func TestRetryAfterIsReadInBothFormsAndCapped(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"120": 2 * time.Minute, "": 0, "soon": 0, "-5": 0, "99999999999999999999999": longestWait,
		now.Add(time.Hour).Format(http.TimeFormat): time.Hour, now.Add(-time.Hour).Format(http.TimeFormat): 0,
		now.AddDate(1, 0, 0).Format(http.TimeFormat): longestWait,
	} {
		if got := retryAfter(header, now); got != want {
			t.Errorf("%q: got %v, want %v", header, got, want)
		}
	}
}
