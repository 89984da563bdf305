// Package asking lets an adapter learn that a call is about to wait for a human.
package asking

import "context"

// A Watcher is told before each request for approval. If it does not proceed,
// nobody is asked: the adapter has joined the call to an identical one, and the
// guard drops this one as pending.
type Watcher func() (proceed bool)

type key struct{}

// With returns a context whose call has the watcher. A nil one removes it.
func With(ctx context.Context, w Watcher) context.Context { return context.WithValue(ctx, key{}, w) }

// Proceed calls the watcher of ctx, if there is one.
func Proceed(ctx context.Context) bool {
	w, _ := ctx.Value(key{}).(Watcher)
	return w == nil || w()
}

type notesKey struct{}

// WithNotes returns a context whose calls tell note of each reason to ask as a stage
// finds it, even if nobody is asked in the end.
func WithNotes(ctx context.Context, note func(code, rule, reason string)) context.Context {
	return context.WithValue(ctx, notesKey{}, note)
}

// Note tells of a reason to ask, if ctx wants to know.
func Note(ctx context.Context, code, rule, reason string) {
	if note, ok := ctx.Value(notesKey{}).(func(code, rule, reason string)); ok {
		note(code, rule, reason)
	}
}
