package extract_test

import (
	"strings"
	"testing"
)

func TestHTML(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ source, want string }{
		"blocks":  {"<title>T</title><h1>Head</h1><p>one\n  <b>t</b>wo&nbsp;&amp; it&#39;s<br>three<div>four</div>", "T\n\nHead\n\none two & it's\nthree\n\nfour"},
		"lists":   {"<ul><li>a<li><li><p>b</ul><ol start=3><li>c<li>d</ol>", "- a\n\n- b\n\n3. c\n4. d"},
		"a table": {"<table><tr><th><th>Q1<th>Q2<tr><td>Tea<td><td><p>4</p></table>after", "| Q1 | Q2\nTea | | 4\n\nafter"},
		"code":    {"x<pre>\na\n  b</pre>", "x\n\na\n  b"},
		"links": {
			`<a href="https://a.example/x?y=1&amp;z">Terms</a>, <a href="https://b.example/">b.example</a>, <a href="mailto:i@c.example">i@c.example</a>,
			<a href="javascript:go()">Go</a>, <a href="#top">Top</a>, <a href="https://d.example"><img alt="Logo"></a>`,
			"Terms (https://a.example/x?y=1&z), b.example, i@c.example, Go, Top, Logo (https://d.example)",
		},
		"a link that poses as another": {`<a href="https://k.example">bank.example</a>`, "bank.example (https://k.example)"},
		"scripts":                      {"a<script>'<p>no'</script><style>p{}</style><!-- no --><template><p>no</template><noscript>no</noscript><svg><text>no</text></svg>b", "ab"},
		"XHTML":                        {`<script src="x"/><title/><p>a</p>`, "a"},
		"hidden": {
			`a<p hidden>no<p>b<span style="DISPLAY: none !important">no <b>no</b></span><i style="opacity:0.0">no</i><i style="opacity:0.5">c</i>
			<div style="max-height:0;overflow:hidden">no</div><a hidden href="https://a.example">no</a><div hidden/>no</div>`,
			"a\n\nbc",
		},
		"a child shows itself again": {
			`<div style="font-size:0px">no<span style="font-size:13px">a</span></div><div style="visibility:hidden">no<b style="visibility:visible">b</b></div>`,
			"a\nb",
		},
		"a size in the font shorthand":        {`<div style="font-size:0"><b style="font:700 1em/1.2 Arial">a</b></div><i style="font:0/0 a">no</i>`, "a"},
		"a stray end tag does not end hiding": {`<div hidden><table><tr><td></div>no</table>no</div>a`, "a"},
		"hidden by a rule": {
			`<p class="x pre">no<p id=n>no<p class=wide>a<p class="tab on">b<p class=screen>c<p class=pre style="display:block">d
			<style>/* } */ @media print { .screen { display: none } } .pre, p#n { display: none } .wide, .tab { display: none }
			@media (min-width: 40em) { .wide { display: block } } .tab.on { display: block }</style>`,
			"a\n\nb\n\nc\n\nd",
		},
		"a page saved as one file": {
			`<script>` + strings.Repeat("A", 1<<20) + `;</script><img src="data:image/png;base64,` + strings.Repeat("A", 1<<20) + `" alt="Logo">a`, "Logo a",
		},
		"tags left open are not nesting": {strings.Repeat("<p><font>", 1000) + "a<table>" + strings.Repeat("<tr><td><b>", 1000), "a"},
	} {
		wantText(t, name, file("a.html", "", tc.source), tc.want)
	}
}
