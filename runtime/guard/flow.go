package guard

import (
	"fmt"
	"slices"

	"github.com/guardgen/guardgen/runtime/celrt"
	"github.com/guardgen/guardgen/runtime/decl"
	"github.com/guardgen/guardgen/runtime/internal/provenance"
)

// kindUser is the origin that only the prompt satisfies.
const kindUser = "user"

// mostValueAsks bounds the values that one request asks about. A human cannot
// judge more, so a call with more is denied.
const mostValueAsks = 100

// flows is the stage of data flow and screens.
func (c *Call) flows() bool {
	if c.undecoded {
		return true
	}
	if c.tool.hasOrigin && c.run.tainted && !c.traceOrigins() {
		return false
	}
	if c.tool.sends() {
		c.checkEgress()
	}
	if len(c.reg.screens) == 0 {
		return true
	}
	if !c.screened {
		c.waiting, c.note().prompt = forScreens, c.run.prompt
		return false
	}
	return c.raise(CodeFlow, c.notes.screens)
}

// traceOrigins asks about each control value that has no known good origin.
func (c *Call) traceOrigins() bool {
	var asked []provenance.Digest
	trace := func(m *decl.Mark, rule, kind, value string) {
		grant := c.reg.grant(kind, value)
		if len(asked) > mostValueAsks || kind != kindUser && c.run.vouched.Has(grant) ||
			slices.Contains(asked, grant) || c.given(m, kind, value) {
			return
		}
		if asked = append(asked, grant); len(asked) <= mostValueAsks {
			c.ask(c.tool.Enforcement, c.explain(m, Ask{Code: CodeFlow, Rule: rule, grant: grant, remember: kind != kindUser}, value))
		}
	}
	for _, v := range c.values.List {
		m := &c.tool.Marks[v.Mark]
		if slices.Contains(m.Defaults, v.Text) {
			continue
		}
		if m.Origin != "" {
			trace(m, "origin", m.Origin, v.Text)
		}
		if m.Links != "" {
			for _, url := range celrt.URLs(v.Text) {
				trace(m, "links", m.Links, url)
			}
		}
	}
	return len(asked) <= mostValueAsks ||
		c.denyf(CodeFlow, "origin", "More than %d values of this call are of unknown origin. Use fewer in one call.", mostValueAsks)
}

// grant is what a run remembers of a value that is good as a kind.
func (r *Registry) grant(kind, value string) provenance.Digest {
	if slices.Contains(r.policy.URLKinds, kind) {
		value = provenance.CanonicalURL(value)
	}
	return provenance.Sum(kind, value)
}

// given reports whether the user typed the value, or a URL equal to it.
func (c *Call) given(m *decl.Mark, kind, value string) bool {
	prompt := c.run.prompt
	if provenance.Given(prompt, value, m.Secret) {
		return true
	}
	if m.Secret || prompt == "" || !slices.Contains(c.reg.policy.URLKinds, kind) {
		return false
	}
	canonical := provenance.CanonicalURL(value)
	return slices.ContainsFunc(celrt.URLs(prompt), func(url string) bool { return provenance.CanonicalURL(url) == canonical })
}

// explain fills in an ask about a value.
func (c *Call) explain(m *decl.Mark, a Ask, value string) Ask {
	a.Argument, a.Value = m.Path, provenance.Redacted
	if !m.Secret {
		a.Value, _ = c.run.secrets.Scrub(value)
	}
	a.Reason = fmt.Sprintf("%q in %s was not given by the user", clip(a.Value), m.Path)
	if a.remember {
		a.Reason += ", and no result vouched for it"
	}
	if seen, ok := c.run.sightings.First(value); ok {
		a.FirstSeen = &Source{seen.Call, seen.Tool}
		a.Reason += fmt.Sprintf("; it first appeared in the result of call %d, %s", seen.Call, seen.Tool)
	}
	a.Reason += "."
	return a
}

// checkEgress asks before a tool carries out more than it may.
func (c *Call) checkEgress() {
	if c.run.secrecy > c.tool.egress {
		c.ask(c.tool.Enforcement, Ask{
			Code: CodeFlow, Rule: "egress", grant: provenance.Sum("egress", c.run.secrecy.String()),
			Reason: fmt.Sprintf("This run has read %s data, and this tool may send out at most %s data.", c.run.secrecy, c.tool.egress),
		})
	}
	if !c.run.hasSecrets() {
		return
	}
	text, err := c.encoded(false)
	if _, found := scrubJSON(text, c.run.secrets); found || err != nil || c.run.secrets.Overflowed {
		c.ask(c.tool.Enforcement, Ask{Code: CodeFlow, Rule: "secret", Reason: "The arguments may hold a secret from an earlier result, and this tool sends them out."})
	}
}

// rememberApproved lets the values that a human said yes to pass from now on.
func (c *Call) rememberApproved() {
	for _, a := range c.notes.approved {
		if a.remember {
			c.run.vouched.Add(a.grant)
		}
	}
}

// label marks the run with what the model is about to read from a tool.
func (r *run) label(t *tool, failed bool) {
	r.tainted = r.tainted || failed || !t.Trusted
	r.secrecy = max(r.secrecy, t.secrecy)
}

// vouch remembers the values that a result stands behind.
func (c *Call) vouch() {
	for _, v := range c.frame.Vouches {
		if values, err := v.Values(); err == nil {
			for _, value := range values {
				c.run.vouched.Add(c.reg.grant(v.Kind, value))
			}
		}
	}
}

// learnSecrets remembers the secret fields of a result. If they cannot be told
// from the rest, anything may be secret from now on.
func (c *Call) learnSecrets() {
	var found decl.Values
	if c.unreadable == nil {
		c.frame.Secrets(&found)
	}
	for _, v := range found.List {
		c.run.secrets.Add(v.Text)
	}
	if c.unreadable != nil || found.Err != nil {
		c.run.secrets.Overflowed = true
	}
	c.note().secrets = c.run.secrets
}
