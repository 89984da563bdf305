// Package policytest runs the cases that are written in YAML beside a manifest.
package policytest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/replay"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
	engine "github.com/guardgen/guardgen/internal/replay"
)

// A Case is a run, with what is expected of each call.
type Case struct {
	name  string
	pos   diag.Pos
	trace engine.Trace
	wants []expectation
}

type expectation struct {
	pos                 diag.Pos
	verdict, code, rule string
}

var (
	fileName = regexp.MustCompile(`^guardgen.*_test\.ya?ml$`)
	codes    = []string{
		"unknown_tool", "no_run", "run_ended", "role", "invalid_args", "order", "rule", "flow",
		"limit", "budget", "approval_denied", "postcondition", "internal",
	}
)

// Read returns the cases of every guardgen*_test.yaml in dir.
func Read(dir string, diags *diag.List) ([]Case, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	r := reader{Reader: yamldoc.Reader{List: diags}}
	for _, entry := range entries {
		if !fileName.MatchString(entry.Name()) {
			continue
		}
		root, err := yamldoc.Read(filepath.Join(dir, entry.Name()), diags)
		if err != nil {
			return nil, err
		}
		if root != nil {
			r.Object(root, "a file of policy tests", yamldoc.Keys{"version": r.Version, "cases": r.readCases}, "version", "cases")
		}
	}
	return r.cases, nil
}

type reader struct {
	yamldoc.Reader
	cases []Case
}

func (r *reader) readCases(list *yamldoc.Node) {
	for _, item := range r.Items(list, "cases") {
		c := Case{pos: item.Pos, trace: engine.Trace{Params: map[string]json.RawMessage{}}}
		info := &c.trace.Info
		r.Object(item, "a case", yamldoc.Keys{
			"name":      func(n *yamldoc.Node) { c.name = r.Text(n, "name") },
			"prompt":    func(n *yamldoc.Node) { info.Prompt = r.Text(n, "prompt") },
			"principal": func(n *yamldoc.Node) { info.Principal = r.Text(n, "principal") },
			"tainted":   func(n *yamldoc.Node) { info.Tainted = *r.Boolean(n, "tainted") },
			"roles": func(n *yamldoc.Node) {
				for _, role := range r.Items(n, "roles") {
					info.Roles = append(info.Roles, r.Text(role, "a role"))
				}
			},
			"claims": func(n *yamldoc.Node) {
				r.Pairs(n, "claims")
				c.trace.Claims = n.JSON()
			},
			"params": func(n *yamldoc.Node) {
				for _, p := range r.Pairs(n, "params") {
					c.trace.Params[p.Key.Text] = p.Value.JSON()
				}
			},
			"calls": func(n *yamldoc.Node) {
				if n.Kind == yamldoc.List && len(n.Items) == 0 {
					r.Errorf(n.Pos, "a case with no calls tests nothing; add one")
				}
				for _, call := range r.Items(n, "calls") {
					r.readCall(&c, call)
				}
			},
		}, "name", "calls")
		r.cases = append(r.cases, c)
	}
}

func (r *reader) readCall(c *Case, item *yamldoc.Node) {
	want, declined := expectation{pos: item.Pos, verdict: "allow"}, false
	keys := yamldoc.Keys{
		"expect":  func(n *yamldoc.Node) { want.verdict = r.Choice(n, "expect", "allow", "ask", "deny") },
		"code":    func(n *yamldoc.Node) { want.code = r.Choice(n, "code", codes...) },
		"rule":    func(n *yamldoc.Node) { want.rule = r.Text(n, "rule") },
		"approve": func(n *yamldoc.Node) { declined = !*r.Boolean(n, "approve") },
	}
	for _, key := range []string{"tool", "args", "result", "error", "time"} {
		keys[key] = func(*yamldoc.Node) {} // read as in a trace
	}
	r.Object(item, "a call", keys, "tool")
	call, err := replay.ParseCall(item.JSON())
	if err != nil && item.Get("tool") != nil {
		r.Errorf(item.Pos, "%v", err)
	}
	call.Declined = declined
	c.trace.Calls = append(c.trace.Calls, call)
	c.wants = append(c.wants, want)
}
