package approval

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/elicit"
)

// Elicitation returns an approver that asks the user of the MCP client that made
// the call. A yes shows only that the client agreed, so it suits a client that
// is trusted to ask its user.
//
// Where the protocol has the client repeat the call with its answer, the request
// state is signed, names one request, and serves once. The key and the spent
// states are in the registry's store, so any replica can take the answer.
func Elicitation() guard.Approver { return guard.ApproverFunc(askClient) }

const (
	signingKey  = "approval/v1/key"
	spentPrefix = "approval/v1/spent/"
	// spentGrace covers replicas whose clocks disagree.
	spentGrace = time.Hour
)

var errCannotAsk = errors.New("approval: the call did not come from an MCP client that supports elicitation")

func askClient(ctx context.Context, req guard.Request) (guard.Answer, error) {
	client := elicit.From(ctx)
	if client == nil {
		return guard.Answer{}, errCannotAsk
	}
	if state, response := client.Take(); state != "" {
		id, err := redeem(ctx, client.Store, req, state)
		if err != nil {
			return guard.Answer{}, err
		}
		return answerOf(id, response)
	}

	id, question := rand.Text(), questionFor(req)
	if client.Ask != nil {
		response, err := client.Ask(ctx, question)
		if err != nil {
			return guard.Answer{}, fmt.Errorf("approval: asking the MCP client: %w", err)
		}
		return answerOf(id, &response)
	}
	state, err := sign(ctx, client.Store, req, id, req.Expires.UnixNano())
	if err != nil {
		return guard.Answer{}, err
	}
	if !client.Defer(question, state) {
		return guard.Answer{}, errCannotAsk
	}
	return guard.Answer{Pending: true, ID: id}, nil
}

func questionFor(req guard.Request) elicit.Question {
	summary := Summarize(req)
	fields := map[string]any{
		"approve": map[string]any{"type": "boolean", "title": "Run this call"},
		"note":    map[string]any{"type": "string", "title": "Note"},
	}
	if covers := summary.Covers(); covers != "" {
		fields["remember"] = map[string]any{"type": "boolean", "title": "Do not ask again in this run", "description": "For " + covers}
	}
	return elicit.Question{
		Message: "May this call run?\n" + summary.String(),
		Schema:  map[string]any{"type": "object", "required": []string{"approve"}, "properties": fields},
	}
}

func answerOf(id string, response *elicit.Response) (guard.Answer, error) {
	if response == nil || response.Action != "accept" && response.Action != "decline" {
		return guard.Answer{ID: id}, errors.New("approval: the MCP client dismissed the question")
	}
	const longestNote = 1000
	content, _ := response.Content.(map[string]any)
	note, _ := content["note"].(string)
	approved := response.Action == "accept" && content["approve"] == true
	return guard.Answer{
		ID: id, By: "mcp-client", Approved: approved, Remember: approved && content["remember"] == true,
		Note: strings.ToValidUTF8(note[:min(len(note), longestNote)], ""),
	}, nil
}

// sign returns the state of a request, which holds its id and expiry, and signs
// them together with its binding.
func sign(ctx context.Context, store guard.Store, req guard.Request, id string, expires int64) (state string, err error) {
	err = store.Update(ctx, req.Time, []string{signingKey}, func(records []guard.Record) error {
		if len(records[0].Value) == 0 {
			records[0].Value = []byte(rand.Text() + rand.Text())
			records[0].Changed = true
		}
		mac := hmac.New(sha256.New, records[0].Value)
		fmt.Fprintf(mac, "%q %d %q", id, expires, req.Binding)
		state = fmt.Sprintf("%s%s.%d.%x", elicit.StatePrefix, id, expires, mac.Sum(nil))
		return nil
	})
	return state, err
}

// redeem spends a state, if it was issued for this very request.
func redeem(ctx context.Context, store guard.Store, req guard.Request, state string) (id string, err error) {
	id, rest, _ := strings.Cut(strings.TrimPrefix(state, elicit.StatePrefix), ".")
	rest, _, _ = strings.Cut(rest, ".")
	expires, _ := strconv.ParseInt(rest, 10, 64) // the signature covers it
	switch want, err := sign(ctx, store, req, id, expires); {
	case err != nil:
		return "", err
	case !hmac.Equal([]byte(state), []byte(want)):
		return "", errors.New("approval: the request state was not issued for this call")
	case req.Time.UnixNano() >= expires:
		return "", fmt.Errorf("approval: the request state has expired: %w", context.DeadlineExceeded)
	}
	return id, store.Update(ctx, req.Time, []string{spentPrefix + id}, func(records []guard.Record) error {
		spent := &records[0]
		if len(spent.Value) > 0 {
			return errors.New("approval: the request state has already been used")
		}
		spent.Value = []byte("spent")
		spent.Expires = time.Unix(0, expires).Add(spentGrace)
		spent.Changed = true
		return nil
	})
}
