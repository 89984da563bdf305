package guard

import (
	"fmt"
	"slices"

	"github.com/guardgen/guardgen/runtime/celrt"
	"github.com/guardgen/guardgen/runtime/decl"
	"github.com/guardgen/guardgen/runtime/internal/apart"
	"github.com/guardgen/guardgen/runtime/internal/provenance"
	"github.com/guardgen/guardgen/runtime/internal/runstate"
)

// kindUser is the origin that only the prompt satisfies.
const kindUser = "user"

// mostValueAsks bounds the values that one request asks about. A human cannot
// judge more, so a call with more is denied.
const mostValueAsks = 100

// planOrigin asks, in a tainted run, about each value under origin, links or words
// that has no known good origin. It remembers the values that a human says yes to.
func planOrigin(t *tool) plan {
	if !t.tracesOrigins() {
		return nil
	}
	return func() stage {
		s := apart.New[originStage]()
		return stage{check: s.check, reserve: rememberApproved}
	}
}

func (t *tool) tracesOrigins() bool {
	return t.hasMark(func(m decl.Mark) bool { return m.Origin != "" || m.Links != "" || m.Words != "" })
}

type originStage struct{ asked []provenance.Digest }

func (s *originStage) check(c *call) verdict {
	if c.undecoded || !c.run.Tainted {
		return passed
	}
	s.asked = s.asked[:0]
	for _, v := range c.values.List {
		m := &c.tool.Marks[v.Mark]
		if slices.Contains(m.Defaults, v.Text) {
			continue
		}
		if m.Origin != "" {
			s.trace(c, m, "origin", m.Origin, v.Text)
		}
		if m.Words != "" {
			s.traceWords(c, m, v.Text)
		}
		if m.Links != "" {
			for _, url := range celrt.URLs(v.Text) {
				s.trace(c, m, "links", m.Links, url)
			}
		}
	}
	if len(s.asked) > mostValueAsks {
		return c.denyAt("origin", CodeFlow, "origin", "More than %d values of this call are of unknown origin. Use fewer in one call.", mostValueAsks)
	}
	return passed
}

// trace asks about one value, unless it is good as its kind.
func (s *originStage) trace(c *call, m *decl.Mark, rule, kind, value string) {
	switch {
	case len(s.asked) > mostValueAsks:
	case provenance.Given(c.run.Prompt, value, m.Secret), c.vouched(kind, value):
	case !m.Secret && c.reg.isURLKind(kind) && givenAsURL(c.run.Prompt, value):
	default:
		s.ask(c, m, Ask{Rule: rule, grant: c.reg.grantFor(kind, value), remember: kind != kindUser}, value)
	}
}

// traceWords asks about free text that the user's words do not account for. A yes
// is remembered for that very text, and does not make it a value of the kind.
func (s *originStage) traceWords(c *call, m *decl.Mark, text string) {
	grant := provenance.Sum("\x00words "+m.Words, text)
	vouched := func(value string) bool { return c.vouched(m.Words, value) }
	if len(s.asked) <= mostValueAsks && !c.run.Granted(runstate.Vouched, grant) && !provenance.MadeOf(c.run.Prompt, text, vouched) {
		s.ask(c, m, Ask{Rule: "words", grant: grant, remember: m.Words != kindUser}, text)
	}
}

func (s *originStage) ask(c *call, m *decl.Mark, a Ask, value string) {
	if slices.Contains(s.asked, a.grant) {
		return
	}
	s.asked = append(s.asked, a.grant)
	if len(s.asked) <= mostValueAsks {
		a.Code, a.secret = CodeFlow, c.isSecret(value)
		c.ask(c.tool.mode(a.Rule), explainValue(c, m, a, value))
	}
}

// vouched reports whether a result has vouched for a value as a kind, or a human
// has approved it as one.
func (c *call) vouched(kind, value string) bool {
	if kind == kindUser {
		return false
	}
	// A run that an earlier release saved holds an address as it was written.
	return c.run.Granted(runstate.Vouched, c.reg.grantFor(kind, value)) ||
		provenance.IsEmail(value) && c.run.Granted(runstate.Vouched, c.reg.grantAsWritten(kind, value))
}

// givenAsURL reports whether the prompt holds a URL that equals the value.
func givenAsURL(prompt, value string) bool {
	canonical := provenance.CanonicalURL(value)
	return slices.ContainsFunc(celrt.URLs(prompt), func(url string) bool { return provenance.CanonicalURL(url) == canonical })
}

// grantFor returns what a run remembers of a value that is good as a kind.
func (r *Registry) grantFor(kind, value string) provenance.Digest {
	if provenance.IsEmail(value) {
		value = provenance.CanonicalEmail(value)
	}
	return r.grantAsWritten(kind, value)
}

func (r *Registry) grantAsWritten(kind, value string) provenance.Digest {
	if r.isURLKind(kind) {
		value = provenance.CanonicalURL(value)
	}
	return provenance.Sum(kind, value)
}

func (r *Registry) isURLKind(kind string) bool { return slices.Contains(r.policy.URLKinds, kind) }

// explainValue fills in an ask about a value.
func explainValue(c *call, m *decl.Mark, a Ask, value string) Ask {
	a.Argument, a.Value = m.Path, provenance.Redacted
	if !m.Secret {
		a.Value, _ = c.noted().secrets.Scrub(value)
	}
	a.Reason = fmt.Sprintf("%q in %s was not given by the user", clip(a.Value), m.Path)
	if a.Rule == "words" {
		a.Reason = fmt.Sprintf("%q in %s has words that the user did not give", clip(a.Value), m.Path)
	}
	if a.remember {
		a.Reason += ", and no result vouched for it"
	}
	if seen, ok := c.run.FirstSighting(value); ok {
		a.FirstSeen = &Source{seen.Call, seen.Tool}
		a.Reason += fmt.Sprintf("; it first appeared in the result of call %d, %s", seen.Call, seen.Tool)
	}
	a.Reason += "."
	return a
}

// rememberApproved lets the values that a human said yes to pass from now on.
// It is not undone, since the yes was given whether or not the call runs.
func rememberApproved(c *call) verdict {
	for _, a := range c.noted().approved {
		if a.remember {
			c.run.Grant(runstate.Vouched, a.grant, a.secret)
		}
	}
	return passed
}

// planVouches remembers the values that a result stands behind.
func planVouches(t *tool) plan {
	if len(t.code.Vouches) == 0 {
		return nil
	}
	return stateless(stage{settle: func(c *call) verdict {
		if n := c.noted(); !c.hasResult() || c.undecoded || n.unensured || n.unreadable != nil {
			return passed
		}
		for _, v := range c.frame.Vouches {
			values, err := v.Values()
			if err != nil {
				continue // it vouches for nothing
			}
			for _, value := range values {
				c.run.Grant(runstate.Vouched, c.reg.grantFor(v.Kind, value), c.isSecret(value))
			}
		}
		return passed
	}})
}

// planSightings keeps what the model is about to read from any tool, so that an
// ask can say where a value first appeared.
func planSightings(t *tool) plan {
	if !t.reg.tracesOrigins {
		return nil
	}
	return stateless(stage{settle: keepSighting})
}

func keepSighting(c *call) verdict {
	n := c.noted()
	hidesPart := c.tool.hasSecretArgs || len(n.secrets.Known) > 0 || n.edit.masked > 0
	switch text := c.frame.typed.textResult(); {
	case c.run.alone || n.unrecorded:
	case c.outcome == Failed:
		c.run.AddSighting(c.number, c.name, []byte(n.failure.Error()))
	case n.result != nil || n.unreadable != nil || hidesPart:
		c.run.AddSighting(c.number, c.name, c.shownResult())
	case text != nil && c.tool.code.Secrets == nil:
		c.run.AddSighting(c.number, c.name, []byte(*text))
	default:
		encoded, _ := c.encodeResult(true) // what does not encode explains nothing
		c.run.AddSighting(c.number, c.name, encoded)
	}
	return passed
}
