package survey

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

const (
	guardPackage = runtimePackages + "guard"
	bindPackage  = runtimePackages + "bind"
)

// registryBuilders are the functions with which generated code builds a registry.
var registryBuilders = []string{
	bindPackage + ".New", bindPackage + ".Add", bindPackage + ".Open", guardPackage + ".NewRegistry", guardPackage + ".Bind",
}

// handlersOf returns a registry's Handlers, or nil if it is out of sight.
func (s *survey) handlersOf(r *Registry) types.Type {
	if pkg := s.visible[r.Package]; pkg != nil && pkg.Scope().Lookup("Handlers") != nil {
		return pkg.Scope().Lookup("Handlers").Type()
	}
	return nil
}

func (s *survey) isHandlersMethod(fn *types.Func) bool {
	recv := fn.Signature().Recv()
	return recv != nil && types.IsInterface(recv.Type()) && s.isGeneratedObject(fn)
}

func (s *survey) isBody(fn *types.Func) bool {
	_, ok := s.bodies()[fn.FullName()]
	return ok
}

// mayUseBodies reports whether fn is a body, or a check that Handlers lists
// beside them. Either runs only as part of a guarded call.
func (s *survey) mayUseBodies(fn *types.Func) bool {
	recv := fn.Signature().Recv()
	return s.isBody(fn) || recv != nil && slices.ContainsFunc(s.registries(), func(r *Registry) bool {
		handlers := s.handlersOf(r)
		return handlers != nil && method(handlers, nil, fn.Name()) != nil &&
			slices.ContainsFunc(s.implementers(handlers, method(handlers, nil, fn.Name())), func(t types.Type) bool {
				m := method(t, nil, fn.Name())
				return m != nil && m.Origin() == fn
			})
	})
}

// bodies maps the FullName of each body to its tool: code-first functions, the
// methods of Handlers, and the methods that implement those.
func (s *survey) bodies() map[string]string {
	if s.knownBodies != nil {
		return s.knownBodies
	}
	s.knownBodies = map[string]string{}
	for _, r := range s.registries() {
		handlers := s.handlersOf(r)
		for _, d := range r.Tools {
			name, declared := strings.CutPrefix(d.Body, "Handlers.")
			if d.Body != "" && !declared {
				s.knownBodies[d.Body] = d.Name
				_, name, _ = strings.Cut(d.Body, ").") // a method is in Handlers too
			}
			if handlers == nil || name == "" || method(handlers, nil, name) == nil {
				continue
			}
			s.knownBodies[method(handlers, nil, name).FullName()] = d.Name
			for _, t := range s.implementers(handlers, method(handlers, nil, name)) {
				if m := method(t, nil, name); m != nil && !s.isGeneratedObject(m) {
					s.knownBodies[m.Origin().FullName()] = d.Name
				}
			}
		}
	}
	return s.knownBodies
}

// implementers returns the types that serve as Handlers. A type that merely
// has the methods counts only if m takes generated types, which is no accident.
func (s *survey) implementers(handlers types.Type, m *types.Func) []types.Type {
	var found []types.Type
	for _, box := range s.flow.Boxes() {
		if types.Identical(box.Type(), handlers) {
			found = append(found, box.X.Type())
		}
	}
	if !slices.ContainsFunc(slices.Collect(m.Signature().Params().Variables()), func(v *types.Var) bool {
		return namedOf(v.Type()) != nil && s.isGeneratedObject(namedOf(v.Type()).Obj())
	}) {
		return found
	}
	return append(found, s.withMethodsOf(handlers)...)
}

// withMethodsOf returns the declared types that implement Handlers. It searches
// once, as it is asked for every tool.
func (s *survey) withMethodsOf(handlers types.Type) []types.Type {
	found, searched := s.implementing[handlers]
	if searched {
		return found
	}
	for _, pkg := range s.visible {
		if !s.given(pkg) && !s.known.Packages[pkg.Path()] {
			continue
		}
		for _, name := range pkg.Scope().Names() {
			if t, ok := pkg.Scope().Lookup(name).(*types.TypeName); ok && !types.IsInterface(t.Type()) && implements(t.Type(), handlers) {
				found = append(found, t.Type())
			}
		}
	}
	s.implementing[handlers] = found
	return found
}

// checkBodies reports uses of tool bodies, and of the parts of a registry, in
// code that the user wrote.
func (s *survey) checkBodies() {
	named := map[token.Pos]bool{} // the ends of the names of bodies
	for src := range s.sources {
		for _, decl := range src.file.Decls {
			inBody := false
			if fn, ok := decl.(*ast.FuncDecl); ok {
				obj, _ := src.Info.Defs[fn.Name].(*types.Func)
				inBody = obj != nil && s.mayUseBodies(obj)
				s.checkDirective(fn, obj != nil && s.isBody(obj))
			}
			if len(s.registries()) == 0 && s.visible[guardPackage] == nil && s.visible[bindPackage] == nil {
				continue
			}
			for n := range ast.Preorder(decl) {
				if id, ok := n.(*ast.Ident); ok && !inBody && len(s.bodies()) > 0 {
					if fn, ok := src.Info.Uses[id].(*types.Func); ok {
						named[id.End()] = s.checkBodyUse(id, fn.Origin())
					}
				}
				s.checkHandMade(src, n)
			}
		}
	}
	if len(s.bodies()) > 0 {
		s.checkBodiesBehindInterfaces(named)
	}
}

const bodyMessage = "%s is the body of tool %q, and using it here skips the guard; call the tool on the generated Tools instead"

func (s *survey) checkBodyUse(id *ast.Ident, fn *types.Func) bool {
	tool, ok := s.bodies()[fn.FullName()]
	if ok {
		s.report(RuleBody, id.Pos(), tool, nil, bodyMessage, shortName(fn), tool)
	}
	return ok
}

// checkBodiesBehindInterfaces reports calls of a body through an interface of
// the user's own, which may be the constraint of a type parameter.
func (s *survey) checkBodiesBehindInterfaces(named map[token.Pos]bool) {
	names := map[string]bool{}
	for name := range s.bodies() {
		names[name[strings.LastIndex(name, ".")+1:]] = true
	}
	for _, fn := range s.flow.Funcs() {
		outer := fn
		for outer.Parent() != nil {
			outer = outer.Parent()
		}
		if obj := valueflow.Object(outer); obj != nil && outer.Syntax() != nil && s.mayUseBodies(obj) {
			continue
		}
		for instr := range valueflow.Instructions(fn) {
			call, ok := instr.(ssa.CallInstruction)
			if !ok {
				continue
			}
			called := valueflow.Callee(call.Common())
			instance := len(outer.TypeArgs()) > 0 && outer.Syntax() != nil
			if called == nil || !names[called.Name()] || named[call.Common().Pos()] || !instance && (!call.Common().IsInvoke() || s.isBody(called)) {
				continue
			}
			for _, callee := range s.flow.Callees(call) {
				if obj := valueflow.Object(callee); obj != nil && s.isBody(obj) {
					tool := s.bodies()[obj.FullName()]
					s.report(RuleBody, s.start(s.flow.Pos(instr)), tool, nil, bodyMessage, shortName(obj), tool)
				}
			}
		}
	}
}

// checkDirective reports a code-first tool that no registry has picked up.
func (s *survey) checkDirective(fn *ast.FuncDecl, isBody bool) {
	if isBody || s.Partial || fn.Doc == nil {
		return
	}
	for _, comment := range fn.Doc.List {
		if strings.HasPrefix(comment.Text+" ", "//guardgen:tool ") {
			s.report(RuleUndeclared, fn.Name.Pos(), fn.Name.Name, nil, "%s is marked //guardgen:tool, but no generated code declares it; "+
				"list its package under scan in guardgen.yaml and run go generate", fn.Name.Name)
		}
	}
}

// checkHandMade reports a registry that does not come from the generated New.
func (s *survey) checkHandMade(src source, n ast.Node) {
	if strings.HasPrefix(src.Types.Path(), runtimePackages) {
		return
	}
	var made types.Type
	switch n := n.(type) {
	case *ast.Ident:
		if fn, ok := src.Info.Uses[n].(*types.Func); ok && isOfRuntime(fn) && slices.Contains(registryBuilders, fn.FullName()) {
			s.report(RuleRegistry, n.Pos(), fn.Name(), nil, "%s is for generated code: a registry built by hand has none of the manifest's policy; "+
				"declare the tool in guardgen.yaml and use the generated New", shortName(fn))
		}
	case *ast.CompositeLit:
		made = src.Info.TypeOf(n)
		if namedOf(made) != nil {
			made = namedOf(made)
		}
	case *ast.ValueSpec:
		if len(n.Values) == 0 {
			made = src.Info.TypeOf(n.Type)
		}
	case *ast.StructType:
		for _, field := range n.Fields.List {
			if s.isRegistryType(src.Info.TypeOf(field.Type)) {
				made = src.Info.TypeOf(field.Type)
			}
		}
	case *ast.CallExpr:
		if id, ok := ast.Unparen(n.Fun).(*ast.Ident); ok && src.Info.Uses[id] == types.Universe.Lookup("new") {
			made = src.Info.TypeOf(n.Args[0])
		}
	}
	if s.isRegistryType(made) {
		name := namedOf(made).Obj().Pkg().Name() + "." + namedOf(made).Obj().Name()
		s.report(RuleRegistry, n.Pos(), name, nil, "this %s is built by hand and has none of the manifest's tools or policy; "+
			"hold the pointer that the generated New returns", name)
	}
}

func isOfRuntime(fn *types.Func) bool {
	return fn.Pkg() != nil && strings.HasPrefix(fn.Pkg().Path(), runtimePackages)
}

func (s *survey) isRegistryType(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return false
	}
	obj := named.Obj()
	return obj.Name() == "Tools" && s.isGeneratedObject(obj) || obj.Name() == "Registry" && obj.Pkg().Path() == guardPackage
}
