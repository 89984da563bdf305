package operations

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/guardgen/guardgen/internal/integration/operations/desk"
	"github.com/guardgen/guardgen/runtime/approval"
	"github.com/guardgen/guardgen/runtime/console"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/guardtest"
)

const bobsToken = "bobs-own-long-token"

// An office is one replica with its console, which a reverse proxy serves under a prefix.
type office struct {
	tab
	handlers desk.Desk
	queue    *approval.Queue
	tools    *desk.Tools
	address  string
	// fault, if set, serves in place of the proxy.
	fault atomic.Pointer[func(w http.ResponseWriter, r *http.Request, proxy http.Handler)]
}

func newOffice(b tab, t *testing.T, queue approval.QueueOptions, opts ...guard.Option) *office {
	o := &office{tab: tab{t, b.ctx}, queue: approval.NewQueue(queue)}
	page := must(console.New(o.queue, console.Options{Tokens: map[string]string{"bob": bobsToken}}))
	if queue.Store != nil {
		opts = append(opts, guard.WithStore(queue.Store))
	}
	o.tools = open(&o.handlers, append(opts, guard.WithApprover(o.queue), guard.WithDecisionHook(page.Decided), guard.WithOpenHook(page.Manage))...)
	upstream := httptest.NewServer(page)
	reverse := httputil.NewSingleHostReverseProxy(must(url.Parse(upstream.URL)))
	reverse.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy := http.StripPrefix("/ops/guard", reverse)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fault := o.fault.Load(); fault != nil {
			(*fault)(w, r, proxy)
		} else {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() {
		o.do(chromedp.Navigate("about:blank"))
		front.CloseClientConnections()
		front.Close()
		upstream.Close()
		check(o.tools.Close())
	})
	o.address = front.URL + "/ops/guard/"
	return o
}

func (o *office) onDesktop() *office { return o.visit(chromedp.EmulateViewport(1000, 900)) }

func (o *office) onPhone() *office {
	return o.visit(chromedp.EmulateViewport(360, 640, chromedp.EmulateMobile))
}

func (o *office) visit(screen chromedp.Action[chromedp.Void]) *office {
	o.do(screen, chromedp.Navigate(o.address+"#token="+bobsToken))
	o.until(`text("#you") == "Signed in as bob"`)
	return o
}

// A waitingCall is a call whose request is in the queue.
type waitingCall struct {
	id, card string
	done     chan string // gets what the model reads
}

// ask starts a call, and returns once its request is in the queue.
func (o *office) ask(ctx context.Context, tool string, args any) waitingCall {
	before := len(must(o.queue.Pending(ctx)))
	call := waitingCall{done: make(chan string, 1)}
	go func() {
		result, err := o.tools.Call(ctx, tool, must(json.Marshal(args)))
		call.done <- fmt.Sprint(guard.Result{Content: result}.Text(), " ", err)
	}()
	for pending, err := range o.queue.Watch(o.Context()) {
		check(err)
		if len(pending) > before {
			call.id = pending[before].ID
			break
		}
	}
	call.card = fmt.Sprintf("[data-id='%s']", call.id)
	return call
}

func (o *office) refund(order string) waitingCall {
	return o.ask(chat(o, o.tools, "ann", order), "refund", desk.RefundArgs{Order: order, Amount: 480})
}

func (o *office) reads(call waitingCall, want string) {
	o.Helper()
	if got := <-call.done; !strings.Contains(got, want) {
		o.Fatalf("the model read %q, want %q", got, want)
	}
}

func (o *office) stillWaits(call waitingCall) {
	o.Helper()
	if status := must(o.queue.Get(o.Context(), call.id)).Status; status != approval.Pending {
		o.Fatalf("a request that nobody aimed at is %s", status)
	}
}

// aim brings a button into view once it is ready, and returns its place on the screen.
func (b tab) aim(selector string) []float64 {
	b.Helper()
	b.until(fmt.Sprintf(`all(%q).some((e) => e.ariaDisabled != "true")`, selector))
	return must(chromedp.Run(b.ctx, chromedp.Evaluate[[]float64](fmt.Sprintf(`{
		const e = document.querySelector(%q);
		e.scrollIntoView({block: "center"});
		const box = e.getBoundingClientRect();
		[box.x + box.width / 2, box.y + box.height / 2]}`, selector))))
}

// press is the nth click in a row on a place, whatever has come to be there.
func (b tab) press(place []float64, nth int64) {
	for _, event := range []input.DispatchMouseEventType{"mousePressed", "mouseReleased"} {
		must(chromedp.Call(b.ctx, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: event, X: place[0], Y: place[1], Button: "left", ClickCount: nth}))
	}
}

func (b tab) click(selector string) {
	b.Helper()
	b.press(b.aim(selector), 1)
}

// inView waits until the window shows an element whose text matches.
func (b tab) inView(selector, pattern string) {
	b.Helper()
	b.until(fmt.Sprintf(`all(%q).some((e) => /%s/.test(e.textContent) && e.getBoundingClientRect().top >= 0 && e.getBoundingClientRect().bottom <= innerHeight)`, selector, pattern))
}

// told waits until the list of calls has one row for each pattern, newest first.
func (b tab) told(patterns ...string) {
	b.Helper()
	b.until(fmt.Sprintf(`all("#decisions li").length == %d && %s.every((p, i) => new RegExp(p).test(all("#decisions li")[i].textContent))`, len(patterns), must(json.Marshal(patterns))))
}

func TestAnswersLandWhereTheyWereAimed(t *testing.T) {
	b := newTab(t)
	t.Run("double click", func(t *testing.T) {
		o := newOffice(b, t, approval.QueueOptions{}).onDesktop()
		first, second := o.refund("A-1"), o.refund("A-2")
		o.aim(second.card + " .deny")
		place := o.aim(first.card + " .deny")
		o.press(place, 1)
		o.reads(first, "(approval_denied")
		o.until(`text("#count") == "1"`)
		o.press(place, 2)
		o.press(place, 1)
		o.told("denied.*A-1", "Waiting for an answer")
		o.stillWaits(second)

		// Once the first card has gone, a click on the one that takes its place does nothing at first.
		o.until(`(new MutationObserver(() => all(".deny")[0].click()).observe(all("#requests")[0], {childList: true}), true)`)
		o.until(`all(".request").length == 1 && all(".deny[aria-disabled=false]").length == 1`)
		o.stillWaits(second)
	})
	t.Run("the card above is answered", func(t *testing.T) {
		o := newOffice(b, t, approval.QueueOptions{}).onDesktop()
		first, second, third := o.refund("A-1"), o.refund("A-2"), o.refund("A-3")
		place := o.aim(second.card + " .deny")
		must(o.queue.Answer(t.Context(), first.id, guard.Answer{Approved: true, By: "cat"}))
		o.until(`text("#count") == "2"`)
		o.press(place, 1)
		o.reads(second, "(approval_denied")
		o.stillWaits(third)
	})
	t.Run("a colleague on another replica is first", func(t *testing.T) {
		db := newBackend(t, "pgx")
		other := newOffice(b, t, approval.QueueOptions{Store: db.connect(t)})
		o := newOffice(b, t, approval.QueueOptions{Store: db.connect(t)}).onPhone()
		first, second := other.refund("A-1"), other.refund("A-2")
		o.aim(second.card + " .deny")
		o.do(chromedp.SendKeys(second.card+" .note", "Wrong acc"))
		place := o.aim(second.card + " .deny")
		must(other.queue.Answer(t.Context(), second.id, guard.Answer{Approved: true, By: "cat"}))
		o.press(place, 1)
		const notice = `refund for ann .order "A-2".*Approved by cat. No answer of yours was taken.*You had typed: Wrong acc`
		o.inView(".notice", notice)
		o.photographWindow("phone-notice")
		o.until(`all(".request").length == 1`)
		o.inView(".notice", notice)
		o.click(first.card + " .approve")
		o.reads(first, "Refunded")
		o.inView(".notice", `"A-1".*Approved by bob`)
		o.told("approved.*A-1.*Approved by bob", "approved.*A-2.*Approved by cat")
	})
	t.Run("a colleague overtakes an answer on its way", func(t *testing.T) {
		o := newOffice(b, t, approval.QueueOptions{}).onPhone()
		call := o.refund("A-1")
		o.fault.Store(new(func(w http.ResponseWriter, r *http.Request, proxy http.Handler) {
			if r.Method == http.MethodPost {
				must(o.queue.Answer(t.Context(), call.id, guard.Answer{Approved: true, By: "cat", Note: "Checked."}))
			}
			proxy.ServeHTTP(w, r)
		}))
		o.click(call.card + " .deny")
		o.inView(".notice[data-kind=failure]", "Approved by cat. No answer of yours was taken.The note on record: Checked.")
	})
	t.Run("a colleague answers between a press and its release", func(t *testing.T) {
		o := newOffice(b, t, approval.QueueOptions{}).onDesktop()
		call := o.refund("A-1")
		place := o.aim(call.card + " .deny")
		o.do(chromedp.MouseEvent("mousePressed", place[0], place[1], chromedp.ButtonLeft, chromedp.ClickCount(1)))
		must(o.queue.Answer(t.Context(), call.id, guard.Answer{Approved: true, By: "cat"}))
		o.inView(".outcome", "Approved by cat")
		o.do(chromedp.MouseEvent("mouseReleased", place[0], place[1], chromedp.ButtonLeft, chromedp.ClickCount(1)))
		o.inView(".notice[data-kind=failure]", "Approved by cat. No answer of yours was taken")
	})
	t.Run("it expires", func(t *testing.T) {
		o := newOffice(b, t, approval.QueueOptions{}, guard.WithApprovalTimeout(6*time.Second)).onPhone()
		call := o.refund("A-1")
		place := o.aim(call.card + " .approve")
		o.reads(call, "Nobody answered")
		o.press(place, 1)
		o.inView(".notice", "It expired with no answer. Nothing ran")
		o.told("expired.*Nobody answered in time")
		if row := o.firstRow(); row.Time.Sub(row.Asked) < 5*time.Second {
			t.Errorf("asked at %v, and decided at %v", row.Asked, row.Time)
		}
	})
	t.Run("the server hangs", func(t *testing.T) {
		o := newOffice(b, t, approval.QueueOptions{}).onPhone()
		o.refund("A-1")
		second := o.refund("A-2")
		place := o.aim(second.card + " .approve")
		o.fault.Store(new(func(_ http.ResponseWriter, r *http.Request, proxy http.Handler) {
			if r.Method == http.MethodPost { // the answer arrives, and its reply does not
				proxy.ServeHTTP(httptest.NewRecorder(), r)
				panic(http.ErrAbortHandler)
			}
			<-r.Context().Done()
		}))
		o.inView("#trouble", "does not respond.*out of date")
		o.press(place, 1)
		o.inView(".notice", `"A-2".*Your answer may have arrived`)
		o.until(`document.body.matches(".stale")`)
		o.photographWindow("phone-hang")
		o.fault.Store(nil)
		o.inView(".notice", `"A-2".*Approved by bob.Dismiss`)
		o.until(`!text("#trouble")`)
	})
}

type shownRow struct{ Time, Asked time.Time }

func (o *office) firstRow() shownRow {
	req := must(http.NewRequestWithContext(o.Context(), http.MethodGet, o.address+"api/decisions", nil))
	req.Header.Set("Authorization", "Bearer "+bobsToken)
	resp, err := http.DefaultClient.Do(req)
	check(err)
	defer resp.Body.Close()
	var reply struct{ Decisions []shownRow }
	check(json.NewDecoder(resp.Body).Decode(&reply))
	return reply.Decisions[0]
}

func TestRequestsOfAKilledProcess(t *testing.T) {
	if childInput != "" {
		store := backend{driver: "sqlite", dsn: childInput}.connect(t)
		queue := approval.NewQueue(approval.QueueOptions{Store: store, Announce: func(e approval.Entry) { fmt.Println(e.ID) }})
		tools := open(&desk.Desk{}, guard.WithStore(store), guard.WithApprover(queue))
		parallel(2, func(int) { _, _ = tools.Refund(chat(t, tools, "ann", "1"), large) })
		return
	}
	b, db := newTab(t), newBackend(t, "sqlite")
	o := newOffice(b, t, approval.QueueOptions{Store: db.connect(t)}).onDesktop()
	doomed := child(t, db.dsn)
	ids := bufio.NewScanner(must(doomed.StdoutPipe()))
	check(doomed.Start())
	ids.Scan()
	o.until(`text("#count") == "2"`)
	place := o.aim(fmt.Sprintf("[data-id='%s'] .approve", ids.Text()))
	check(doomed.Process.Kill())
	_ = doomed.Wait()

	o.press(place, 1)
	o.inView(".notice", "The call had gone when bob answered. Nothing ran")
	o.told("expired.*nothing ran")
	o.until(`text("#count") == "0"`) // the one that nobody answered
}

func TestOneRowTellsEachCall(t *testing.T) {
	b := newTab(t)
	t.Run("refused after a yes", func(t *testing.T) {
		o := newOffice(b, t, approval.QueueOptions{}).onDesktop()
		ctx := chat(t, o.tools, "raj", "1")
		must(o.tools.ReadTicket(ctx, desk.ReadTicketArgs{ID: 7}))
		var calls []waitingCall
		for _, to := range []string{"a@x.example", "b@x.example", "c@x.example"} {
			calls = append(calls, o.ask(ctx, "send_reply", desk.SendReplyArgs{To: to, Text: "שלום, 12 ספרים!\u202e"}))
		}
		o.until(`text(".reasons code") == "to|to|to" && all(".description")[0].textContent == "Send a reply to a ticket."`)
		o.until(`all("dd [dir=rtl]").length == 3 && all("dd [dir=rtl] mark").length == 3`)
		o.until(`((text, range) => (range.setStart(text, 0), range.setEnd(text, 1), range.getBoundingClientRect().right == text.parentNode.getBoundingClientRect().right))(all("dd [dir=rtl]")[0].firstChild, new Range())`)
		for i, want := range []string{"Sent.", "Sent.", "(limit"} {
			o.click(calls[i].card + " .approve")
			o.reads(calls[i], want)
		}
		o.told("deny.*c@x.*Approved by bob. Then the guard refused it, so nothing ran: limit", "approved.*b@x", "approved.*a@x", "allow.*read_ticket")
	})
	t.Run("repeated", func(t *testing.T) {
		o := newOffice(b, t, approval.QueueOptions{Pending: true}).onDesktop()
		ctx := chat(t, o.tools, "ann", "1")
		for range 2 {
			_, err := o.tools.Refund(ctx, large)
			guardtest.Refused(t, err, guard.CodeApprovalPending, "")
		}
		o.told("ask.*Waiting for an answer")
		o.click(".approve")
		o.told("approved.*Approved by bob. It runs when the agent repeats the call")
		must(o.tools.Refund(ctx, large))
		o.told("approved.*Approved by bob. The call was let through")
	})
	t.Run("notes and filters", func(t *testing.T) {
		o := newOffice(b, t, approval.QueueOptions{}).onDesktop()
		for range 205 {
			must(o.tools.ReadTicket(chat(t, o.tools, "raj", "1"), desk.ReadTicketArgs{ID: 7}))
		}
		call := o.refund("<A-1>")
		o.aim(call.card + " .deny") // which takes most of a second
		note := `See C:\new if a < b. ` + strings.Repeat("More. ", 150) + "The end."
		must(o.queue.Answer(t.Context(), call.id, guard.Answer{By: "cat", Note: note}))
		o.reads(call, "(approval_denied")
		if row := o.firstRow(); row.Time.Sub(row.Asked) < 500*time.Millisecond {
			t.Errorf("asked at %v, and denied at %v", row.Asked, row.Time)
		}
		o.until(`text("#cut").includes("newest 200 of 206") && text("#decisions time").includes(new Date().getFullYear())`)
		o.until(fmt.Sprintf(`text(".remark .prose") == %q && text("#decisions").includes("<A-1>") && !all("#decisions mark").length`, note))
		o.do(chromedp.SendKeys("input[name=tool]", " refund "), chromedp.Reload())
		o.told("Denied by cat")
	})
}

func TestGrantsCorrectionsAndTheSwitchOnThePage(t *testing.T) {
	o := newOffice(newTab(t), t, approval.QueueOptions{})
	o.do(chromedp.EmulateViewport(1000, 900), chromedp.Navigate(o.address))
	o.inView("#signin", "the program prints")
	o.photographWindow("signin")
	o.do(chromedp.SendKeys("#token", "guardgen: the console is at "+o.address+"#token="+bobsToken+" \r"))
	o.until(`text("#you") == "Signed in as bob"`)

	ctx := chat(t, o.tools, "ann", "1")
	first := o.ask(ctx, "refund", desk.RefundArgs{Order: "A-1042", Amount: 480})
	o.click(first.card + " .remember input")
	o.click(first.card + " .approve")
	o.reads(first, "Refunded 480")
	must(o.tools.Refund(ctx, desk.RefundArgs{Order: "A-1042", Amount: 120}))
	o.told("allow.*Covered by a standing grant of bob", "approved.*remembered for the run")

	second := o.ask(chat(t, o.tools, "mei", "1"), "refund", desk.RefundArgs{Order: "A-0977", Amount: 1250.5, Pin: new("s3cret")})
	o.click(second.card + " .correct summary")
	o.until(`all(".request:last-child .fields textarea").map((e) => e.name) == "order,amount"`)
	o.do(chromedp.SendKeys(second.card+" [name=amount]", "x"))
	o.click(second.card + " .approve")
	o.inView(".notice", "The correction of amount is not JSON")
	o.until(`(all(".request:last-child [name=amount]")[0].value = "125.05", true)`)

	o.do(chromedp.SendKeys("#disable [name=name]", "grant_credits\r"))
	o.inView(".notice", `the nearest is "grant_credit".*Nothing was changed`)
	o.until(`(all("#disable [name=name]")[0].value = "grant_credit", true)`)
	o.do(chromedp.SendKeys("#disable [name=reason]", "Incident 412\r"))
	o.until(`text("#off") == "Disabled: tool grant_credit" && /disabled by bob.*Incident 412/.test(text("#switches"))`)
	guardtest.Refused(t, grant(t, o.tools, 1), guard.CodeDisabled, "")
	o.until(`all(".request").length == 1 && all("#decisions li").length == 4 && !all("[aria-disabled=true]").length`)
	o.wantNames("Approve corrected refund for mei", "Deny refund for mei", "Enable tool grant_credit", "Note", "amount (JSON)", "Sign out",
		`Revoke the yes to every call of refund with order "A-1042"`, "Dismiss this notice")
	o.until(`(all(".notice button").forEach((e) => e.click()), document.activeElement.blur(), scrollTo(0, 0), true)`)
	o.photograph("controls")
	o.do(chromedp.EmulateViewport(360, 640, chromedp.EmulateMobile))
	o.until(`document.documentElement.scrollWidth <= 360`)
	o.photograph("phone-controls")
	o.do(chromedp.EmulateViewport(1000, 900))

	o.click(second.card + " .approve")
	o.reads(second, `you sent: {"amount":125.05}.`+"\nRefunded 125.05.")
	o.until(`/Sent as.*1250.5.*125.05.*with the correction/.test(all("#decisions li")[0].textContent)`)
	o.until(`!all(".request").length`)
	o.click("#switches button")
	o.until(`!text("#off")`)
	check(grant(t, o.tools, 1))
	o.click("#grants button")
	o.until(`all("#standing")[0].hidden`)
	o.stillWaits(o.ask(ctx, "refund", desk.RefundArgs{Order: "A-1042", Amount: 120}))

	o.click("#signout")
	o.until(`!all("#signin")[0].hidden && !sessionStorage.getItem("token") && !all(".request").length`)
}

// wantNames requires that each control in the accessibility tree has a name, and that
// these are among them.
func (b tab) wantNames(names ...string) {
	b.Helper()
	found := map[string]bool{}
	for _, node := range must(chromedp.Call(b.ctx, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{})).Nodes {
		if node.Ignored || node.Role == nil || !strings.Contains(`"button" "textbox" "searchbox" "checkbox" "combobox" "article" "region"`, string(node.Role.Value)) {
			continue
		}
		var name string
		check(json.Unmarshal(node.Name.Value, &name))
		if name == "" {
			b.Errorf("a %s has no name", node.Role.Value)
		}
		found[name] = true
	}
	for _, name := range names {
		if !found[name] {
			b.Errorf("no control is named %q among %v", name, found)
		}
	}
}

func (b tab) photographWindow(name string) {
	if *screenshots != "" {
		check(os.WriteFile(filepath.Join(*screenshots, name+".png"), must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot())), 0o644))
	}
}
