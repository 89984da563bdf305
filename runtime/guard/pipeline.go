package guard

import "errors"

// beforeBody is the pipeline. A call's body runs only once each of these stages
// that its tool needs has passed it, in this order. Each is in a file stage_*.go.
var beforeBody = []planner{
	planPromptSecrets,
	planLive,
	planRoles,
	planMoreRoles,
	planSet,
	planArguments,
	planAfter,
	planNotAfter,
	planRules,
	planCommands,
	planAlwaysAsk,
	planChecks,
	planOrigin,
	planEgress,
	planScreens,
	planCallLimits,
	planMoreLimits,
	planRepeats,
	planBans,
	planConcurrent,
	planBudgets,
	planWorkbench,
	planApproval,
	planHistory,
	planAudit,
}

// afterBody are the stages between a body's return and its caller.
var afterBody = []planner{
	planEnsures,
	planEdit,
	planLabels,
	planResultSecrets,
	planVouches,
	planSightings,
	planCompleted,
}

// A planner is asked once for each tool, when the registry opens. It returns nil
// if the tool does not need the stage.
type planner func(*tool) plan

// A plan makes a stage. A stage serves one call at a time, so it may keep what it
// knows of that call in variables of its own.
type plan func() stage

// stateless is the plan of a stage that keeps nothing.
func stateless(s stage) plan { return func() stage { return s } }

// A stage has the functions that it needs, and leaves the others nil. Each kind
// runs for all of a tool's stages before the next kind starts.
type stage struct {
	// prepare runs once, with nothing locked.
	prepare func(*call)

	// check runs with the run locked and the store's records held. It is quick,
	// changes nothing that other calls see, and may run again.
	check func(*call) verdict
	// passesPlain says that check and confirm would pass a call of which no stage
	// has had anything to say, as is true of most. They are then not called.
	passesPlain bool
	// await does the slow work for which check returned waiting, with nothing
	// locked. If it passes, checking starts again from the first stage.
	await func(*call) verdict

	// reserve changes the run, in the same step in which every check passed.
	// release undoes that, if the call is refused after all.
	reserve func(*call) verdict
	release func(*call)

	// keys names the store's records that the stage needs, as call.records.
	// charge changes them once everything is reserved, and refund undoes that.
	// At most one stage of a tool has these.
	keys           func(*call) []string
	charge, refund func(*call)

	// confirm runs last, with nothing locked.
	confirm func(*call) verdict

	// settle runs after the body, with the run locked. If it refuses, the result
	// is withheld and the later stages do not run.
	settle func(*call) verdict
}

// A verdict is a stage's answer. Its zero value refuses.
type verdict uint8

const (
	refused verdict = iota // for the reason in call.refusal
	passed
	waiting
)

// A pipeline is one tool's stages, sorted by the functions that they have.
type pipeline struct {
	preparing  []func(*call)
	checking   []*stage
	reserving  []*stage
	storing    *stage
	confirming []*stage
	settling   []func(*call) verdict
}

// planStages lists the stages that a tool needs.
func planStages(t *tool) (plans []plan) {
	for _, planners := range [][]planner{beforeBody, afterBody} {
		for _, planner := range planners {
			if p := planner(t); p != nil {
				plans = append(plans, p)
			}
		}
	}
	return plans
}

func newPipeline(plans []plan) (p pipeline) {
	for _, plan := range plans {
		s := new(plan())
		if s.prepare != nil {
			p.preparing = append(p.preparing, s.prepare)
		}
		if s.check != nil {
			p.checking = append(p.checking, s)
		}
		if s.reserve != nil {
			p.reserving = append(p.reserving, s)
		}
		if s.keys != nil && p.storing != nil {
			panic("guard: two stages of one tool use the store")
		}
		if s.keys != nil {
			p.storing = s
		}
		if s.confirm != nil {
			p.confirming = append(p.confirming, s)
		}
		if s.settle != nil {
			p.settling = append(p.settling, s.settle)
		}
	}
	return p
}

var errNoVerdict = errors.New("guard: a stage neither passed the call nor said why not")
