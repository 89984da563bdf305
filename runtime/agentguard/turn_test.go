package agentguard

import (
	"context"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/fixture/mail"
	"github.com/guardgen/guardgen/runtime/toolspec"
)

// A tally is a workbench that counts its calls.
type tally struct{ calls int }

func (*tally) List(context.Context) ([]guard.ToolInfo, error) { return nil, nil }

func (b *tally) Call(context.Context, string, []byte) (guard.Result, error) {
	b.calls++
	return guard.TextResult("done"), nil
}

func TestACallThatWasCutOffIsRefusedOnTheRecord(t *testing.T) {
	for _, c := range []struct {
		call  ToolCall
		reads string
	}{
		{ToolCall{Name: "purge", Args: `{"before":"2020"}`, CutOff: true}, "cut off"},
		{ToolCall{Name: "purge", Args: `{}`, Unconfirmed: true}, "send null"},
		{ToolCall{Name: "send", Args: ``, Unconfirmed: true}, "send null"},
		{ToolCall{Name: "remove", Args: `{}`, Unconfirmed: true}, `"id"`},
		{ToolCall{Name: "purge", Args: `{"before":null}`, Unconfirmed: true}, "done"},
		{ToolCall{Name: "purge", Args: `{}`}, "done"},
		{ToolCall{Name: "send", Args: `{}`, Unconfirmed: true}, "done"},
		{ToolCall{Name: "inbox", Args: ``, Unconfirmed: true}, "done"},
	} {
		var decisions []guard.Decision
		bench := new(tally)
		tools, err := mail.New(struct{ mail.Handlers }{}, guard.WithWorkbench(bench),
			guard.WithDecisionHook(func(_ context.Context, d guard.Decision) { decisions = append(decisions, d) }))
		if err != nil {
			t.Fatal(err)
		}
		ctx, run := tools.Begin(t.Context(), guard.RunInfo{Principal: "ann"})
		result := NewTurn(tools, toolspec.Anthropic, false).Run(ctx, c.call)
		run.End()

		runs := c.reads == "done"
		if !strings.Contains(result.Text(), c.reads) || (bench.calls == 1) != runs || (run.State().Denials == 0) != runs {
			t.Errorf("%+v ran %d times, and the model read %q", c.call, bench.calls, result.Text())
		}
		if len(decisions) != 1 || decisions[0].Tool != c.call.Name || decisions[0].Effect == "" || (decisions[0].Code == guard.CodeInvalidArgs) == runs {
			t.Errorf("%+v: the decisions are %+v", c.call, decisions)
		}
	}
}
