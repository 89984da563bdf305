package agentguard

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/fixture/shop"
)

// The conformance suite tests this package through the frameworks. These are the
// cases that need the race detector or a fake clock.

func begin(t *testing.T) (context.Context, Guard, *guard.Run) {
	t.Helper()
	tools, err := shop.New(struct{ shop.Handlers }{})
	if err != nil {
		t.Fatal(err)
	}
	ctx, run := tools.Begin(t.Context(), guard.RunInfo{Principal: "ann"})
	t.Cleanup(run.End)
	return ctx, New(tools), run
}

func TestACallIsDecidedAgainIfItChangesBehindMiddleware(t *testing.T) {
	const admitted = `{"item":"a"}`
	for _, c := range []struct {
		name, args string
		repeats    int
		calls      int64
	}{
		{"lock", admitted, 1, 1},
		{"lock", admitted, 2, 2},
		{"lock", `{"item":"b"}`, 1, 2},
		{"look", admitted, 1, 2},
	} {
		ctx, g, run := begin(t)
		_, err := Text.Intercept(ctx, g, "lock", admitted, func(ctx context.Context, _ string) (text string, err error) {
			for range c.repeats {
				text, err = Text.Run(ctx, g, c.name, c.args, func(context.Context, string) (string, error) { return "done", nil })
			}
			return text, err
		})
		if err != nil || run.State().Calls != c.calls {
			t.Errorf("%+v: got %v after %d calls", c, err, run.State().Calls)
		}
	}
}

// A pipe is a Source and a Sink.
type pipe chan string

func (p pipe) Close() { close(p) }

func (p pipe) Send(chunk string, err error) bool {
	if err != nil {
		chunk = "error: " + err.Error()
	}
	p <- chunk
	return false
}

type source struct{ pipe }

func (source) Close() {}

func (s source) Recv() (string, error) {
	switch chunk, open := <-s.pipe; {
	case !open:
		return "", io.EOF
	case chunk == "fail":
		return "", errors.New("it broke")
	default:
		return chunk, nil
	}
}

func TestStream(t *testing.T) {
	for _, c := range []struct {
		name, args string
		send       []string
		stalls     bool
		early      int // how many chunks arrive before the tool's stream ends
		want       []string
	}{
		{"ping", `{}`, []string{"a", "b"}, false, 2, []string{"a", "b"}},
		{"ping", `{}`, []string{"a", "fail"}, false, 2, []string{"a", "error: it broke"}},
		{"look", `{"item":"x"}`, []string{"fou", "nd"}, false, 0, []string{"fou", "nd"}},
		{"look", `{"item":"x"}`, []string{"miss", "ing"}, false, 0, []string{"withheld"}},
		{"slow", `{}`, []string{"a"}, true, 1, []string{"a", "did not finish"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, g, _ := begin(t)
			in, out := make(pipe, 4), make(pipe, 4)
			open := func(context.Context, string) (Source[string], error) { return source{in}, nil }
			if err := (Stream[string]{Guard: g, Form: Text, Name: c.name, Args: c.args, Open: open}).Start(ctx, out); err != nil {
				t.Fatal(err)
			}
			for _, chunk := range c.send {
				in <- chunk
			}
			synctest.Wait()
			if len(out) != c.early {
				t.Errorf("%+v: %d chunks came early", c, len(out))
			}
			if !c.stalls {
				close(in)
			}
			var got []string
			for chunk := range out {
				got = append(got, chunk)
			}
			if c.stalls {
				in <- "too late" // must not reach the closed sink
			}
			if !slices.EqualFunc(got, c.want, strings.Contains) {
				t.Errorf("%+v: got %q", c, got)
			}
		})
	}
}
