package mcpguard

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/guardgen/guardgen/runtime/approval"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/fixture/shop"
	"github.com/guardgen/guardgen/runtime/internal/fixture/till"
)

// result stands for a library's CallToolResult.
type result struct{ Meta map[string]string }

// A desk is a server whose tool pay asks about a price of 100.
type desk struct {
	*Server
	t       *testing.T
	queue   *approval.Queue
	ran     atomic.Int64
	notices atomic.Int64 // of progress
}

func newDesk(t *testing.T, opts ...guard.Option) *desk {
	d := &desk{t: t, queue: approval.NewQueue(approval.QueueOptions{})}
	tools, err := till.New(till.Paid(nil), append(opts, guard.WithApprover(d.queue))...)
	if err != nil {
		t.Fatal(err)
	}
	d.Server = &Server{Registry: guard.RegistryOf(tools)}
	return d
}

// pay starts a call, and returns once it has ended or waits.
func (d *desk) pay(ctx context.Context, args string) <-chan Reply[result] {
	replied := make(chan Reply[result], 1)
	client := Client{Waiting: Waiting{Progress: func(context.Context, float64, string) error {
		d.notices.Add(1)
		return nil
	}}}
	go func() {
		reply, err := Call(ctx, d.Server, Request{Name: "pay", Args: []byte(args), Client: client}, func(ctx context.Context, _ Request) (Reply[result], error) {
			d.ran.Add(1)
			time.Sleep(time.Second)
			return Reply[result]{Native: &result{map[string]string{"paid": "yes"}}, Text: "paid"}, ctx.Err()
		})
		if err != nil {
			reply = failure[result](err)
		}
		replied <- reply
	}()
	synctest.Wait()
	return replied
}

// approve says yes to all that is open, which must be so many requests.
func (d *desk) approve(want int) {
	d.t.Helper()
	pending, err := d.queue.Pending(d.t.Context())
	if err != nil || len(pending) != want {
		d.t.Fatalf("%d requests are open, want %d (%v)", len(pending), want, err)
	}
	for _, entry := range pending {
		if _, err := d.queue.Answer(d.t.Context(), entry.ID, guard.Answer{Approved: true, By: "bob"}); err != nil {
			d.t.Fatal(err)
		}
	}
	synctest.Wait()
}

const costly = `{"item":"a","price":100}`

func TestRetriesJoinTheOpenRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDesk(t)
		ctx := d.Enter(t.Context(), nil, false)
		replies := []<-chan Reply[result]{d.pay(ctx, costly), d.pay(ctx, `{"price": 100, "item": "a"}`)}
		other := d.pay(ctx, `{"item":"b","price":100}`)
		time.Sleep(touchEvery)
		if n := d.notices.Load(); n != 3 {
			t.Errorf("%d callers are kept alive", n)
		}
		d.approve(2)
		replies = append(replies, d.pay(ctx, costly)) // the body is running
		for _, replied := range replies {
			reply := <-replied
			if reply.Text != "paid" || reply.Native.Meta["paid"] != "yes" {
				t.Fatalf("got %+v", reply)
			}
			clear(reply.Native.Meta) // each caller has its own
		}
		<-other
		if d.ran.Load() != 2 || d.notices.Load() != 3 {
			t.Errorf("two yeses ran %d calls, and progress was sent %d times", d.ran.Load(), d.notices.Load())
		}
		again := d.pay(ctx, costly)
		d.approve(1) // a later call is a new one
		<-again
	})
}

func TestARequestStaysOpenUntilItsLastCallerGoes(t *testing.T) {
	for _, allGo := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			d := newDesk(t)
			firstCtx, dropFirst := context.WithCancel(d.Enter(t.Context(), nil, false))
			secondCtx, dropSecond := context.WithCancel(d.Enter(t.Context(), nil, false))
			defer dropSecond()
			first, second := d.pay(firstCtx, costly), d.pay(secondCtx, costly)
			dropFirst()
			<-first
			want := 1
			if allGo {
				dropSecond()
				synctest.Wait()
				want = 0
			}
			d.approve(want)
			if reply := <-second; reply.IsError != allGo || d.ran.Load() != int64(want) {
				t.Errorf("%d calls ran, and the reply is %+v", d.ran.Load(), reply)
			}
		})
	}
}

func TestOnlyTheSameCallerJoins(t *testing.T) {
	resolver := guard.WithRunResolver(func(_ context.Context, h http.Header) (guard.RunInfo, string, error) {
		return guard.RunInfo{Principal: h.Get("User"), Roles: h["Role"]}, h.Get("Chat"), nil
	})
	synctest.Test(t, func(t *testing.T) {
		d := newDesk(t, resolver)
		var replies []<-chan Reply[result]
		for _, header := range []http.Header{
			{"User": {"ann"}, "Chat": {"1"}},
			{"User": {"ann"}, "Chat": {"1"}, "Mcp-Session-Id": {"new"}}, // joins
			{"User": {"ann"}, "Chat": {"2"}},
			{"User": {"ann"}, "Chat": {"1"}, "Role": {"guest"}},
			{"User": {"bob"}, "Chat": {"1"}},
			{"Mcp-Session-Id": {"s"}},
			{"Mcp-Session-Id": {"s"}}, // joins
			{"Mcp-Session-Id": {"s"}, "Authorization": {"other"}},
			{},
			{},
		} {
			replies = append(replies, d.pay(d.Enter(t.Context(), header, true), costly))
		}
		d.approve(8)
		for _, replied := range replies {
			<-replied
		}
		if d.ran.Load() != 8 {
			t.Errorf("8 yeses ran %d calls", d.ran.Load())
		}
	})
}

func TestAContinuedCallIsCountedOnceAndItsTokenServesOnce(t *testing.T) {
	d := newDesk(t)
	ctx, run := d.Begin(t.Context(), guard.RunInfo{})
	call := func(state string) Reply[result] {
		reply, err := Call(ctx, d.Server, Request{Name: "look", Args: []byte(`{"item":"a"}`), State: state}, func(_ context.Context, req Request) (Reply[result], error) {
			return Reply[result]{Unfinished: req.State == "", State: "own", Text: req.State}, nil
		})
		if err != nil {
			t.Fatal(err)
		}
		return reply
	}
	token := call("").State
	if reply := call(token); token == "own" || reply.Text != "own" || run.State().Calls != 1 {
		t.Errorf("the token %q gave %+v after %d calls", token, reply, run.State().Calls)
	}
	if reply := call(token); !reply.Unfinished || run.State().Calls != 2 {
		t.Errorf("a spent token gave %+v after %d calls", reply, run.State().Calls)
	}
}

func TestAServerSaysAtStartThatItNeedsAResolver(t *testing.T) {
	resolver := guard.WithRunResolver(func(context.Context, http.Header) (guard.RunInfo, string, error) { return guard.RunInfo{}, "", nil })
	for _, c := range []struct {
		option guard.Option
		warns  bool
	}{{nil, true}, {resolver, false}, {guard.WithRunInfo(guard.RunInfo{Principal: "ann"}), false}} {
		var log strings.Builder
		tools, err := shop.New(struct{ shop.Handlers }{}, c.option, guard.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		if err == nil {
			_, err = Attach(tools, new(result))
		}
		if err != nil || strings.Contains(log.String(), "WithRunResolver") != c.warns {
			t.Errorf("got %v, and the log %q", err, &log)
		}
	}
}
