package guard

import (
	"bytes"

	"github.com/guardgen/guardgen/runtime/internal/provenance"
	"github.com/guardgen/guardgen/runtime/internal/runstate"
)

const finishUp = " Finish with what you have."

// planCallLimits bounds the calls of a run, and those of one tool in it. The
// stage of history counts them.
func planCallLimits(t *tool) plan {
	ofRun, ofTool := int64(t.reg.policy.Calls), int64(t.Calls)
	if ofRun <= 0 && ofTool <= 0 {
		return nil
	}
	return stateless(stage{check: func(c *call) verdict {
		if ofRun > 0 && c.run.Calls >= ofRun &&
			c.denyAt("run.calls", CodeLimit, "calls", "This run has used all %d of its calls."+finishUp, ofRun) != passed {
			return refused
		}
		if ofTool > 0 && c.run.Usage(t.index).Admitted >= ofTool {
			return c.denyAt("limits.calls", CodeLimit, "calls", "This run has used all %d of its calls of this tool."+finishUp, ofTool)
		}
		return passed
	}})
}

// planRepeats bounds the calls of a run that have equal arguments.
func planRepeats(t *tool) plan {
	if t.reg.policy.Repeats <= 0 {
		return nil
	}
	return func() stage {
		s := new(repeatsStage)
		return stage{prepare: s.prepare, check: s.check, reserve: s.reserve, release: s.release}
	}
}

type repeatsStage struct{ key runstate.Key }

func (s *repeatsStage) prepare(c *call) {
	c.keepArguments()
	s.key = runstate.Key{Exact: provenance.Sum(c.name, c.canonical)}
}

func (s *repeatsStage) check(c *call) verdict {
	if c.undecoded {
		return passed
	}
	most := c.reg.policy.Repeats
	if s.count(c) >= most &&
		c.denyAt("run.repeats", CodeLimit, "repeats", "This run has made this same call %d times. Change the arguments, or try something else.", most) != passed {
		return refused
	}
	return checkRoom(c, runstate.Repeats, s.key)
}

// count returns how often the run has made this call, and marks its key as secret
// if the arguments hold a secret.
//
// A process that lacks the state key knows such a call only by a blurred digest.
// That is of the arguments without their secret ones. Where a secret of a result
// may be anywhere in them, it is of the tool alone.
func (s *repeatsStage) count(c *call) int {
	if !c.reg.layout.HasSecrets {
		return c.run.Tallied(runstate.Repeats, s.key)
	}
	redacted, _ := c.encodeArgs(true) // prepare has seen that they encode
	byArguments := provenance.Sum(c.name+"\x00secret", redacted)
	byTool := provenance.Sum(c.name+"\x00secret", "")
	s.key.Secret = !bytes.Equal(redacted, c.canonical)
	s.key.Blurred = byArguments
	count := c.run.Tallied(runstate.Repeats, s.key) + c.run.Tallied(runstate.Repeats, runstate.Key{Blurred: byTool})

	if c.run.HasSecrets() && mayHoldSecret(c) {
		s.key.Secret, s.key.Blurred = true, byTool
	}
	return count
}

func (s *repeatsStage) reserve(c *call) verdict {
	if !c.undecoded {
		c.run.AddTally(runstate.Repeats, s.key, +1)
	}
	return passed
}

func (s *repeatsStage) release(c *call) {
	if !c.undecoded {
		c.run.AddTally(runstate.Repeats, s.key, -1)
	}
}

// checkRoom refuses a call whose keys the run could not remember, since a run
// never forgets what forbids.
func checkRoom(c *call, tally runstate.Tally, keys ...runstate.Key) verdict {
	if c.run.TallyFits(tally, keys...) {
		return passed
	}
	return c.deny(c.tool.modeOfState(), CodeLimit, "memory", "This run has made too many different calls to keep track of."+finishUp)
}
