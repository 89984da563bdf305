// Package waiting tells the layers around the guard when a call waits for a
// person, so that they can report progress and notice that its client has gone.
package waiting

import "context"

// A Watcher is called when a call starts to wait. The wait ends with stop. To
// withdraw the call, a watcher cancels a context that it gave the call.
type Watcher func() (stop func())

type watcherKey struct{}

// With adds a watcher for the calls under ctx.
func With(ctx context.Context, watch Watcher) context.Context {
	return context.WithValue(ctx, watcherKey{}, Watcher(func() func() {
		stopOuter := Begin(ctx)
		stop := watch()
		return func() {
			stop()
			stopOuter()
		}
	}))
}

// Begin tells the watchers that a call waits, until stop.
func Begin(ctx context.Context) (stop func()) {
	if watch, ok := ctx.Value(watcherKey{}).(Watcher); ok {
		return watch()
	}
	return func() {}
}

type watchedKey struct{}

// MarkWatched says that the HTTP request behind ctx is watched for its end, so
// that nothing further in has to probe the client.
func MarkWatched(ctx context.Context) context.Context {
	return context.WithValue(ctx, watchedKey{}, true)
}

// Watched reports whether ctx was given to [MarkWatched].
func Watched(ctx context.Context) bool { return ctx.Value(watchedKey{}) != nil }
