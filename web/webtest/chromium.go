package webtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const (
	// chromiumSetting names the browser to run, where it is not on PATH.
	chromiumSetting = "POSTERN_TEST_CHROMIUM"
	// stepTimeout is generous because a step may share two cores with the whole suite.
	stepTimeout = 90 * time.Second
)

// Chromium is one tab of a headless browser. Its methods take CSS selectors, and end the
// test if they fail. A console error or a breach of the content security policy fails the test.
type Chromium struct {
	t      testing.TB
	origin string
	tab    context.Context // chromedp's handle on a tab is a context
	// document is the JavaScript for the document that selectors look in.
	document string
	// resting is the JavaScript for whether that document has finished changing.
	resting string
	screens []screen
}

// NewChromium starts a signed-out browser for the server at origin. Without
// Chromium it skips the test, or fails it if CI is "true".
func NewChromium(t testing.TB, origin string) *Chromium {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findChromium(t)),
		chromedp.WSURLReadTimeout(stepTimeout),
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // as root it does not start otherwise
	)
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	tab, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(closeTab)
	must(t, chromedp.Do(tab))

	c := &Chromium{t: t, origin: origin, tab: tab, document: "document", resting: `!document.querySelector("[aria-busy=true]")`, screens: []screen{phone, desktop}}
	c.watchConsole()
	c.Do(desktop.emulate())
	return c
}

func findChromium(t testing.TB) string {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out Chromium")
	}
	if path := os.Getenv(chromiumSetting); path != "" {
		return path
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	const reason = "Chromium is not on PATH, and " + chromiumSetting + " does not name it"
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
	return ""
}

func (c *Chromium) watchConsole() {
	// Messages arrive in order, so this one shows that all the others have been read.
	const last = "end of test"
	messages, done := chromedp.Console(c.tab), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err != nil || message.Text == last {
				return
			}
			// A refused form or a missing page is logged too, but its status is for the test to judge.
			refusal := message.Source == "network" && strings.Contains(message.Text, "status of 4") && !strings.Contains(message.URL, "/static/")
			if message.IsException() || message.Type == chromedp.ConsoleError && !refusal {
				c.t.Errorf("the console of %s says: %s", message.URL, message)
			}
		}
	}()
	c.t.Cleanup(func() {
		Eval[bool](c, fmt.Sprintf("console.debug(%q), true", last))
		<-done
	})
}

// Do runs chromedp's own actions.
func (c *Chromium) Do(steps ...chromedp.Action[chromedp.Void]) {
	c.t.Helper()
	run(c, chromedp.Steps(steps...))
}

// Eval returns the value of a JavaScript expression, awaited if it is a promise.
func Eval[T any](c *Chromium, expression string) T {
	c.t.Helper()
	return run(c, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

func run[T any](c *Chromium, action chromedp.Action[T]) T {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.tab, stepTimeout)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	must(c.t, err)
	return result
}

func (c *Chromium) load(step chromedp.Action[chromedp.Void]) int {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.tab, stepTimeout)
	defer cancel()
	response, err := chromedp.RunResponse(ctx, step)
	must(c.t, err)
	return int(response.Status)
}

// Open loads a path or a whole URL, and returns the status.
func (c *Chromium) Open(address string) int {
	c.t.Helper()
	if strings.HasPrefix(address, "/") {
		address = c.origin + address
	}
	return c.load(chromedp.Navigate(address))
}

// SignIn signs in through the form.
func (c *Chromium) SignIn(email, password string) {
	c.t.Helper()
	c.Open("/sign-in")
	c.Fill("[name=email]", email)
	c.Fill("[name=password]", password)
	if c.Follow("form button"); c.Path() == "/sign-in" {
		c.t.Fatalf("could not sign in as %s: %s", email, c.Text("main"))
	}
}

// Fill replaces the value of a field.
func (c *Chromium) Fill(selector, value string) {
	c.t.Helper()
	c.Do(chromedp.SetValue(c.one(selector), value))
}

// Click clicks something that stays on the page.
func (c *Chromium) Click(selector string) {
	c.t.Helper()
	c.Do(c.click(selector))
}

// Follow clicks a link or a submit button, and returns the status of the page that loads.
func (c *Chromium) Follow(selector string) int {
	c.t.Helper()
	return c.load(c.click(selector))
}

// Await waits, on a page that refreshes itself, until one has loaded that shows selector.
func (c *Chromium) Await(selector string) {
	c.t.Helper()
	c.Do(chromedp.WaitVisible(chromedp.CSS(selector)))
	Eval[bool](c, `document.readyState == "complete" || new Promise(done => addEventListener("load", () => done(true)))`)
}

// PressEnter submits the form that has the focus, and returns the status of the page that loads.
func (c *Chromium) PressEnter() int {
	c.t.Helper()
	return c.load(chromedp.KeyEvent(kb.Enter))
}

// Text returns the text that an element shows.
func (c *Chromium) Text(selector string) string {
	c.t.Helper()
	return Eval[string](c, string(c.one(selector))+".innerText")
}

// Visible reports whether any element that matches is displayed.
func (c *Chromium) Visible(selector string) bool {
	c.t.Helper()
	return Eval[bool](c, c.all(selector)+".some(e => e.checkVisibility())")
}

// Path returns the path of the open page.
func (c *Chromium) Path() string {
	c.t.Helper()
	return Eval[string](c, "location.pathname")
}

// DisableScripts makes the pages loaded from now on run without JavaScript.
func (c *Chromium) DisableScripts() {
	c.t.Helper()
	c.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
		return err
	}))
}

// click waits for the page to rest first: a click goes to a place, from which an answer that is on its way may move the element.
func (c *Chromium) click(selector string) chromedp.Action[chromedp.Void] {
	c.t.Helper()
	c.Until(c.resting)
	return chromedp.Click(c.one(selector))
}

// one picks the first displayed match, and fails at once where chromedp would wait for one.
func (c *Chromium) one(selector string) chromedp.JSPath {
	c.t.Helper()
	if !c.Visible(selector) {
		c.t.Fatalf("%s shows no %s; it says: %s", c.Path(), selector, Eval[string](c, c.document+".body.innerText"))
	}
	return chromedp.JSPath(c.all(selector) + ".find(e => e.checkVisibility())")
}
