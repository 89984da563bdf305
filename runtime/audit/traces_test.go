package audit_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/runtime/audit"
	"github.com/guardgen/guardgen/runtime/guard"
)

func TestRepeatedCallWithNoRunIsExportedOnce(t *testing.T) {
	var traces audit.Traces
	add := func(call, principal, args string, verdict guard.Verdict, code guard.Code) {
		check(traces.Add(audit.Record{Kind: audit.KindDecision, Call: call, Principal: principal, Tool: "pay", Args: []byte(args), Verdict: verdict, Code: code}))
	}
	add("a", "ann", `{"n":1}`, guard.VerdictDeny, guard.CodeApprovalPending)
	add("b", "raj", `{"n":1}`, guard.VerdictDeny, guard.CodeApprovalPending)
	add("c", "ann", `{"n":2}`, guard.VerdictDeny, guard.CodeApprovalPending)
	add("d", "ann", `{"n":1}`, guard.VerdictDeny, guard.CodeApprovalPending)
	add("e", "ann", `{"n":1}`, guard.VerdictAllow, "")
	add("f", "ann", `{"n":1}`, guard.VerdictAllow, "")

	var exported strings.Builder
	check(traces.Encode(&exported))
	if ids := regexp.MustCompile(`(?m)^\{"id":"(.)".*\n`).ReplaceAllString(exported.String(), "$1"); ids != "bcef" {
		t.Errorf("got the traces %q, want bcef", ids)
	}
}
