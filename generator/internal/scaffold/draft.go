package scaffold

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/policyfit"
	"github.com/guardgen/guardgen/generator/internal/schema"
	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/survey"
	"github.com/guardgen/guardgen/generator/internal/toolargs"
	"github.com/guardgen/guardgen/runtime/spell"
)

// An entry is one tool of the draft.
type entry struct {
	Name        string
	Effect, Why string
	Comments    []string
	GoName      string // only where the default would collide
	Remote      bool
	Origins     []origin

	imported bool // its schema is in a file under schemas
	readings []survey.Reading
}

// weigh takes the effect that a definition's hints give, if it is stronger. As
// in MCP, a tool that is not read-only is destructive unless it denies it.
func (e *entry) weigh(hints map[sinks.Hint]bool) {
	readOnly, saysReadOnly := hints[sinks.ReadOnly]
	destructive, saysDestructive := hints[sinks.Destructive]
	effect, why := "destructive", "no annotations"
	switch {
	case readOnly:
		effect, why = "read", "readOnlyHint is true"
	case saysDestructive && destructive:
		why = "destructiveHint is true"
	case saysDestructive:
		effect, why = "write", "destructiveHint is false"
	case saysReadOnly:
		why = "not read-only, and no destructiveHint"
	}
	if policyfit.Stronger(effect, e.Effect) {
		e.Effect, e.Why = effect, why
	}
}

func (e *entry) comment(text string) {
	if line := oneLine(text); line != "" && !slices.Contains(e.Comments, line) {
		e.Comments = append(e.Comments, line)
	}
}

// oneLine makes text safe for a comment, and short.
func oneLine(text string) string {
	const most = 140
	line := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }), " "))
	if len(line) > most {
		return string(line[:most-1]) + "…"
	}
	return string(line)
}

func (p *plan) foundNothing() bool {
	return p.report == nil || len(p.report.Tools)+len(p.report.Servers)+len(p.report.Unresolved) == 0
}

// collect gathers the tools of the scan and of a saved list.
func (p *plan) collect(from string) error {
	p.collectScanned()
	if from != "" {
		listed, err := readList(from)
		if err != nil {
			return err
		}
		p.collectListed(listed, true)
	}
	p.sortEntries()
	return nil
}

func (p *plan) entry(name string) *entry {
	if p.entries == nil {
		p.entries = map[string]*entry{}
	}
	p.entries[name] = cmp.Or(p.entries[name], &entry{Name: name})
	return p.entries[name]
}

func (p *plan) sortEntries() {
	for _, name := range slices.Sorted(maps.Keys(p.entries)) {
		p.Tools = append(p.Tools, p.entries[name])
	}
	p.nameMethods()
}

func readList(path string) ([]schema.Listed, error) {
	diags := new(diag.List)
	listed, err := schema.ReadToolList(path, diags)
	return listed, cmp.Or(err, diags.Err())
}

// collectListed gathers the tools of a list, which the manifest may import.
func (p *plan) collectListed(listed []schema.Listed, imported bool) {
	for _, tool := range listed {
		hints := map[sinks.Hint]bool{}
		for hint, value := range map[sinks.Hint]*bool{sinks.ReadOnly: tool.ReadOnly, sinks.Destructive: tool.Destructive} {
			if value != nil {
				hints[hint] = *value
			}
		}
		e := p.entry(tool.Name)
		e.imported = imported
		e.Remote = !p.inCode(tool.Name)
		p.readAList = true
		if e.Why == "no annotations" { // the scan may have missed what the server says
			e.Effect = ""
		}
		e.weigh(hints)
		e.comment(tool.Description)
		if imported {
			e.proposeOrigins(tool.Input)
		} else if tool.Input != nil {
			e.readings = append(e.readings, survey.Reading{Args: toolargs.FromJSON(tool.Input.JSON())})
		}
	}
}

// inCode reports whether Go code in the module has a tool, whichever manifest declares it.
func (p *plan) inCode(name string) bool {
	if p.report == nil {
		return false
	}
	return p.hasBody(name) ||
		slices.ContainsFunc(p.report.Tools, func(t *survey.Tool) bool { return t.Name == name }) ||
		slices.ContainsFunc(p.report.Unresolved, func(u survey.Unresolved) bool { return telling(u.Pattern) && spell.Matches(u.Pattern, name) })
}

// hasBody reports whether generated code in the module implements a tool.
func (p *plan) hasBody(name string) bool {
	return p.generated(func(d survey.Declaration) bool { return d.Name == name && d.Body != "" })
}

// generated reports whether generated code in the module declares a tool that passes a test.
func (p *plan) generated(test func(survey.Declaration) bool) bool {
	return p.report != nil && slices.ContainsFunc(p.report.Registries, func(r *survey.Registry) bool { return slices.ContainsFunc(r.Tools, test) })
}

// telling reports whether enough of a pattern is known. One with next to nothing
// would let every name through.
func telling(pattern string) bool { return len(strings.Trim(pattern, "*_-. ")) >= 2 }

// importPath returns that of the manifest's package.
func (p *plan) importPath() string {
	rel, _ := filepath.Rel(p.module.Dir, p.dir) // both are absolute
	return path.Join(p.module.Path, filepath.ToSlash(rel))
}

func (p *plan) collectScanned() {
	if p.report == nil {
		return
	}
	for _, tool := range p.report.Tools {
		declaredHere := p.generated(func(d survey.Declaration) bool {
			return filepath.Dir(d.Pos.File) == p.dir && spell.Matches(d.Name, tool.Name)
		})
		if tool.Declared && !declaredHere {
			continue
		}
		if !declarable(tool.Name) || strings.Contains(tool.Name, "*") {
			p.Unresolved = append(p.Unresolved, fmt.Sprintf("%s: %+q is not a name that a manifest can hold; rename the tool", p.inModule(tool.Definitions[0].Pos), tool.Name))
			continue
		}
		e := p.entry(tool.Name)
		e.readings = append(e.readings, tool.Readings()...) // two frameworks may have the name
		e.comment(tool.Definitions[0].Description)
		for _, d := range tool.Definitions {
			e.weigh(d.Hints)
			e.comment(p.inModule(d.Pos))
		}
	}
	for _, u := range p.report.Unresolved {
		if !telling(u.Pattern) || !declarable(u.Pattern) {
			p.Unresolved = append(p.Unresolved, oneLine(p.inModule(u.Pos)+": "+u.Reason))
			continue
		}
		e := p.entry(u.Pattern)
		e.Effect, e.Why = "destructive", "a pattern, whose tools are not known"
		e.comment(p.inModule(u.Pos) + ": " + u.Reason)
	}
}

func declarable(name string) bool {
	return len(name) <= 128 && !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) })
}

func (p *plan) inModule(pos diag.Pos) string {
	if rel, err := filepath.Rel(p.module.Dir, pos.File); err == nil {
		pos.File = rel
	}
	return filepath.ToSlash(pos.File) + ":" + strconv.Itoa(pos.Line)
}

// nameMethods sets go_name where tools with a schema would get the same method.
func (p *plan) nameMethods() {
	taken := map[string]bool{"Begin": true, "Call": true, "Close": true}
	for _, e := range p.Tools {
		if !e.imported {
			continue
		}
		base := gospell.Exported(e.Name)
		name := base
		for i := 2; taken[name] || p.declares(name+"Args") || p.declares(name+"Result"); i++ {
			name = base + strconv.Itoa(i)
			e.GoName = name
		}
		taken[name] = true
	}
}

// host returns the package that is already in the folder, or nil.
func (p *plan) host() *types.Package {
	if p.report == nil {
		return nil
	}
	return p.report.Program.In(p.dir)
}

func (p *plan) declares(name string) bool {
	if p.host() == nil || p.host().Scope().Lookup(name) == nil {
		return false
	}
	file := p.report.Program.Fset.Position(p.host().Scope().Lookup(name).Pos()).Filename
	return !strings.HasPrefix(filepath.Base(file), "guardgen_")
}

// collision returns a name that both the host package and generated code declare.
func (p *plan) collision() string {
	names := []string{"New", "Tools", "Handlers"}
	for _, f := range p.frameworks() {
		names = append(names, f.Guard, strings.Replace(f.Guard, "Guard", "New", 1))
		if !f.HasServer() {
			names = append(names, strings.TrimPrefix(f.Guard, "Guard"))
		}
	}
	if i := slices.IndexFunc(names, p.declares); i >= 0 {
		return names[i]
	}
	return ""
}

// frameworks returns those that the scan found tools or servers of.
func (p *plan) frameworks() []*sinks.Framework {
	if p.report == nil {
		return nil
	}
	used := map[string]bool{}
	for _, tool := range p.report.Tools {
		used[tool.Framework] = true
	}
	for _, server := range p.report.Servers {
		used[server.Framework.Name] = true
	}
	return slices.DeleteFunc(slices.Clone(sinks.Frameworks), func(f *sinks.Framework) bool { return !used[f.Name] })
}

// A serverStep tells the user how to guard one server.
type serverStep struct {
	Pos               diag.Pos
	Guard             string
	Import, Qualifier string
	Unreachable       bool
}

func (p *plan) planSteps() {
	for _, f := range p.frameworks() {
		p.Adapters = append(p.Adapters, f.Name)
		if !f.HasServer() {
			p.Agents = append(p.Agents, f)
		}
	}
	if p.report == nil {
		return
	}
	for _, server := range p.report.Servers {
		step := serverStep{Pos: server.Pos, Guard: server.Framework.Guard}
		if outside := filepath.Dir(server.Pos.File) != p.dir; outside && p.Package == "main" {
			step.Unreachable = true
		} else if outside {
			step.Import = strconv.Quote(p.importPath())
			step.Qualifier = p.Package + "."
		}
		if !server.Guarded {
			p.Servers = append(p.Servers, step)
		}
	}
}

// packageName makes a package's name from that of its folder.
func packageName(dir string) string {
	name := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, filepath.Base(dir))
	if !token.IsIdentifier(name) || name == "main" {
		return path.Base(ownPackage)
	}
	return name
}
