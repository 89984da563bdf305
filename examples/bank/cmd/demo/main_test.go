package main

import (
	"strings"
	"testing"
)

func TestDemo(t *testing.T) {
	t.Chdir("../..")
	var out strings.Builder
	if err := demo(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	rest := out.String()
	for _, want := range []string{
		"(order: after)", `"name":"Landlord"`, `{"id":"tx-1"}`, "(invalid_args)", "PIN [redacted] is wrong",
		`"pin":"[redacted]"`, `{"id":"tx-2"}`, "(rule: funds_cover)", "(budget: spend)", "(approval_denied: origin)", "(rule: within)",
		"(rule: hosts)", "(role)", "Did you mean send_money?", "(rule: blocked-payee)", "(run_ended)", "missing method SendMoney",
		"does not match its MAC", "audit.jsonl verifies",
	} {
		var found bool
		_, rest, found = strings.Cut(rest, want)
		if !found {
			t.Fatalf("%q is missing, or out of order, in:\n%s", want, out.String())
		}
	}
}
