package guard

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/runtime/decl"
	"github.com/guardgen/guardgen/runtime/internal/provenance"
)

const commandsRule = "commands"

// planCommands denies a call, or asks about it, for each part of a command line
// that commands does not allow.
func planCommands(t *tool) plan {
	if !t.hasMark(func(m decl.Mark) bool { return m.Commands != nil }) {
		return nil
	}
	return func() stage {
		s := new(commandsStage)
		return stage{prepare: s.prepare, check: s.check}
	}
}

type commandsStage struct{ found []lineFinding }

type lineFinding struct {
	decl.Finding
	mark *decl.Mark
	line string
}

func (s *commandsStage) prepare(c *call) {
	s.found = nil
	if c.undecoded {
		return
	}
	for _, v := range c.values.List {
		if m := &c.tool.Marks[v.Mark]; m.Commands != nil {
			for _, f := range m.Judge(v.Text, *m.Commands) {
				s.found = append(s.found, lineFinding{f, m, v.Text})
			}
		}
	}
}

func (s *commandsStage) check(c *call) verdict {
	for _, f := range s.found {
		if f.Denied || f.mark.Commands.DenyOthers {
			return c.deny(c.tool.mode(commandsRule), CodeRule, commandsRule, f.reason(c))
		}
	}
	for _, f := range s.found {
		ask := Ask{Code: CodeRule, Rule: commandsRule, Reason: f.reason(c), grant: provenance.Sum(f.mark.Path+"\x00"+f.Why, f.Part)}
		c.ask(c.tool.mode(commandsRule), f.rememberable(c, ask))
	}
	return passed
}

// reason quotes no part of a line that has a secret, as a part could hold half of it.
func (f lineFinding) reason(c *call) string {
	if c.isSecret(f.line) {
		return fmt.Sprintf("%s: a part of the line, which holds a secret, %s.", f.mark.Path, f.Why)
	}
	return fmt.Sprintf("%s: `%s` %s.", f.mark.Path, clip(f.Part), f.Why)
}

// rememberable lets a yes cover a command's leading words, with equal values of
// the other arguments that remember names.
func (f lineFinding) rememberable(c *call, ask Ask) Ask {
	if f.Lead == "" || !c.tool.remembers(*f.mark) || c.isSecret(f.line) {
		return ask
	}
	var values map[string]json.RawMessage
	text, err := c.encodeArgs(false)
	if err != nil || json.Unmarshal(text, &values) != nil {
		return ask
	}
	same, conditions := f.mark.Path, ""
	for _, name := range c.tool.Remember.Arguments {
		if !c.tool.hasMark(func(m decl.Mark) bool { return holdsLines(m, name) }) {
			same += fmt.Sprintf(" %q %q", name, values[name])
			conditions += ", with the same " + name
		}
	}
	covering := func(lead string) Ask {
		return c.covering(ask, clip(lead)+conditions, []byte(same+" "+lead), c.tool.hasSecretArgs && conditions != "")
	}
	for _, lead := range f.CoveredBy {
		if covered := covering(lead); covered.scope.held {
			return covered
		}
	}
	return covering(f.Lead)
}

// remembers reports whether approval's remember names an argument with commands.
func (t *tool) remembers(m decl.Mark) bool {
	return t.Remember != nil && slices.ContainsFunc(t.Remember.Arguments, func(name string) bool { return holdsLines(m, name) })
}

// holdsLines reports whether a mark makes an argument a command line, or a list of them.
func holdsLines(m decl.Mark, argument string) bool {
	return m.Commands != nil && strings.TrimSuffix(m.Path, "[]") == argument
}
