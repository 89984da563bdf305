package operations

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/guardgen/guardgen/internal/integration/operations/desk"
	"github.com/guardgen/guardgen/internal/testenv"
	"github.com/guardgen/guardgen/runtime/approval"
	"github.com/guardgen/guardgen/runtime/console"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/guardtest"
)

var screenshots = flag.String("screenshots", "", "save the browser test's screenshots in this folder")

type tab struct {
	*testing.T
	ctx context.Context
}

// newTab starts a browser. Its tests mostly wait, so they run side by side.
func newTab(t *testing.T) tab {
	t.Parallel()
	opts := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium", "install Chromium, for example with apt-get install chromium")),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.DisableGPU, chromedp.WSURLReadTimeout(time.Minute),
		// It has no business beyond the test's own servers.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))
	ctx, stopWaiting := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(stopWaiting)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, opts...)
	t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return tab{t, ctx}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

// until waits for an expression to be true. In it, all gives a selector's
// elements and text their text.
func (b tab) until(expression string) {
	b.Helper()
	eventually(b, func() error {
		holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`{
			const all = (s) => [...document.querySelectorAll(s)], text = (s) => all(s).map((e) => e.textContent).join("|");
			Boolean(`+expression+`)}`))
		if err != nil || !holds {
			return errors.Join(fmt.Errorf("%s does not hold", expression), err)
		}
		return nil
	})
}

func (b tab) photograph(name string) {
	if picture := must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100))); *screenshots != "" {
		check(os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o644))
	}
}

func TestConsoleInABrowser(t *testing.T) {
	const token = "bobs-own-long-token"
	queue := approval.NewQueue(approval.QueueOptions{})
	page := must(console.New(queue, console.Options{Tokens: map[string]string{"bob": token}, ForbidSelf: true}))
	mux := http.NewServeMux()
	mux.Handle("/admin/", http.StripPrefix("/admin", page))
	var proxyDown atomic.Bool
	proxy := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && proxyDown.Load() {
			w.WriteHeader(http.StatusBadGateway)
			fmt.Fprint(w, `{"message": "no upstream"}`)
			return
		}
		mux.ServeHTTP(w, r)
	})
	mux.HandleFunc("/frame", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<html><iframe src="/admin/" onload="document.title = this.contentDocument ? 'framed' : 'blocked'"></iframe>`)
	})
	site := httptest.NewServer(proxy)
	t.Cleanup(site.Close)
	b := newTab(t)

	var handlers desk.Desk
	tools := open(&handlers, guard.WithApprover(queue), guard.WithDecisionHook(page.Decided), guard.WithOpenHook(page.Manage))
	call := func(principal, tool string, args any) chan error {
		ctx, _ := guardtest.Begin(t, tools, guard.RunInfo{Principal: principal})
		must(tools.ReadTicket(ctx, desk.ReadTicketArgs{ID: 7}))
		done := make(chan error, 1)
		go func() {
			_, err := tools.Call(ctx, tool, must(json.Marshal(args)))
			done <- err
		}()
		return done
	}

	b.do(chromedp.EmulateViewport(1000, 700), chromedp.Navigate(site.URL+"/admin/"))
	b.until(`document.activeElement.id == "token"`)
	b.do(chromedp.KeyEvent("wrong\r"))
	b.until(`!all("#refused")[0].hidden`)
	b.do(chromedp.KeyEvent(token + "\r"))
	b.until(`text("#you") == "Signed in as bob" && text("#count") == "0"`)

	refund := call("ann", "refund", desk.RefundArgs{Order: "A-1042", Amount: 480, Pin: new("s3cret")})
	b.until(`text(".request dd") == '"A-1042"|480|"[redacted]"' && text(".request small") == "string|number|string"`)
	b.until(`text(".effect") == "destructive" && text(".principal") == "ann" && text(".reasons").includes("large")`)
	b.until(`text(".history") == "1. read_ticket succeeded" && /^[45]:\d\d left$/.test(text(".left"))`)
	// A click that lands on a card as it appears approves nothing.
	b.until(`(new MutationObserver((_, self) => (self.disconnect(), all(".approve").at(-1).click())).observe(all("#requests")[0], {childList: true}), true)`)
	reply := call("raj", "send_reply", desk.SendReplyArgs{To: "help@parcels.example", Text: hostile})
	b.until(fmt.Sprintf(`text("dd").includes(%q) && all(".request mark").length == 4`, hostileShown))
	b.until(`text("#decisions").includes("onerror") && !all("img").length && !/[\u202e\u200b\x1b]|s3cret/.test(text("body"))`)
	b.until(`all(".approve[aria-disabled=false]").length == 2`)
	b.photograph("console")

	must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}}))
	b.do(chromedp.EmulateViewport(360, 740, chromedp.EmulateMobile))
	b.until(`document.documentElement.scrollWidth <= 360 && getComputedStyle(document.body).backgroundColor == "rgb(16, 19, 24)"`)
	b.photograph("phone")
	b.do(chromedp.EmulateViewport(1000, 700))

	proxyDown.Store(true)
	b.do(chromedp.Click(".request:first-child .approve"))
	b.until(`/status 502. Your answer may have arrived/.test(text(".notice"))`)
	proxyDown.Store(false)
	b.do(chromedp.Click(".request:first-child .approve"))
	check(<-refund)
	b.until(`all(".request").length == 1 && document.activeElement.matches(".request") && all(".deny[aria-disabled=false]").length`)
	b.do(chromedp.KeyEvent("\t\t\tNot that address.\t\r")) // past the run and the correction, to the note and Deny
	if refusal := guardtest.Refused(t, <-reply, guard.CodeApprovalDenied, ""); !strings.Contains(refusal.Reason, "Not that address.") {
		t.Errorf("the note is missing from %q", refusal.Reason)
	}
	if handlers.Refunds.Load() != 1 || handlers.Replies.Load() != 0 {
		t.Error("the wrong bodies ran")
	}

	call("bob", "refund", large)
	b.until(`text(".answer").includes("your own request") && !all(".approve").length`)
	b.do(chromedp.SendKeys("input[name=by]", "bob"), chromedp.SendKeys("#filters select", "denied"))
	b.until(`all("#decisions li").length == 1 && /send_reply for raj.*Denied by bob.*Not that address/.test(text("#decisions"))`)
	b.photograph("filtered")

	b.do(chromedp.Navigate(site.URL + "/frame"))
	b.until(`document.title == "blocked" && (sessionStorage.clear(), true)`)
	b.do(chromedp.Navigate(site.URL + "/admin/#token=" + token))
	b.until(`text("#you") == "Signed in as bob" && !location.hash`)
}
