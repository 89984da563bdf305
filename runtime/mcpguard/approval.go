package mcpguard

import (
	"context"
	"errors"
	"strings"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/admission"
	"github.com/guardgen/guardgen/runtime/internal/elicit"
)

// QuestionID names the guard's own question among input requests and responses.
const QuestionID = "guardgen_approval"

// A Question is the params of an elicitation.
type Question = elicit.Question

// A Response is the result of an elicitation.
type Response = elicit.Response

// A Client is how the user of a request's client can be asked. The zero Client
// cannot be.
type Client struct {
	// Ask sends an elicitation and waits, on revisions that have requests from the server.
	Ask func(context.Context, Question) (Response, error)
	// Repeats is set if the client takes input requests, and repeats the call
	// with its responses.
	Repeats bool
	// Response is what the request holds under QuestionID.
	Response *Response
	// Waiting serves while the call waits for a person.
	Waiting Waiting
}

// admit starts a call. If approval needs a round trip to the client, it returns
// the question and its state in place of an error. The guard's own state and
// response are taken out of req.
func (s *Server) admit(ctx context.Context, req *Request) (_ *admission.Call, _ *Question, state string, err error) {
	exchange := &elicit.Exchange{Store: s.Store(), Ask: req.Client.Ask}
	req.Answers = strings.HasPrefix(req.State, elicit.StatePrefix)
	if req.Answers {
		state, req.State = req.State, ""
	}
	if req.Client.Repeats {
		exchange.Open(state, req.Client.Response)
	}
	call, err := admission.Admit(elicit.With(ctx, exchange), s.Registry, req.Name, req.Args)
	question, state := exchange.Close()
	if refusal, ok := errors.AsType[*guard.Refusal](err); ok && refusal.Code == guard.CodeApprovalPending && question != nil {
		return nil, question, state, nil
	}
	return call, nil, "", err
}
