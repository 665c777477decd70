package webtest

import (
	"fmt"

	"github.com/chromedp/chromedp"
)

// patience is how long Until waits, in milliseconds. It ends before stepTimeout, to say what it waited for.
const patience = 45_000

// InFrame returns the same tab, with selectors taken inside a frame of the page's own origin.
// Its screenshots are 400 and 800 pixels wide, and its clicks wait for the JavaScript condition resting.
func (c *Chromium) InFrame(selector, resting string) *Chromium {
	framed := *c
	framed.resting = resting
	framed.document = fmt.Sprintf("document.querySelector(%q).contentDocument", selector)
	framed.screens = []screen{{"400", 400, 240}, {"800", 800, 240}}
	return &framed
}

// Until waits for a JavaScript condition, on a page that changes without loading.
func (c *Chromium) Until(condition string) {
	c.t.Helper()
	met := Eval[bool](c, fmt.Sprintf(`(async () => {
		for (const end = Date.now() + %d; !await (%s); await new Promise(requestAnimationFrame)) if (Date.now() > end) return false;
		return true;
	})()`, patience, condition))
	if !met {
		c.t.Fatalf("it never came true that %s; the page says: %s", condition, Eval[string](c, c.document+".body.innerText"))
	}
}

// AwaitText waits until a displayed element that matches selector has text in it, or in its value.
func (c *Chromium) AwaitText(selector, text string) {
	c.t.Helper()
	c.Until(fmt.Sprintf("%s.some(e => e.checkVisibility() && (e.value || e.innerText).includes(%q))", c.all(selector), text))
}

// AwaitGone waits until nothing that matches selector is displayed.
func (c *Chromium) AwaitGone(selector string) {
	c.t.Helper()
	c.Until(fmt.Sprintf("!%s.some(e => e.checkVisibility())", c.all(selector)))
}

// Press sends keys to whatever has the focus. Those of package kb are allowed among the text.
func (c *Chromium) Press(keys string) {
	c.t.Helper()
	c.Do(chromedp.KeyEvent(keys))
}

// Focused reports whether the element that has the focus matches selector.
func (c *Chromium) Focused(selector string) bool {
	c.t.Helper()
	return Eval[bool](c, fmt.Sprintf("%s.activeElement.matches(%q)", c.document, selector))
}

func (c *Chromium) all(selector string) string {
	return fmt.Sprintf("[...%s.querySelectorAll(%q)]", c.document, selector)
}
