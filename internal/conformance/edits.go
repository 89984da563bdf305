package conformance

import (
	"context"
	"errors"
	"strings"

	"github.com/guardgen/guardgen/runtime/guard"
)

// This file holds the scenarios in which the guard edits arguments or results.

var invoices = []Tool{Echo("invoices")}

func (s *trial[T]) set() {
	m := Script("invoices", `{"topic":"go","tenant":"globex"}`, "invoices", onTopic)
	s.complete(Agent[T]{Model: m, Existing: invoices})
	s.wantRead(m, "leave it out", "acme")
	if got := s.world.done(); len(got) != 1 || !strings.Contains(got[0], `"tenant":"acme"`) {
		s.Errorf("the bodies did %q", got)
	}
}

func (s *trial[T]) redact() {
	const address = "bob@example.com"
	long := strings.Repeat("x", 300)
	m := Script("pay", `{"to":"`+address+`","amount":3}`, "invoices", `{"topic":"`+address+`"}`, "invoices", `{"topic":"`+long+`"}`)
	s.complete(Agent[T]{Model: m, Existing: invoices})
	s.wantRead(m, "paid 3 to [redacted]", "[redacted]", "[cut to 200 bytes]")
	_, _, read := m.Seen()

	// Some frameworks end their loop on a tool's error, so that the model never reads it.
	failing := Tool{"invoices", func(context.Context, string) (string, error) { return "", errors.New("ask " + address) }}
	m = Script("invoices", onTopic)
	_, err := s.attempt(Agent[T]{Model: m, Existing: []Tool{failing}})
	if requests, _, _ := m.Seen(); requests > 1 {
		s.wantRead(m, "ask [redacted]")
	}
	if err != nil {
		read = append(read, err.Error())
	}
	if all := strings.Join(read, "\n"); strings.Contains(all, address) || strings.Contains(all, long) {
		s.Errorf("what was masked or cut got out: %q", read)
	}
}

// corrected holds that the model is told of an approver's correction, beside the result.
func (s *trial[T]) corrected() {
	corrections := map[string]guard.Correction{"pay": `{"to":"bob"}`, "invoices": onTopic}
	s.tools = s.registry(guard.WithApprover(guard.ApproverFunc(func(_ context.Context, req guard.Request) (guard.Answer, error) {
		return guard.Answer{Approved: true, Correction: corrections[req.Tool]}, nil
	})))
	m := Script("pay", `{"to":"stranger","amount":30}`, "invoices", `{"topic":"everything"}`)
	s.complete(Agent[T]{Model: m, Existing: invoices})
	s.wantRead(m, "A human corrected", "A human corrected")
	s.wantRead(m, paid30, "invoices {")
	if got := s.world.done(); len(got) != 2 || got[0] != paid30 || !strings.Contains(got[1], `"topic":"go"`) {
		s.Errorf("the bodies did %q", got)
	}
}
