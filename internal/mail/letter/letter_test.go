package letter_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/letter"
)

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func leaf(contentType, data string) backend.Part {
	kind, _, _ := strings.Cut(contentType, ";")
	return backend.Part{MIMEType: kind, Data: []byte(data), Headers: backend.Headers{{Name: "content-type", Value: contentType}}}
}

func multi(kind string, parts ...backend.Part) backend.Part {
	return backend.Part{MIMEType: "multipart/" + kind, Parts: parts}
}

func TestTheBodyIsWhatAPersonSees(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		root backend.Part
		want string
	}{
		"HTML wins":           {multi("alternative", leaf("text/plain", "See the web version"), leaf("text/html", "<p>At <b>9:30</b></p>"), leaf("text/x-amp-html", "no")), "At 9:30"},
		"all pictures":        {multi("alternative", leaf("text/plain", "Sale"), leaf("text/html", `<img src="cid:a">`)), "Sale"},
		"hidden in both":      {multi("alternative", leaf("text/plain", "no"), leaf("text/html", `<p hidden>no`)), ""},
		"text around a file":  {multi("mixed", leaf("text/plain", "a\r\n"), leaf("image/png", "x"), leaf("text/html", "b")), "a\n\nb"},
		"already converted":   {leaf("text/plain; charset=iso-2022-jp", "会議"), "会議"},
		"ISO-2022-JP":         {leaf("text/plain; charset=iso-2022-jp", "\x1b$B2q5D\x1b(B"), "会議"},
		"GBK":                 {leaf("text/plain; charset=GBK", "\xbb\xe1\xd2\xe9"), "会议"},
		"Latin-1":             {leaf("text/plain; charset=ISO-8859-1", "caf\xe9"), "café"},
		"Latin-1 called UTF8": {leaf("text/plain; charset=utf-8", "caf\xe9"), "café"},
		"UTF-16":              {leaf("text/plain; charset=utf-16le", "h\x00i\x00"), "hi"},
		"flowed":              {leaf("text/plain; format=flowed", "a \r\nb\r\n> c \r\n> d\r\n-- \r\ne"), "a b\n> c d\n-- \ne"},
		"unseen characters":   {leaf("text/plain", "a\u200b\U000e0041b \u200c \u200c \u200c 👩\u200d💻"), "ab 👩\u200d💻"},
	} {
		same(t, name, letter.Read(tc.root).Text, tc.want)
	}
}

func TestHTML(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ source, text, hidden string }{
		"empty lines": {"<title>T</title><div>a</div><div><br></div><div>b<br></div><div>c<br><br>d</div>", "a\n\nb\nc\n\nd", ""},
		"quotations": {
			`a<blockquote type=cite>b<br><a href="https://c.example">c.example</a><blockquote>d</blockquote></blockquote><blockquote style="border:none">e</blockquote>`,
			"a\n\n> b\n> c.example\n\n> > d\n\ne", "",
		},
		"layout tables":  {"<table><tr><td><td><td>Tea<td><td>4</table>", "Tea | 4", ""},
		"not displayed":  {`a<div style="display:none">b<style>p{}</style></div>`, "a", "b"},
		"white on white": {`a<span style="color:#FFF">b</span><font color=white>c</font><i style="color:rgba(0,0,0,0)">d</i>`, "a", "b c d"},
		"by a rule":      {`<style>.x{color:#fefefe}.y{font-size:1px}</style>a<b class=x>b</b><b class=y>c</b>`, "a", "b c"},
		"off the page":   {`a<p style="position:absolute;left:-9999px">b<p style="opacity:.01">c`, "a", "b c"},
		"a template's containers have no font size": {
			`<style>.body{font-size:14px}h1{font:bold 2em Arial}</style><div style="font-size:0">x<p class=body>a</p><h1>b</h1>
			<p style="font:400 14px/20px Arial">c</p><font size=3>d</font><p style="font-size:inherit">y`, "a\n\nb\n\nc\n\nd", "x y",
		},
		"no size, however written": {`a<b style="font:0/0 serif">b</b><b style="font:bold 1px Arial">c</b><b style="font-size:0vw">d</b>`, "a", "b c d"},
		"white on a colour": {
			`<style>td .btn{background:#06c}</style><p style="color:#fff"><b style="background:navy">a</b><b class=btn>b</b><b style="background:url(x.png)">c</b></p>
			<table bgcolor="#000000"><tr><td style="color:white">d</table>`, "abc\n\nd", "",
		},
	} {
		same(t, name, letter.ReadHTML(tc.source), letter.Body{Text: tc.text, Hidden: tc.hidden})
	}
	same(t, "nested without end", letter.ReadHTML("a"+strings.Repeat("<div>", 1000)+"b"), letter.Body{Text: "a", Partial: true})
}

func TestRemoteURLs(t *testing.T) {
	t.Parallel()
	loaded, linked := letter.RemoteURLs(`<style>@import "https://a.example/s";</style><img src=" HTTPS://b.example/p" srcset="//c.example/1 2x"><img src="cid:x">
		<td background="http://d.example" style="background:url('https://e.example/i')"><a href="https://f.example">f</a><a href="https://f.example">f</a><noscript><img src="//g.example">`)
	same(t, "loaded", fmt.Sprint(loaded), "[https://a.example/s HTTPS://b.example/p //c.example/1 http://d.example https://e.example/i //g.example]")
	same(t, "linked", fmt.Sprint(linked), "[https://f.example]")
}

func TestAddresses(t *testing.T) {
	t.Parallel()
	for list, want := range map[string]string{
		`"Okafor, Ben (Legal)" <ben@example.org>,ida@example.net`: `"Okafor, Ben (Legal)" <ben@example.org>, ida@example.net`,
		`Müller, Jo <jo@example.org>, ida@example.net, A <a@b.c>`: `"Müller, Jo" <jo@example.org>, ida@example.net, A <a@b.c>`,
		`=?iso-8859-2?Q?=A3ucja?= <l@example.org>`:                `Łucja <l@example.org>`,
		`Team:a@example.org,B <b@example.org>;`:                   `a@example.org, B <b@example.org>`,
		`Undisclosed recipients:;`:                                `Undisclosed recipients:;`,
	} {
		same(t, list, letter.Names(list), want)
	}
	if _, err := letter.ParseAddresses("not an address"); err == nil {
		t.Error("a strict reading took what is no address")
	}
}

func TestFiles(t *testing.T) {
	t.Parallel()
	body := backend.Part{ID: "0.0", MIMEType: "text/plain", AttachmentID: "long"}
	root := multi("signed", multi("mixed", body, backend.Part{ID: "0.1", MIMEType: "application/pdf", Filename: `..\quo` + "\u202e" + `te.pdf`}), backend.Part{ID: "1", MIMEType: "image/png"})
	var got []string
	for _, file := range letter.Files(root) {
		got = append(got, file.ID, file.Name)
	}
	same(t, "files", fmt.Sprint(got), "[p0.1 quote.pdf p1 attachment-p1.png]")
	same(t, "before its text is fetched", letter.Read(root), letter.Body{Partial: true})
	letter.Apart(&root)[0].Data = []byte("a")
	same(t, "after", letter.Read(root), letter.Body{Text: "a"})
}
