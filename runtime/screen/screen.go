// Package screen holds optional screens, for [guard.WithScreen]. They are
// heuristics: each can make the guard stricter, and none replaces policy.
package screen

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/guardgen/guardgen/runtime/guard"
)

// A textScreen looks at each key and string of the arguments by itself.
type textScreen struct {
	rule    string
	verdict guard.Verdict
	applies func(guard.Screened) bool
	// find returns the reason to object to a text, or "".
	find func(text string) string
}

func (s textScreen) Screen(_ context.Context, call guard.Screened) (guard.Finding, error) {
	if !s.applies(call) {
		return guard.Finding{}, nil
	}
	if call.Args == nil {
		return guard.Finding{}, errors.New("screen: the arguments are not JSON")
	}
	dec := json.NewDecoder(bytes.NewReader(call.Args))
	dec.UseNumber()
	for {
		token, err := dec.Token()
		if errors.Is(err, io.EOF) {
			return guard.Finding{}, nil
		} else if err != nil {
			return guard.Finding{}, err
		}
		if text, ok := token.(string); ok {
			if reason := s.find(text); reason != "" {
				return finding(s.verdict, s.rule, reason), nil
			}
		}
	}
}

// finding takes any verdict but an ask for a deny, so that no screen is idle.
func finding(verdict guard.Verdict, rule, reason string) guard.Finding {
	if verdict != guard.VerdictAsk {
		verdict = guard.VerdictDeny
	}
	return guard.Finding{Verdict: verdict, Rule: rule, Reason: reason}
}

// acts reports whether a call changes something or sends data out.
func acts(call guard.Screened) bool { return call.Sends || call.Effect != guard.Read }
