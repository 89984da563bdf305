package survey

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// A guardCall hands values to a generated Guard function.
type guardCall struct {
	instr    ssa.CallInstruction
	registry *Registry // nil behind a helper in another package
	// inPlace is false where the function returns guarded copies.
	inPlace bool
	args    []valueflow.Set
	held    []*valueflow.Origin // see survey.held
}

func (s *survey) isGuard(fn *types.Func) bool {
	return strings.HasPrefix(fn.Name(), "Guard") && fn.Signature().Recv() == nil && s.isGeneratedObject(fn) || s.known.Guards[fn.FullName()]
}

// guardsInPlace is false for a Guard function that returns guarded copies.
func guardsInPlace(fn *types.Func) bool {
	results := fn.Signature().Results()
	return results.Len() == 0 || isError(results.At(0).Type())
}

func (s *survey) noteGuard(instr ssa.CallInstruction, callee *types.Func) {
	if _, deferred := instr.(*ssa.Defer); deferred || !s.isGuard(callee) {
		return
	}
	g := &guardCall{instr: instr, inPlace: true}
	if s.isGeneratedObject(callee) {
		g.registry = s.registryOf(callee.Pkg())
		g.inPlace = guardsInPlace(callee)
		if call, ok := instr.(*ssa.Call); ok && g.inPlace && callee.Signature().Results().Len() == 1 && len(*call.Referrers()) == 0 {
			s.warnDropped(call, callee)
		}
	}
	for _, arg := range instr.Common().Args {
		if named := namedOf(arg.Type()); named == nil || !s.isGeneratedObject(named.Obj()) && named.String() != "context.Context" {
			g.args = append(g.args, s.flow.Of(arg))
		}
	}
	s.guards = append(s.guards, g)
	for _, o := range g.holders() {
		if param, ok := o.Value.(*ssa.Parameter); ok && g.inPlace && valueflow.Object(param.Parent()) != nil {
			s.result.Facts.Guards[valueflow.Object(param.Parent()).FullName()] = true
		}
	}
}

func (s *survey) warnDropped(call *ssa.Call, callee *types.Func) {
	f := s.report(RuleIgnoredError, s.start(s.flow.Pos(call)), callee.Name(), nil,
		"the error of %s is dropped, so a failure would go unnoticed; stop the program when it is not nil", callee.Name())
	if f != nil {
		f.Warning = true
	}
}

func (g *guardCall) holders() []*valueflow.Origin {
	var found []*valueflow.Origin
	for _, arg := range g.args {
		found = append(found, arg.Holders()...)
	}
	return found
}

func isError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }

// held returns what a guard covers in place: its arguments, what the
// framework's structs among them hold, and the agents that they are made from.
func (s *survey) held(g *guardCall) []*valueflow.Origin {
	if g.held != nil {
		return g.held
	}
	add := func(origins []*valueflow.Origin) {
		for _, o := range origins {
			if !slices.Contains(g.held, o) {
				g.held = append(g.held, o)
			}
		}
	}
	add(g.holders())
	for i := 0; i < len(g.held); i++ {
		o := g.held[i]
		if from := s.source(o); from != nil && from.Kind == sinks.Register && from.Holder {
			add(s.origins(from, from.Tools))
		}
		if o.Unseen() {
			continue
		}
		switch t := underlying(o.Type).(type) {
		case *types.Array, *types.Slice:
			add(s.flow.At(o).Elements().Holders())
		case *types.Struct:
			for field := range t.Fields() {
				if owner, _ := sinks.Of(field.Pkg().Path()); owner != nil && field.Exported() && mayHoldTools(field.Type()) {
					add(s.flow.At(o).Field(field.Name()).Holders())
				}
			}
		}
	}
	return g.held
}

func mayHoldTools(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Struct, *types.Slice, *types.Interface:
		return true
	}
	return false
}

// handedOver reports whether o is, or lies in, something guarded in place.
func (s *survey) handedOver(o *valueflow.Origin) bool {
	return slices.ContainsFunc(s.guards, func(g *guardCall) bool {
		return g.inPlace && slices.ContainsFunc(s.held(g), o.Within)
	})
}

// madeBy returns the function whose result o is or lies in, or nil.
func (s *survey) madeBy(o *valueflow.Origin) *types.Func {
	call := o.Call()
	if call == nil {
		return nil
	}
	if fn := valueflow.Callee(&call.Call); fn != nil {
		return fn
	}
	if callees := s.flow.Callees(call); len(callees) == 1 {
		return valueflow.Object(callees[0])
	}
	return nil
}

// fromGenerated reports whether generated code made o.
func (s *survey) fromGenerated(o *valueflow.Origin) bool {
	fn := s.madeBy(o)
	return fn != nil && s.isGeneratedObject(fn) && !s.isHandlersMethod(fn)
}

// exporter returns the full name of the function or variable that yields o.
func (s *survey) exporter(o *valueflow.Origin) string {
	if global, ok := o.Value.(*ssa.Global); ok {
		return global.String()
	}
	if fn := s.madeBy(o); fn != nil {
		return fn.FullName()
	}
	return ""
}

// elsewhere reports whether o comes from the user's code in a package that
// this survey does not see, so that only check can judge it.
func (s *survey) elsewhere(o *valueflow.Origin) bool {
	if !s.Partial || !o.Unseen() || s.known.Raw[s.exporter(o)] {
		return false
	}
	switch v := o.Value.(type) {
	case *ssa.Parameter:
		return true
	case *ssa.Global:
		return s.known.Packages[v.Pkg.Pkg.Path()]
	}
	fn := s.madeBy(o)
	return fn == nil || fn.Pkg() != nil && (s.known.Packages[fn.Pkg().Path()] || s.given(fn.Pkg()))
}
