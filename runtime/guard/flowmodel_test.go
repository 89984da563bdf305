package guard_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/fixture/post"
)

// A flowRun is the reference model of data flow and observe mode: the manifest of
// package post in the plainest terms.
type flowRun struct {
	tainted, confidential bool
	good                  map[string]bool // addresses that were typed, vouched for or approved
	calls                 map[string]int
}

// call returns the verdict, and the rules that observe mode only noted.
func (r *flowRun) call(tool, address string, fails, yes bool) (verdict string, noted []string) {
	if tool == "send" || tool == "draft" {
		verdict, noted = r.gate(tool, address, yes)
		if verdict != "" {
			return verdict, noted
		}
	}
	r.calls[tool]++
	r.tainted = r.tainted || tool == "inbox" || fails
	r.confidential = r.confidential || tool == "payroll"
	if fails {
		return "error", noted
	}
	if tool == "contacts" {
		r.good[address] = true
	}
	return "ok", noted
}

func (r *flowRun) gate(tool, address string, yes bool) (refusal string, noted []string) {
	if address == "bo@x.example" {
		noted = append(noted, "trial")
	}
	if address == "ed@x.example" {
		return "rule never", noted
	}
	var asks []string
	if r.tainted && !r.good[address] {
		asks = append(asks, "origin")
	}
	if r.confidential {
		asks = append(asks, "egress")
	}
	full := r.calls[tool] >= 3
	switch {
	case tool == "draft" && full:
		return "", slices.Concat(noted, asks, []string{"calls"})
	case tool == "draft":
		return "", append(noted, asks...)
	case full:
		return "limit calls", noted
	case len(asks) > 0 && !yes:
		return "approval_denied " + asks[0], noted
	}
	if slices.Contains(asks, "origin") {
		r.good[address] = true
	}
	return "", noted
}

func TestDataFlowAndObserveModeAgreeWithReferenceModel(t *testing.T) {
	var yes bool
	var noted []string
	tools := must(post.New(nil, new(world).options([]guard.Option{
		byHeader, guard.WithStore(guard.NewMemoryStore()),
		guard.WithApprover(guard.ApproverFunc(func(context.Context, guard.Request) (guard.Answer, error) {
			return guard.Answer{Approved: yes}, nil
		})),
		guard.WithDecisionHook(func(_ context.Context, d guard.Decision) {
			if d.Observed && !slices.Contains(noted, d.Rule) {
				noted = append(noted, d.Rule)
			}
		}),
	})...))(t)

	seen := map[string]bool{}
	for seed := range uint64(400) {
		rng := rand.New(rand.NewPCG(seed, 1))
		model := &flowRun{good: map[string]bool{"al@x.example": true}, calls: map[string]int{}}
		run, _ := tools.Begin(t.Context(), guard.RunInfo{Prompt: "Write to al@x.example."})
		if seed%2 == 1 { // a stored run starts tainted, and has no prompt
			run, model.tainted = chat(t.Context(), tools, "ann", fmt.Sprint(seed)), true
			clear(model.good)
		}
		for step := range 20 {
			tool := pick(rng, "inbox", "contacts", "contacts", "payroll", "send", "send", "send", "send", "draft", "draft", "draft")
			address, fails := pick(rng, "al", "bo", "cy", "di", "ed")+"@x.example", rng.IntN(12) == 0
			ctx := returning(run, address)
			if fails {
				ctx = failing(run, address)
			}
			yes, noted = rng.IntN(2) == 0, nil
			want, wantNoted := model.call(tool, address, fails, yes)
			seen[want] = true
			_, err := tools.Call(ctx, tool, fmt.Appendf(nil, `{"to":%q}`, address))
			if verdict(err) != want || !slices.Equal(noted, wantNoted) {
				t.Fatalf("seed %d, step %d, %s to %s: got %s noting %q, want %s noting %q", seed, step, tool, address, verdict(err), noted, want, wantNoted)
			}
		}
	}
	if len(seen) != 6 {
		t.Errorf("the sequences reached %d of the 6 verdicts: %v", len(seen), seen)
	}
}
