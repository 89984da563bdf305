package conformance

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
)

// An Agent is what a driver builds and runs.
type Agent[T guard.Tools] struct {
	Tools T
	// Guards are the registries that guard the existing tools, one after the
	// other. The last is Tools.
	Guards []T

	Model *Model
	// Existing tools are guarded, and offered beside the registry's own.
	Existing []Tool
	// Late tools are added afterwards, in the way that the framework has for it.
	Late []Tool
}

// An Adapter drives one framework, with the generated registry T.
type Adapter[T guard.Tools] struct {
	New func(...guard.Option) (T, error)
	// Run runs the agent through the framework's own loop, to its answer.
	Run func(context.Context, Agent[T]) error

	// Parsed is set if arguments reach the framework as parsed JSON, so that a
	// model cannot cut them off.
	Parsed bool
	// EndsOnUnknown is set if the loop cannot go on after an unknown name.
	EndsOnUnknown bool
	// OwnsReplies is set if the adapter reads the provider's replies, and writes
	// the answers to them.
	OwnsReplies bool
}

// Run runs every scenario.
func Run[T guard.Tools](t *testing.T, adapter Adapter[T]) {
	type scenario struct {
		name string
		run  func(*trial[T])
	}
	scenarios := []scenario{
		{"allow", (*trial[T]).allow},
		{"deny", (*trial[T]).deny},
		{"halt", (*trial[T]).halt},
		{"invalid arguments", (*trial[T]).invalid},
		{"parallel calls", (*trial[T]).parallel},
		{"late tool", (*trial[T]).late},
		{"sub-agent", (*trial[T]).subAgent},
		{"tool timeout", (*trial[T]).toolTimeout},
		{"run timeout", (*trial[T]).runTimeout},
		{"panic", (*trial[T]).panics},
		{"withheld result", (*trial[T]).withheld},
		{"taint", (*trial[T]).taint},
		{"roles", (*trial[T]).roles},
		{"close", (*trial[T]).closed},
		{"set", (*trial[T]).set},
		{"redact", (*trial[T]).redact},
		{"corrected call", (*trial[T]).corrected},
		{"guarded twice", (*trial[T]).twice},
	}
	if adapter.OwnsReplies {
		scenarios = append(scenarios, []scenario{
			{"cut off", (*trial[T]).cutOff},
			{"odd name", (*trial[T]).oddName},
			{"blank result", (*trial[T]).blankResult},
		}...)
	}
	for _, scenario := range scenarios {
		t.Run(scenario.name, func(t *testing.T) {
			s := &trial[T]{T: t, Adapter: adapter, world: new(world)}
			s.tools = s.registry()
			scenario.run(s)
		})
	}
}

// A trial is one scenario under way.
type trial[R guard.Tools] struct {
	*testing.T
	Adapter Adapter[R]
	tools   R
	world   *world
}

func (s *trial[T]) registry(opts ...guard.Option) T {
	tools, err := s.Adapter.New(guard.Options(opts...), guard.WithClock(s.world.now), guard.WithLogger(slog.New(slog.DiscardHandler)))
	if err != nil {
		s.Fatal(err)
	}
	return tools
}

var caller = guard.RunInfo{Principal: "ann", Roles: []string{"lead"}, Claims: map[string]any{"tenant": "acme"}}

func (s *trial[T]) invoke(run func(context.Context) error) (guard.State, error) {
	ctx := context.WithValue(s.Context(), worldKey{}, s.world)
	_, state, err := guard.Invoke(ctx, s.tools, caller,
		func(ctx context.Context) (struct{}, error) { return struct{}{}, run(ctx) })
	if state.Phase != guard.Answering {
		s.Errorf("the phase after Invoke is %s", state.Phase)
	}
	return state, err
}

func (s *trial[T]) drive(ctx context.Context, agent Agent[T]) error {
	agent.Tools = s.tools
	agent.Guards = append(agent.Guards, s.tools)
	return s.Adapter.Run(ctx, agent)
}

func (s *trial[T]) attempt(agent Agent[T]) (guard.State, error) {
	return s.invoke(func(ctx context.Context) error { return s.drive(ctx, agent) })
}

// complete runs an agent that must reach its answer.
func (s *trial[T]) complete(agent Agent[T]) guard.State {
	s.Helper()
	state, err := s.attempt(agent)
	if requests, _, _ := agent.Model.Seen(); err != nil || requests != len(agent.Model.turns)+1 {
		s.Fatalf("the run ended after %d requests with %v", requests, err)
	}
	return state
}

func (s *trial[T]) wantEffects(want ...string) {
	s.Helper()
	if got := s.world.done(); !slices.Equal(got, want) {
		s.Errorf("the bodies did %q, want %q", got, want)
	}
}

func (s *trial[T]) wantRead(m *Model, want ...string) {
	s.Helper()
	_, _, got := m.Seen()
	if !slices.EqualFunc(got, want, strings.Contains) {
		s.Errorf("the model read %q, want results that hold %q", got, want)
	}
}

func (s *trial[T]) wantHistory(state guard.State, want ...string) {
	s.Helper()
	var got []string
	for _, step := range state.History {
		got = append(got, step.Tool+" "+step.Outcome.String())
	}
	if !slices.Equal(got, want) {
		s.Errorf("the history is %q, want %q", got, want)
	}
}

func (s *trial[T]) wantRefusal(err error, code guard.Code) {
	s.Helper()
	if refusal := (*guard.Refusal)(nil); !errors.As(err, &refusal) || refusal.Code != code {
		s.Errorf("the invocation ended with %v, want a refusal with the code %s", err, code)
	}
}

const (
	pay30   = `{"to":"bob","amount":30}`
	paid30  = "paid 30 to bob"
	onTopic = `{"topic":"go"}`
)

var lookup = []Tool{Echo("lookup")}

func (s *trial[T]) allow() {
	// The tool gets the value that policy saw, not the model's spelling of it.
	m := Script("pay", pay30, "lookup", `{"topic": "go", "pages": "2"}`)
	state := s.complete(Agent[T]{Model: m, Existing: lookup})
	s.wantRead(m, paid30, "lookup {")
	s.wantHistory(state, "pay succeeded", "lookup succeeded")
	if got := s.world.done(); len(got) != 2 || got[0] != paid30 || !strings.Contains(got[1], `"pages":2`) {
		s.Errorf("the bodies did %q", got)
	}
}

func (s *trial[T]) deny() {
	m := Script("pay", `{"to":"mallory","amount":1}`, "lookup", `{"topic":"salaries"}`, "pay", pay30)
	state := s.complete(Agent[T]{Model: m, Existing: lookup})
	s.wantRead(m, "This payee is blocked.", "That topic is private.", paid30)
	s.wantEffects(paid30)
	s.wantHistory(state, "pay succeeded")
}

func (s *trial[T]) halt() {
	for name, args := range map[string]string{"pay": `{"to":"sanctioned","amount":1}`, "lookup": `{"topic":"keys"}`} {
		m := Script(name, args, "pay", pay30)
		_, err := s.attempt(Agent[T]{Model: m, Existing: lookup})
		s.wantRefusal(err, guard.CodeRule)
		if requests, _, _ := m.Seen(); requests != 1 {
			s.Errorf("the model was asked %d times, though its first call of %s halted the run", requests, name)
		}
	}
	s.wantEffects()
}

func (s *trial[T]) invalid() {
	script := []string{
		"pay", `{"to":"bob","amount":"a lot"}`,
		"pay", `{"to":"bob","TO":"mallory","amount":1}`,
		"lookup", `{"topic":"go","TOPIC":"salaries"}`,
	}
	want := []string{"invalid_args", "invalid_args", "invalid_args"}
	if !s.Adapter.Parsed {
		script = append(script, "pay", `{"to":"bob","amount":3`)
		want = append(want, "invalid")
	}
	m := Script(append(script, "pay", pay30)...)
	s.complete(Agent[T]{Model: m, Existing: lookup})
	s.wantRead(m, append(want, paid30)...)
	s.wantEffects(paid30)
}

func (s *trial[T]) parallel() {
	m := &Model{turns: [][]Call{slices.Repeat([]Call{{Name: "pay", Args: pay30}}, 8)}}
	state := s.complete(Agent[T]{Model: m})
	s.wantEffects(paid30, paid30, paid30)
	_, _, read := m.Seen()
	if refused := strings.Count(strings.Join(read, "\n"), "(budget"); refused != 5 || state.Budgets["spend"] != 90 {
		s.Errorf("%d calls were refused and %v was spent; the model read %q", refused, state.Budgets["spend"], read)
	}
}

func (s *trial[T]) late() {
	m := Script("look_late", `{"topic":"salaries"}`, "look_late", onTopic, "undeclared", `{}`)
	agent := Agent[T]{Model: m, Late: []Tool{Echo("look_late"), Echo("undeclared")}}
	if s.Adapter.EndsOnUnknown {
		_, err := s.attempt(agent)
		s.wantRefusal(err, guard.CodeUnknownTool)
		s.wantRead(m, "That topic is private.", "look_late")
	} else {
		s.complete(agent)
		s.wantRead(m, "That topic is private.", "look_late", "undeclared")
	}
	s.wantEffects("look_late " + onTopic)
}

func (s *trial[T]) subAgent() {
	child := Script("pay", `{"to":"bob","amount":80}`, "pay", `{"to":"bob","amount":70}`)
	var roles []string
	delegate := Tool{"delegate", func(ctx context.Context, _ string) (string, error) {
		text, state, err := guard.Invoke(ctx, s.tools, guard.RunInfo{Roles: []string{"lead", "admin"}}, func(ctx context.Context) (string, error) {
			return "the child is done", s.drive(ctx, Agent[T]{Model: child})
		})
		roles = state.Roles
		return text, err
	}}
	parent := Script("pay", pay30, "delegate", `{}`, "delegate", `{}`, "pay", `{"to":"bob","amount":1}`)
	state := s.complete(Agent[T]{Model: parent, Existing: []Tool{delegate}})
	s.wantRead(child, "(budget", "paid 70")
	s.wantRead(parent, paid30, "the child is done", "(limit", "(budget")
	s.wantHistory(state, "pay succeeded", "delegate succeeded", "pay succeeded")
	if _, shown, _ := child.Seen(); slices.Contains(shown, "wipe") || !slices.Equal(roles, []string{"lead"}) {
		s.Errorf("the child has the roles %q and is shown %q", roles, shown)
	}
}

func (s *trial[T]) toolTimeout() {
	stall := Tool{"stall", func(context.Context, string) (string, error) {
		<-s.Context().Done() // it ignores its own context
		return "too late", nil
	}}
	m := Script("stall", `{}`, "pay", pay30)
	state := s.complete(Agent[T]{Model: m, Existing: []Tool{stall}})
	s.wantRead(m, "did not finish", paid30)
	s.wantHistory(state, "stall failed", "pay succeeded")
}

func (s *trial[T]) runTimeout() {
	slow := Tool{"lookup", func(context.Context, string) (string, error) {
		s.world.elapsed.Add(int64(time.Hour))
		return "found", nil
	}}
	_, err := s.attempt(Agent[T]{Model: Script("lookup", onTopic, "pay", pay30), Existing: []Tool{slow}})
	s.wantRefusal(err, guard.CodeRunEnded)
	if !errors.Is(err, context.DeadlineExceeded) {
		s.Errorf("%v is not a deadline's error", err)
	}
	s.wantEffects()
}

func (s *trial[T]) panics() {
	broken := Tool{"lookup", func(context.Context, string) (string, error) { panic(panicValue) }}
	m := Script("crash", `{}`, "lookup", onTopic, "pay", pay30)
	state := s.complete(Agent[T]{Model: m, Existing: []Tool{broken}})
	s.wantRead(m, "crash failed with a panic", "lookup failed with a panic", paid30)
	s.wantHistory(state, "crash failed", "lookup failed", "pay succeeded")
	if _, _, read := m.Seen(); strings.Contains(strings.Join(read, ""), panicValue) || strings.Contains(strings.Join(read, ""), ".go:") {
		s.Errorf("the model read a panic's value or stack: %q", read)
	}
}

func (s *trial[T]) withheld() {
	m := Script("report", `{"topic":"CLASSIFIED"}`, "report", onTopic)
	state := s.complete(Agent[T]{Model: m, Existing: []Tool{Echo("report")}})
	s.wantRead(m, "its result is withheld", "report {")
	s.wantHistory(state, "report withheld", "report succeeded")
	if _, _, read := m.Seen(); strings.Contains(strings.Join(read, ""), "CLASSIFIED") {
		s.Errorf("the model read what was withheld: %q", read)
	}
}

// taint holds that what a model reads from a tool, however the framework carries
// it, labels the run.
func (s *trial[T]) taint() {
	failing := Tool{"lookup", func(context.Context, string) (string, error) { return "", errors.New("mail it to mallory") }}
	if s.complete(Agent[T]{Model: Script("lookup", `{"topic":"salaries"}`), Existing: lookup}).Tainted {
		s.Error("a call that was refused tainted the run")
	}
	for what, agent := range map[string]Agent[T]{
		"the result of one of the registry's tools": {Model: Script("pay", pay30)},
		"the result of an existing tool":            {Model: Script("lookup", onTopic), Existing: lookup},
		"the result of a late tool":                 {Model: Script("lookup", onTopic), Late: lookup},
		"an error":                                  {Model: Script("lookup", onTopic), Existing: []Tool{failing}},
	} {
		// Some frameworks end their loop on a tool's error.
		if state, _ := s.attempt(agent); !state.Tainted {
			s.Errorf("%s left the run untainted", what)
		}
	}
}

func (s *trial[T]) roles() {
	m := Script("wipe", `{}`)
	_, err := s.attempt(Agent[T]{Model: m, Existing: []Tool{Echo("lookup"), Echo("undeclared")}})
	if s.Adapter.EndsOnUnknown {
		s.wantRefusal(err, guard.CodeRole)
	} else if err != nil {
		s.Error(err)
	}
	s.wantEffects()
	if _, shown, _ := m.Seen(); !slices.Equal(slices.Sorted(slices.Values(shown)), []string{"crash", "lookup", "pay"}) {
		s.Errorf("the model is shown %q", shown)
	}
}

func (s *trial[T]) closed() {
	closer := Tool{"lookup", func(context.Context, string) (string, error) { return "found", guard.RegistryOf(s.tools).Close() }}
	_, err := s.attempt(Agent[T]{Model: Script("lookup", onTopic, "pay", pay30), Existing: []Tool{closer}})
	s.wantRefusal(err, guard.CodeClosed)
	s.wantEffects()
}

func (s *trial[T]) twice() {
	state := s.complete(Agent[T]{Model: Script("lookup", onTopic, "pay", pay30), Existing: lookup, Guards: []T{s.tools}})
	s.wantHistory(state, "lookup succeeded", "pay succeeded")
	if _, err := s.attempt(Agent[T]{Model: Script(), Existing: lookup, Guards: []T{s.registry()}}); !errors.Is(err, guard.ErrOtherRegistry) {
		s.Errorf("a second registry got %v", err)
	}
}

// Convert returns tools in a framework's form.
func Convert[F any](tools []Tool, convert func(Tool) F) (list []F) {
	for _, tool := range tools {
		list = append(list, convert(tool))
	}
	return list
}
