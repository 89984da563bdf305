package agents

import (
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/guardgen/guardgen/internal/conformance"
)

func TestUsage(t *testing.T) {
	tools, ctx, _, _ := begin(t)
	const payment = `{"to":"bob","amount":30}`

	m := conformance.Script("lookup", `{"topic":"go"}`, "pay", payment)
	if err := einoRun(ctx, must(NewEinoAgent(ctx, tools, einoModel{m})), false); err != nil {
		t.Error(err)
	}
	wantRead(t, m, "Notes on go.", "paid 30")

	m = conformance.Script("calculator", `{"__arg1":"6 * 7"}`, "pay", payment)
	if answer, _, err := AskLangChain(ctx, tools, langChainModel{script: m}, "Go."); answer != conformance.Answer {
		t.Errorf("got %q and %v", answer, err)
	}
	wantRead(t, m, "42", "paid 30")

	m = conformance.Script("pay", payment, "pay", payment)
	client, stop := anthropicClient(m)
	defer stop()
	params := anthropic.BetaToolRunnerParams{DisableThread: true}
	params.MaxTokens = 100
	must(RunAnthropic(ctx, client, tools, params))
	wantRead(t, m, "paid 30", "(budget") // the three frameworks share one run
}

func TestCheckAcceptsTheAdapters(t *testing.T) { conformance.Check(t) }
