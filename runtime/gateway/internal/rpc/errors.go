package rpc

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Codes of JSON-RPC.
const (
	CodeMethodNotFound = -32601
	codeInternal       = -32603
)

// An Error is the server's own answer to a request.
type Error struct {
	Code    int64           `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

// Error returns all of the answer, since its data may hold what a person needs,
// such as the address at which to sign in.
func (e *Error) Error() string {
	text := fmt.Sprintf("error %d: %s", e.Code, e.Message)
	var data any
	if json.Unmarshal(e.Data, &data) != nil || data == nil {
		return text
	}
	var readable strings.Builder
	encoder := json.NewEncoder(&readable)
	encoder.SetEscapeHTML(false) // an address keeps its &
	_ = encoder.Encode(data)     // it was decoded from JSON
	return text + " " + strings.TrimSpace(readable.String())
}

// readError keeps the text of an error that has another shape than JSON-RPC's.
func readError(text json.RawMessage) *Error {
	e := new(Error)
	if json.Unmarshal(text, e) != nil {
		return &Error{Code: codeInternal, Message: excerpt(text)}
	}
	return e
}

// A Failure is why a request has no answer.
type Failure struct {
	// Reason follows the server's name in a sentence, and is fit for a client.
	Reason string
	// MayHaveRun is false only if the request was not sent, or was turned away.
	MayHaveRun bool
	// Ended is set if the session is over.
	Ended bool
	// Status is that of an HTTP response, and InSession whether its request named a session.
	Status    int
	InSession bool
	// Cause may hold a path or an address, so it is for the operator only.
	Cause error
}

func (f *Failure) Error() string {
	if f.Cause == nil {
		return f.Reason
	}
	return fmt.Sprintf("%s: %v", f.Reason, f.Cause)
}

// excerpt returns the start of a text, on one line.
func excerpt(text []byte) string {
	const most = 500
	start := strings.ToValidUTF8(string(text[:min(len(text), most)]), "")
	return strings.Join(strings.Fields(start), " ")
}
