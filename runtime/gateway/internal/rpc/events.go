package rpc

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"
)

// A stream is a series of server-sent events, over one response or several.
type stream struct {
	*web
	owner int64 // the request that it answers, or noID
	// lastID is the id of the last whole event, and nextID that of the one being read.
	lastID, nextID string
	retry          time.Duration
}

// The bounds of a wait before a stream is opened again.
const defaultRetry, shortestRetry, longestRetry = time.Second, 10 * time.Millisecond, 30 * time.Second

// follow reads events until a request is settled. If the stream breaks off and
// its events have ids, it asks for the rest, which does not send the request again.
func (w *web) follow(ctx context.Context, body io.Reader, id int64) *Failure {
	const mostTries = 3 // in a row that bring no event
	s := &stream{web: w, owner: id, retry: defaultRetry}
	s.read(body)
	for tries := 0; w.session.awaits(id); tries++ {
		if s.lastID == "" || tries == mostTries || !Sleep(ctx, s.retry) {
			return &Failure{Reason: "ended its response before the reply", MayHaveRun: true}
		}
		before := s.lastID
		s.reopen(ctx, func() {})
		if s.lastID != before {
			tries = -1
		}
	}
	return nil
}

// startListening opens the stream for what belongs to no request. It waits a
// moment for that, since a server drops what it has no stream for.
func (w *web) startListening() {
	opening, opened := context.WithTimeout(w.session.life, 250*time.Millisecond)
	defer opened()
	go w.listen(opened)
	<-opening.Done()
}

func (w *web) listen(opened func()) {
	s := &stream{web: w, owner: noID, retry: defaultRetry}
	for delay := s.retry; s.reopen(w.session.life, opened); delay = min(2*delay, longestRetry) {
		if s.lastID != "" {
			delay = s.retry
		}
		if !Sleep(w.session.life, delay) {
			return
		}
	}
}

// reopen reads one more response of the stream, and reports whether another may follow.
func (s *stream) reopen(ctx context.Context, opened func()) (again bool) {
	header := http.Header{"Accept": {eventStream}}
	if s.lastID != "" {
		header.Set("Last-Event-ID", s.lastID)
	}
	resp, failure := s.do(ctx, http.MethodGet, header, nil)
	opened()
	if failure != nil {
		return failure.Status == 0 || failure.Status == http.StatusTooManyRequests || failure.Status > http.StatusNotImplemented
	}
	defer resp.Body.Close()
	if mediaType(resp) != eventStream {
		return false
	}
	s.read(resp.Body)
	return true
}

// read handles events until the response ends or the owner is settled.
func (s *stream) read(body io.Reader) {
	lines := bufio.NewReader(body)
	var data frame
	var kind string
	for s.owner == noID || s.session.awaits(s.owner) {
		var line frame
		err := line.readLine(lines)
		text := bytes.TrimRight(line.text, "\r\n")
		text = bytes.TrimPrefix(text, []byte("\ufeff")) // a stream may start with a byte-order mark
		field, value, _ := bytes.Cut(text, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch {
		case line.outline != nil:
			data = line
		case string(field) == "data":
			data.write(value)
			data.write([]byte("\n"))
		case string(field) == "event":
			kind = string(value)
		case string(field) == "id" && err == nil:
			s.nextID = string(value)
		case string(field) == "retry":
			s.setRetry(string(value))
		}
		eventEnded := line.outline == nil && len(text) == 0 && err == nil
		// Some servers end the response with no blank line after the last event.
		if (eventEnded || errors.Is(err, io.EOF)) && (kind == "" || kind == "message") {
			s.session.receive(data, s.owner)
		}
		if eventEnded {
			s.lastID = s.nextID
			data, kind = frame{}, ""
		}
		if err != nil {
			return
		}
	}
}

func (s *stream) setRetry(milliseconds string) {
	if n, err := strconv.ParseUint(milliseconds, 10, 31); err == nil {
		s.retry = min(max(time.Duration(n)*time.Millisecond, shortestRetry), longestRetry)
	}
}

// Sleep waits, and reports whether ctx lasted that long.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
