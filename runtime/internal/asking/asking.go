// Package asking lets an adapter learn that a call is about to wait for a human.
package asking

import "context"

// A Watcher is told before each request for approval, and done is called once
// that has its answer. If it does not proceed, nobody is asked: the adapter has
// joined the call to an identical one, and the guard drops this one as pending.
type Watcher func() (proceed bool, done func())

type key struct{}

// With returns a context whose call has the watcher. A nil one removes it.
func With(ctx context.Context, w Watcher) context.Context { return context.WithValue(ctx, key{}, w) }

// Announce calls the watcher of ctx, if there is one.
func Announce(ctx context.Context) (proceed bool, done func()) {
	if w, _ := ctx.Value(key{}).(Watcher); w != nil {
		return w()
	}
	return true, func() {}
}
