package webtest

import (
	"context"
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

// Screenshot fails the test if the open page is wider than a phone or a desktop.
// If POSTERN_TEST_SCREENSHOTS names a folder, it also saves the page there at both
// sizes, in light and dark, as in name-phone-dark.png.
func (c *Chromium) Screenshot(name string) {
	c.t.Helper()
	folder := os.Getenv(screenshotSetting)
	for _, s := range []screen{phone, desktop} {
		c.Do(s.emulate())
		if width := Eval[int64](c, "document.documentElement.scrollWidth"); width > s.width {
			c.t.Errorf("%s is %d pixels wide on a %s of %d", name, width, s.name, s.width)
		}
		if folder == "" {
			continue
		}
		must(c.t, os.MkdirAll(folder, 0o750))
		for _, scheme := range []string{"dark", "light"} {
			c.Do(preferColorScheme(scheme))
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
