package webtest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// screenshotSetting names the folder that Screenshot saves to.
const screenshotSetting = "POSTERN_TEST_SCREENSHOTS"

type screen struct {
	name          string
	width, height int64
}

var (
	desktop = screen{"desktop", 1280, 800}
	phone   = screen{"phone", 390, 780}
)

func (s screen) emulate() chromedp.Action[chromedp.Void] {
	return chromedp.EmulateViewport(s.width, s.height)
}

// UsePhone narrows the window to a phone's, until the next Screenshot.
func (c *Chromium) UsePhone() {
	c.t.Helper()
	c.Do(phone.emulate())
}

// runTogether finds words that touch, as they do where a template drops the space before a component.
const runTogether = `(document => {
	const found = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
	const box = (node, at) => { const r = document.createRange(); r.setStart(node, at); r.setEnd(node, at + 1); return r.getBoundingClientRect(); };
	for (let last, node; node = texts.nextNode(); last = node) {
		if (!node.parentElement.checkVisibility() || node.parentElement.closest(".prose, pre, .visually-hidden")) { node = null; continue; }
		if (/ ·\w/.test(node.data)) found.push(node.data);
		if (!last || !/[\w·]$/.test(last.data) || !/^\w/.test(node.data)) continue;
		const a = box(last, last.length - 1), b = box(node, 0);
		if (a.width && Math.abs(b.left - a.right) < 1 && a.top < b.bottom && b.top < a.bottom) found.push(last.data + node.data);
	}
	return found;
})`

// settled lets a frame and its page agree on theme and height, which takes a few messages each way.
const settled = `(async () => { for (let i = 0; i < 6; i++) await new Promise(requestAnimationFrame); return true; })()`

// Screenshot fails the test if the open page is wider than a phone or a desktop, or runs words together.
// If POSTERN_TEST_SCREENSHOTS names a folder, it also saves the page there at both
// sizes, in light and dark, as in name-phone-dark.png.
func (c *Chromium) Screenshot(name string) {
	c.t.Helper()
	if found := Eval[[]string](c, runTogether+"("+c.document+")"); len(found) > 0 {
		c.t.Errorf("%s lacks a space in %q", name, found)
	}
	folder := os.Getenv(screenshotSetting)
	for _, s := range c.screens {
		c.Do(s.emulate())
		if width := Eval[int64](c, fmt.Sprintf("Math.max(%[1]s.documentElement.scrollWidth, %[1]s.body.scrollWidth)", c.document)); width > s.width {
			c.t.Errorf("%s is %d pixels wide on a %s of %d", name, width, s.name, s.width)
		}
		if folder == "" {
			continue
		}
		must(c.t, os.MkdirAll(folder, 0o750))
		for _, scheme := range []string{"dark", "light"} {
			c.Do(preferColorScheme(scheme))
			if c.document != "document" {
				Eval[bool](c, settled)
			}
			file := filepath.Join(folder, name+"-"+s.name+"-"+scheme+".png")
			must(c.t, os.WriteFile(file, run(c, chromedp.FullScreenshot(100)), 0o600))
		}
	}
}

func preferColorScheme(scheme string) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		return err
	})
}
