package views

import (
	"strings"
	"testing"
)

func TestMarkdown(t *testing.T) {
	t.Parallel()
	const rel = ` rel="nofollow noreferrer"`
	for source, want := range map[string]string{
		"# Title":                        "<h3>Title</h3>",
		"###### Deep":                    "<h6>Deep</h6>",
		"one\ntwo":                       "<p>one<br>\ntwo</p>",
		"[a](https://a.example?b=1&c=2)": `<p><a href="https://a.example?b=1&amp;c=2"` + rel + `>a</a></p>`,
		"www.a.example":                  `<p><a href="http://www.a.example"` + rel + `>www.a.example</a></p>`,
		"a@a.example":                    `<p><a href="mailto:a@a.example"` + rel + `>a@a.example</a></p>`,
		`[a](<https://a.example/"x>)`:    `<p><a href="https://a.example/%22x"` + rel + `>a</a></p>`,

		"![logo](https://a.example/l.png)":                      `<p><a href="https://a.example/l.png"` + rel + `>logo</a></p>`,
		"![](https://a.example/l.png)":                          `<p><a href="https://a.example/l.png"` + rel + `>https://a.example/l.png</a></p>`,
		"[![logo](https://a.example/l.png)](https://b.example)": `<p><a href="https://b.example"` + rel + `>logo</a></p>`,
		"![a](data:image/png;base64,AA==)":                      "<p>a</p>",

		"[a](javascript:alert(1))":       "<p>a</p>",
		"[a](JaVa&#83;cript:alert(1))":   "<p>a</p>",
		"<javascript:alert(1)>":          "<p>javascript:alert(1)</p>",
		"[a](file:///notes) [b](/setup)": "<p>a b</p>",
		"[a](//a.example)":               "<p>a</p>",

		"status: <none>":                   "<p>status: &lt;none&gt;</p>",
		"<script>\nalert(1)\n</script>":    "<p class=\"lines\">&lt;script&gt;\nalert(1)\n&lt;/script&gt;</p>",
		"<!-- hidden from people only -->": `<p class="lines">&lt;!-- hidden from people only --&gt;</p>`,
		"| a |\n|--:|":                     "<table>\n<thead>\n<tr>\n<th align=\"right\">a</th>\n</tr>\n</thead>\n</table>",
	} {
		var html strings.Builder
		if err := Markdown(source).Render(t.Context(), &html); err != nil {
			t.Fatal(err)
		}
		if got := strings.TrimSpace(html.String()); got != want {
			t.Errorf("%q\n got %s\nwant %s", source, got, want)
		}
	}
}
