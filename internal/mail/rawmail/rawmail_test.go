package rawmail_test

import (
	"bytes"
	"net/mail"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jhillyerd/enmime/v2"
	"pgregory.net/rapid"

	"github.com/postern-mcp/postern/internal/mail/rawmail"
)

func sample(t *testing.T, name string) []byte {
	t.Helper()
	raw, err := os.ReadFile("testdata/" + name + ".eml")
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

// reread has another library read what was written.
func reread(t *testing.T, m *rawmail.Message) *enmime.Envelope {
	t.Helper()
	e, err := enmime.ReadEnvelope(bytes.NewReader(m.Bytes()))
	if err != nil || len(e.Errors) > 0 {
		t.Fatalf("%v, %v in:\n%s", err, e.Errors, m.Bytes())
	}
	return e
}

func TestAnyBytesAreWrittenBackAsTheyWere(t *testing.T) {
	t.Parallel()
	pieces := []string{
		"Content-Type: multipart/mixed; boundary=b", "Content-Type: multipart/alternative; boundary=bb", "Content-Type: text/html",
		"Content-Transfer-Encoding: base64", "--b", "--b--", "--bb", "--bb--", "\r\n", "\r\n", "\n", "\n\n", "\r", " ", "text", "\xff",
	}
	for seed := range 2000 {
		raw := []byte(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 40).Example(seed), ""))
		if seed%2 == 0 {
			raw = append([]byte(pieces[0]+"\r\n\r\n--b\r\n"), raw...)
		}
		m := rawmail.Parse(raw)
		m.Body()
		m.Files()
		if !bytes.Equal(m.Bytes(), raw) {
			t.Fatalf("%q came back as %q", raw, m.Bytes())
		}
	}
}

func TestTheBodyIsCutWhereItsTrailerBegins(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]struct {
		text, trailer string
		files         []string
	}{
		"gmail-page": {
			"Hi Ben,\n\nThe *signed* lease is attached. Terms are on our site\n<https://example.com/terms>.\n[image: logo.png]", "-- \nMara Lind",
			[]string{"logo.png", "lease.pdf"},
		},
		"plain-latin1": {"Le café ferme tôt.", "Le lun. 4 janv.", nil},
		"html-only":    {"Pickup at 9:30", "", []string{"résumé.txt", "untitled.txt"}},
		"file-only":    {"", "", []string{"scan.pdf"}},
	} {
		m := rawmail.Parse(sample(t, name))
		var files []string
		for _, f := range m.Files() {
			files = append(files, f.Name)
		}
		if body := m.Body(); body.Text != want.text || !strings.HasPrefix(body.Trailer, want.trailer) || !slices.Equal(files, want.files) {
			t.Errorf("%s has %q and %q, want %q", name, body, files, want)
		}
	}
}

func TestANewTextKeepsGmailsSignatureQuotationAndLogo(t *testing.T) {
	t.Parallel()
	m := rawmail.Parse(sample(t, "gmail-page"))
	m.SetBody("First")
	m.SetBody("Signed & <sealed>.")
	e := reread(t, m)
	for _, kept := range []string{"Signed &amp; &lt;sealed&gt;.", `src="cid:ii_logo"`, "<b>Mara Lind</b>", "Could you send the lease?</blockquote>"} {
		if strings.Count(e.HTML, kept) != 1 {
			t.Errorf("the HTML should have %q once: %s", kept, e.HTML)
		}
	}
	if strings.Contains(e.HTML, "First") || strings.Count(e.HTML, "<div") != strings.Count(e.HTML, "</div>") {
		t.Errorf("the HTML has old text, or tags that do not pair: %s", e.HTML)
	}
	if !strings.HasPrefix(e.Text, "Signed & <sealed>.\r\n\r\n-- \r\nMara Lind") || !strings.Contains(e.Text, "> Could you") {
		t.Errorf("the text is %q", e.Text)
	}
}

func TestTextCannotBeginAPartOfItsOwn(t *testing.T) {
	t.Parallel()
	const text = "Hello\n--b\nContent-Type: text/html\n\n<img src=x>\n--b--"
	m := rawmail.Parse(sample(t, "html-only"))
	m.SetBody(text)
	if m = rawmail.Parse(m.Bytes()); m.Body().Text != text || len(m.Files()) != 2 {
		t.Errorf("it became:\n%s", m.Bytes())
	}
}

func TestHeadersAreASCIIAndReadBackTheSame(t *testing.T) {
	t.Parallel()
	const mixed = "Şubat ödemesi — 請求書 🎉"
	for _, text := range []string{mixed, strings.Repeat(mixed, 5), "=?utf-8?q?not_encoded?=", strings.Repeat("x", 990), strings.Repeat("two  spaces ", 30) + "end"} {
		m := rawmail.New()
		m.SetHeader("Subject", text)
		m.SetAddresses("To", rawmail.Addresses{{Name: `Okafor, "Ben" Ş`, Email: "ben@example.org"}, {Name: "Ida (Sales)", Email: "ida@example.net"}})
		m.Compose("Hello")
		m.Attach(rawmail.NewFile(`請求書 "final".pdf`, "application/pdf", []byte("%PDF")))
		for line := range bytes.Lines(m.Bytes()) {
			if len(line) > 100 || bytes.ContainsFunc(line, func(r rune) bool { return r > '~' }) {
				t.Errorf("a line is long, or not ASCII: %q", line)
			}
		}
		e := reread(t, m)
		parsed, _ := mail.ReadMessage(bytes.NewReader(m.Bytes()))
		to, err := parsed.Header.AddressList("To")
		if err != nil || len(to) != 2 || to[0].Name != `Okafor, "Ben" Ş` || to[1].Name != "Ida (Sales)" {
			t.Errorf("To reads %v, %v", to, err)
		}
		if got := rawmail.Parse(m.Bytes()).Header("Subject"); got != text || e.Text != "Hello" || e.Attachments[0].FileName != `請求書 "final".pdf` {
			t.Errorf("it reads %q, %q and %q", got, e.Text, e.Attachments[0].FileName)
		}
	}
}

func TestAddresses(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{
		`"Okafor, Ben (Legal)" <ben@example.org>, ida@example.net`: `"Okafor, Ben (Legal)" <ben@example.org>, ida@example.net`,
		` ida@example.net; Zoë <zoe@example.com>, `:                `ida@example.net, Zoë <zoe@example.com>`,
		`ida@bücher.example`:                                       `ida@xn--bcher-kva.example`,
		`"a b"@example.net`:                                        `"a b"@example.net`,
		`not an address`:                                           "",
		`Okafor, Ben <ben@example.org>`:                            "",
		`ida@example`:                                              "",
		`zoë@example.com`:                                          "",
		"ida@example.net\nBcc: other@example.net":                  "",
	} {
		list, err := rawmail.ParseAddresses("to", given)
		if list.String() != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q, %v; want %q", given, list, err, want)
		}
	}
	if got := rawmail.Parse(sample(t, "plain-latin1")).Addresses("To").String(); got != "ida@example.net, second@example.net" {
		t.Errorf("a repeated field reads %q", got)
	}
}

func TestAForwardCarriesTheBodyAndEveryFile(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"gmail-page", "html-only", "file-only"} {
		original, m := rawmail.Parse(sample(t, name)), rawmail.New()
		m.Compose("See below.", rawmail.Forwarded(original))
		for _, f := range original.Files() {
			m.Attach(f)
		}
		m = rawmail.Parse(m.Bytes())
		same := slices.EqualFunc(m.Files(), original.Files(), func(a, b rawmail.File) bool { return a.ID == b.ID && a.Inline == b.Inline })
		if !same || m.Body().Text != "See below." || bytes.Contains(m.Bytes(), []byte("archive@")) || !bytes.Equal(original.Bytes(), sample(t, name)) {
			t.Errorf("%s is forwarded as:\n%s", name, m.Bytes())
		}
	}
}
