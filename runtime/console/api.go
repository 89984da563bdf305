package console

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"log/slog"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/guardgen/guardgen/runtime/approval"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/plain"
)

// A problem is an error that the client may read.
type problem struct {
	status int
	text   string
}

func (p problem) Error() string { return p.text }

// api authenticates a request, and replies with what f returns as JSON.
func (c *Console) api(f func(r *http.Request, who string) (any, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const largestBody = 16 << 10
		var reply any
		who, err := c.opts.Authenticate(r)
		r.Body = http.MaxBytesReader(w, r.Body, largestBody)
		if err != nil || who == "" {
			w.Header().Set("WWW-Authenticate", "Bearer")
			err = problem{http.StatusUnauthorized, "You are not signed in, or the token is wrong."}
		} else {
			reply, err = f(r, who)
		}
		var text []byte
		if err == nil {
			text, err = json.Marshal(reply)
		}
		w.Header().Set("Content-Type", "application/json")
		if err != nil {
			p := problemOf(r.Context(), err)
			w.WriteHeader(p.status)
			text, _ = json.Marshal(map[string]string{"error": p.text})
		}
		_, _ = w.Write(append(plain.JSON(text), '\n')) // the client may have left
	})
}

func problemOf(ctx context.Context, err error) (p problem) {
	switch {
	case errors.As(err, &p):
		return p
	case errors.Is(err, approval.ErrNotFound):
		return problem{http.StatusNotFound, "There is no such request. It may have expired, or its caller has stopped waiting."}
	case errors.Is(err, approval.ErrAnswered):
		return problem{http.StatusConflict, "The request has already been answered."}
	case errors.Is(err, approval.ErrAbandoned):
		return problem{http.StatusNotFound, "No call took the answer, so nothing ran. The process that asked has stopped."}
	case errors.Is(err, guard.ErrNoGrant):
		return problem{http.StatusNotFound, "There is no such grant. It may have been revoked, or its run has ended."}
	case errors.Is(err, guard.ErrInvalidAnswer):
		return problem{http.StatusBadRequest, sentence(err, guard.ErrInvalidAnswer)}
	case errors.Is(err, guard.ErrInvalidSwitch):
		return problem{http.StatusBadRequest, sentence(err, guard.ErrInvalidSwitch)}
	case ctx.Err() == nil:
		slog.ErrorContext(ctx, "console: the store or the audit log failed", "error", err)
	}
	return problem{http.StatusServiceUnavailable, "The store or the audit log cannot be reached. Look whether the change was made, and try again."}
}

// A shown entry has its request in words too.
type shown struct {
	approval.Entry
	Summary approval.Summary `json:"summary"`
	// Own is set if the person may not answer, being the principal.
	Own bool `json:"own,omitempty"`
}

func (c *Console) present(e approval.Entry, who string) shown {
	return shown{e, approval.Summarize(e.Request), c.opts.ForbidSelf && strings.EqualFold(e.Request.Run.Principal, who)}
}

// list returns the pending requests. Given the version of the last reply as
// "after", it first waits a while for them to change.
func (c *Console) list(r *http.Request, who string) (any, error) {
	const longestWait = 20 * time.Second
	ctx, cancel := context.WithTimeout(r.Context(), longestWait)
	defer cancel()
	var reply struct {
		You      string    `json:"you"`
		Now      time.Time `json:"now"`
		Version  string    `json:"version"`
		Requests []shown   `json:"requests"`
	}
	var entries []approval.Entry
	for pending, err := range c.queue.Watch(ctx) {
		if err != nil {
			return nil, err
		}
		ids := sha256.New()
		for _, e := range pending {
			ids.Write([]byte(e.ID))
		}
		entries = pending
		reply.Version = hex.EncodeToString(ids.Sum(nil)[:8])
		if reply.Version != r.URL.Query().Get("after") {
			break
		}
	}
	if reply.Version == "" {
		return nil, ctx.Err()
	}
	reply.You = plain.Text(who)
	reply.Now = time.Now().UTC()
	reply.Requests = []shown{}
	for _, e := range entries {
		reply.Requests = append(reply.Requests, c.present(e, who))
	}
	return reply, nil
}

func (c *Console) show(r *http.Request, who string) (any, error) {
	e, err := c.queue.Get(r.Context(), r.PathValue("id"))
	return c.present(e, who), err
}

// readBody decodes a request's JSON, whose form is as the example shows.
func readBody(r *http.Request, body any, example string) error {
	// No form can send this type, and a script on another site needs leave to.
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return problem{http.StatusUnsupportedMediaType, "Send the body as application/json."}
	}
	dec := json.NewDecoder(r.Body)
	dec.DisallowUnknownFields()
	if dec.Decode(body) != nil || dec.More() {
		return badBody(example)
	}
	return nil
}

func badBody(example string) error {
	return problem{http.StatusBadRequest, "Send " + example + ", in 16 KiB or less."}
}

func (c *Console) answer(r *http.Request, who string) (any, error) {
	const example = `{"approved": true or false, "note": "optional text"}, and with a yes "remember": true or "correction": {…} if you wish`
	var body struct {
		Approved   *bool            `json:"approved"`
		Note       string           `json:"note"`
		Remember   bool             `json:"remember"`
		Correction guard.Correction `json:"correction"`
	}
	if err := readBody(r, &body, example); err != nil {
		return nil, err
	}
	if body.Approved == nil {
		return nil, badBody(example)
	}
	e, err := c.queue.Get(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	if c.present(e, who).Own {
		return nil, problem{http.StatusForbidden, "This is your own request, so someone else must answer it."}
	}
	e, err = c.queue.Answer(r.Context(), e.ID, guard.Answer{Approved: *body.Approved, By: who, Note: body.Note, Remember: body.Remember, Correction: body.Correction})
	return c.present(e, who), err
}
