package survey

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/valueflow"
	"github.com/guardgen/guardgen/runtime/spell"
)

// A naming collects the places that mention one tool.
type naming struct {
	name      string
	framework *sinks.Framework
	written   map[token.Pos]*Definition
	mentions  []mention
	uses      []*site // the registrations and constructors that it reaches
}

// A mention is a site that a definition's name reaches, and under which condition.
type mention struct {
	definition *Definition
	at         *site
	when       valueflow.Cond
}

func (s *survey) texts(at *site, path sinks.Path) []valueflow.Text {
	var texts []valueflow.Text
	for _, set := range s.selected(at, path) {
		texts = append(texts, set.Texts()...)
	}
	return texts
}

// subject tells one registration from its neighbours by the name of its tool.
func (s *survey) subject(at *site) string {
	texts := slices.DeleteFunc(s.namesAt(at), func(t valueflow.Text) bool { return t.Value == "" })
	if len(texts) == 0 || slices.ContainsFunc(texts, func(t valueflow.Text) bool { return t.Value != texts[0].Value }) {
		return ""
	}
	return " " + texts[0].Value
}

func (s *survey) namesAt(at *site) []valueflow.Text {
	for _, t := range s.toolTypes {
		if t.site != at {
			continue
		}
		name, rest, _ := strings.Cut(string(at.Name), ".")
		var texts []valueflow.Text
		if body := s.body(t.named, name); body != nil {
			for _, set := range s.follow(s.flow.Returns(body, 0), rest) {
				texts = append(texts, set.Texts()...)
			}
		}
		return texts
	}
	return s.texts(at, at.Name)
}

// checkNames lists the tools and reports those that no manifest declares.
func (s *survey) checkNames() {
	sites := slices.Clone(s.sites)
	for _, t := range s.toolTypes {
		sites = append(sites, t.site)
	}
	slices.SortStableFunc(sites, func(a, b *site) int { return cmp.Compare(a.Kind, b.Kind) }) // definitions first
	for _, at := range sites {
		if at.Kind == sinks.Builtin {
			s.unresolved[Unresolved{"*", at.Framework.Name, s.place(at.pos), at.Label + " supplies tools whose names are not in this code"}] = true
		}
		if at.Name == "" || at.Kind == sinks.Client {
			continue
		}
		texts := s.namesAt(at)
		if at.Kind == sinks.Add && !slices.ContainsFunc(texts, func(t valueflow.Text) bool { return t.Value != "" }) {
			s.unresolved[Unresolved{"*", at.Framework.Name, s.place(at.pos), "nothing in sight names the tools that " + at.Label + " registers"}] = true
		}
		for _, text := range texts {
			s.noteName(at, text)
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(s.tools), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		s.checkName(s.tools[key])
	}
	s.settlePending()
}

func (s *survey) noteName(at *site, text valueflow.Text) {
	if text.Unknown != nil {
		s.noteUnknown(at, text)
		return
	}
	if text.Value == "" {
		return
	}
	key := [2]string{text.Value, at.Framework.Name}
	n := s.tools[key]
	if n == nil {
		n = &naming{name: text.Value, framework: at.Framework, written: map[token.Pos]*Definition{}}
		s.tools[key] = n
	}
	pos := at.pos
	if _, ok := s.files[s.Fset.File(text.Pos)]; ok {
		pos = s.spelled(text.Pos, text.Value)
	}
	if n.written[pos] == nil {
		n.written[pos] = &Definition{Pos: s.place(pos)}
	}
	n.mentions = append(n.mentions, mention{n.written[pos], at, text.When})
	if at.Kind != sinks.Define && !slices.Contains(n.uses, at) {
		n.uses = append(n.uses, at)
	}
}

func (s *survey) noteUnknown(at *site, text valueflow.Text) {
	o := text.Unknown
	if s.fromGenerated(o) {
		return
	}
	if call := o.Call(); call != nil && call.Call.IsInvoke() && text.Value == "*" {
		// A wrapper that repeats the name of another tool adds no name.
		inner := s.flow.Of(call.Call.Value).Origins()
		if len(inner) > 0 && !slices.ContainsFunc(inner, func(t *valueflow.Origin) bool { return t.Unseen() && s.source(t) == nil && !s.fromGenerated(t) }) {
			return
		}
	}
	if param, ok := o.Value.(*ssa.Parameter); ok && o.Whole() && strings.Count(text.Value, "*") == 1 && valueflow.Object(param.Parent()) != nil {
		name := valueflow.Object(param.Parent()).FullName()
		fact := NameParam{slices.Index(param.Parent().Params, param), text.Value, at.Framework.Name}
		if !slices.Contains(s.result.Facts.NameParams[name], fact) {
			s.result.Facts.NameParams[name] = append(s.result.Facts.NameParams[name], fact)
		}
	}
	// A registration does not repeat what its definition left unknown.
	key := [2]any{o.Value, text.Value}
	if at.Kind != sinks.Define && s.unknownNames[key] {
		return
	}
	s.unknownNames[key] = at.Kind == sinks.Define || s.unknownNames[key]
	pos, reason := s.place(at.pos), "the name "+s.reason(o)
	if source := s.place(s.originPos(o, at)); source.File != pos.File || source.Line != pos.Line {
		reason += " (" + source.String() + ")"
	}
	s.unresolved[Unresolved{text.Value, at.Framework.Name, pos, reason}] = true
}

func (s *survey) unresolvedTool(at *site, o *valueflow.Origin) {
	if o.Func() != nil || s.isLiteralSink(o.Type) {
		return
	}
	reason := "the tool " + s.reason(o)
	if named := namedOf(o.Type); !o.Unseen() && named != nil {
		reason = fmt.Sprintf("the tool is a %s.%s, whose name is not in this code", named.Obj().Pkg().Name(), named.Obj().Name())
	}
	s.unresolved[Unresolved{"*", at.Framework.Name, s.place(s.originPos(o, at)), reason}] = true
}

func (s *survey) originPos(o *valueflow.Origin, at *site) token.Pos {
	pos := o.Value.Pos()
	if call := o.Call(); call != nil {
		pos = call.Pos()
	}
	if _, ok := s.files[s.Fset.File(pos)]; !ok {
		return at.pos
	}
	return s.start(pos)
}

// reason says why the trail of a value ends at o, as a predicate.
func (s *survey) reason(o *valueflow.Origin) string {
	if o.Lost() {
		return "has too many possible sources to follow"
	}
	if fn := s.madeBy(o); fn != nil {
		return "comes from " + shortName(fn)
	}
	switch v := o.Value.(type) {
	case *ssa.Parameter:
		return fmt.Sprintf("comes from the parameter %s of %s, whose callers are not in these packages", v.Name(), funcLabel(v.Parent()))
	case *ssa.Global:
		return fmt.Sprintf("comes from the variable %s.%s", v.Pkg.Pkg.Name(), v.Name())
	}
	return "is computed at run time"
}

func funcLabel(fn *ssa.Function) string {
	if obj := valueflow.Object(fn); obj != nil {
		return shortName(obj)
	}
	return "a function literal"
}

// nameFromFact notes the names that a call gives to a function in another
// package which makes a tool of them.
func (s *survey) nameFromFact(instr ssa.CallInstruction, param NameParam) {
	framework := ownFramework
	if i := slices.IndexFunc(sinks.Frameworks, func(f *sinks.Framework) bool { return f.Name == param.Framework }); i >= 0 {
		framework = sinks.Frameworks[i]
	}
	at := &site{Match: sinks.Match{Sink: &sinks.Sink{Kind: sinks.Define}, Framework: framework}, pos: s.start(s.flow.Pos(instr))}
	for _, text := range s.flow.Of(instr.Common().Args[param.Index]).Texts() {
		text.Value = strings.Replace(param.Pattern, "*", text.Value, 1)
		s.noteName(at, text)
	}
}

func (s *survey) checkName(n *naming) {
	tool := &Tool{Name: n.name, Framework: n.framework.Name, Declared: s.declared(n.name)}
	s.result.Tools = append(s.result.Tools, tool)
	if s.Describe {
		for _, m := range n.mentions {
			s.describe(m.definition, m.at, m.when)
		}
	}
	places := slices.SortedFunc(maps.Keys(n.written), func(a, b token.Pos) int { return ComparePos(s.place(a), s.place(b)) })
	for _, pos := range places {
		tool.Definitions = append(tool.Definitions, *n.written[pos])
	}
	tool.Guarded = s.guardedName(n)
	tool.read = sync.OnceValue(func() []Reading { return s.read(n, places) })

	reported := map[*types.Package]bool{} // a name is one finding in each package that writes it
	for _, pos := range places {
		where, missing := s.lacking(n.name, n.usesOf(pos))
		if !missing || s.exemptName(n, pos, places) || s.ignored(pos) {
			continue
		}
		var pkg *types.Package
		if src, ok := s.files[s.Fset.File(pos)]; ok {
			pkg = src.Types
		}
		if reported[pkg] {
			continue
		}
		reported[pkg] = true
		if len(s.registries()) == 0 && s.importerMayGuard(pos) {
			at := s.place(pos)
			s.result.Facts.Pending = append(s.result.Facts.Pending, PendingName{n.name, pkg.Path(), fmt.Sprintf("%s:%d", filepath.Base(at.File), at.Line)})
		} else if f := s.report(RuleUndeclared, pos, n.name, nil, "tool %q is not declared; %s", n.name, s.fixUndeclared(n.name, where)); f != nil {
			f.Func = "" // a tool keeps its identity when it moves
		}
	}
}

// usesOf returns the uses that the name reaches from one place where it is written.
func (n *naming) usesOf(pos token.Pos) (uses []*site) {
	for _, m := range n.mentions {
		if m.definition == n.written[pos] && m.at.Kind != sinks.Define && !slices.Contains(uses, m.at) {
			uses = append(uses, m.at)
		}
	}
	return uses
}

// lacking reports whether a manifest should declare the name and does not, and which.
func (s *survey) lacking(name string, uses []*site) (manifest string, missing bool) {
	for _, use := range uses {
		if len(use.registries) > 0 && !slices.ContainsFunc(use.registries, func(r *Registry) bool { return r.declares(name) }) {
			return "the guardgen.yaml of package " + path.Base(use.registries[0].Package), true
		}
	}
	return "guardgen.yaml", !s.declared(name)
}

// exemptName reports whether the name is exempt as written at pos: there, or at
// each registration that it reaches. If its trail from there is lost, an
// exemption at any of its places or registrations serves.
func (s *survey) exemptName(n *naming, pos token.Pos, places []token.Pos) bool {
	exemptUses := func(uses []*site) (count int) {
		for _, use := range uses {
			// An exemption at a registration covers a name that only it registers,
			// but not every tool that ever passes through a shared helper.
			if s.exempt(use.causes...) || (!use.guarded || s.subject(use) != "") && s.exempt(use.pos) {
				count++
			}
		}
		return count
	}
	uses := n.usesOf(pos)
	if len(uses) == 0 && len(n.uses) > 0 {
		return exemptUses(n.uses) > 0 || s.exempt(places...)
	}
	all := len(uses) > 0 && exemptUses(uses) == len(uses)
	return s.exempt(pos) || all
}

func (s *survey) guardedName(n *naming) bool {
	if len(n.uses) > 0 {
		return !slices.ContainsFunc(n.uses, func(use *site) bool { return !use.guarded })
	}
	var guarded bool // its trail to a registration is lost, so all of them count
	for _, at := range s.sites {
		if at.Framework == n.framework && (at.Kind == sinks.Add || at.Kind == sinks.Register || at.Kind == sinks.Declare) {
			if !at.guarded {
				return false
			}
			guarded = true
		}
	}
	return guarded
}

func (s *survey) fixUndeclared(name, manifest string) string {
	if len(s.registries()) == 0 {
		return "draft a manifest with 'guardgen init'"
	}
	var unused []string
	for _, r := range s.registries() {
		for _, d := range r.Tools {
			if !slices.ContainsFunc(slices.Collect(maps.Keys(s.tools)), func(key [2]string) bool { return key[0] == d.Name }) && d.Name != name {
				unused = append(unused, d.Name)
			}
		}
	}
	fix := fmt.Sprintf("add it to %s, with 'external: true' and its effect, and run go generate ('guardgen sync' drafts the entry)", manifest)
	if near, ok := spell.Nearest(name, unused); ok {
		fix += fmt.Sprintf("; or did you mean %q?", near)
	}
	return fix
}

// settlePending reports the undeclared names of imported packages, once the
// package that puts the guard in place, or the program, is reached.
func (s *survey) settlePending() {
	pkg := s.Packages[0].Types
	program := pkg.Name() == "main" && !strings.HasSuffix(pkg.Path(), ".test")
	final := len(s.registries()) > 0 && (program || len(s.guards) > 0)
	for _, pending := range s.known.Pending {
		switch {
		case s.declared(pending.Name):
		case !final:
			s.result.Facts.Pending = append(s.result.Facts.Pending, pending)
		default:
			s.report(RuleUndeclared, s.importOf(pending.Package), pending.Name, nil, "tool %q of package %s (%s) is not declared; %s",
				pending.Name, pending.Package, pending.Place, s.fixUndeclared(pending.Name, "guardgen.yaml"))
		}
	}
}

// importOf returns the place that imports a package, or else a package clause.
func (s *survey) importOf(importPath string) token.Pos {
	var clause token.Pos
	for src := range s.sources {
		clause = cmp.Or(clause, src.file.Package)
		for _, spec := range src.file.Imports {
			if strings.Trim(spec.Path.Value, "\"`") == importPath {
				return spec.Pos()
			}
		}
	}
	return cmp.Or(clause, s.Packages[0].Files[0].Package)
}
