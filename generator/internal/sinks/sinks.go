// Package sinks describes agent frameworks as data: the places where a tool
// enters each of them, and where its name and hints are written.
//
// To support another framework, add a table to [Frameworks] and a file of
// cases to internal/integration/sinks.
package sinks

import (
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// Frameworks lists the known frameworks.
var Frameworks = []*Framework{goSDK, mcpGo, eino, langChain, genkit, fantasy, openAI, anthropic, genAI, goOpenAI, bedrock, ollama}

// A Framework is one module's table.
type Framework struct {
	Name   string // as in the manifest's adapters
	Module string // without a major version
	// Guard is the generated function that guards a server or a list of tools.
	Guard string
	Sinks []Sink
	// Hints says where a tool's definition holds its description and hints.
	Hints map[Hint]Path
}

// HasServer reports whether the framework's tools are guarded by their server.
func (f *Framework) HasServer() bool {
	return slices.ContainsFunc(f.Sinks, func(s Sink) bool { return s.Kind == Server })
}

// A Hint is something that a definition says about its tool.
type Hint string

// The hints, named as in MCP.
const (
	Description Hint = "description"
	ReadOnly    Hint = "readOnlyHint"
	Destructive Hint = "destructiveHint"
	Idempotent  Hint = "idempotentHint"
	OpenWorld   Hint = "openWorldHint"
)

// Kind is what a sink does, which decides when it is a finding.
type Kind int

// The kinds.
const (
	// Define names a tool. It is never a finding by itself.
	Define Kind = iota
	// Option sets Hints on a definition.
	Option
	// Server is a type that the generated Guard function protects as a whole.
	Server
	// NewServer makes a Server; the framework's other functions only pass one on.
	NewServer
	// Serve lets clients call the Server at Host at once.
	Serve
	// Mount wraps the Server at Host for serving later.
	Mount
	// Add puts a tool on the Server at Host, and is a finding unless that is guarded.
	Add
	// Register makes Tools callable, and is a finding unless they are guarded.
	Register
	// Construct makes a tool from the code at Tools.
	Construct
	// Implement is an interface that makes a type a tool.
	Implement
	// Builtin supplies tools whose code is elsewhere.
	Builtin
	// Bypass reaches code past the guard, and is always a finding.
	Bypass
	// Dispatch runs Tools directly.
	Dispatch
	// Lookup hands out a server's handlers, which skip its middleware when called.
	Lookup
	// Client calls a tool on another server.
	Client
	// Loopback connects a client to a server in the same process.
	Loopback
	// Declare advertises Tools to a model for a loop that the program writes.
	Declare
	// Remote runs at the provider or the peer, where no guard can be.
	Remote
	// Middleware installs the functions at Tools around the calls of the Server
	// at Host, or with no Host makes an option that does.
	Middleware
	// Hook has a server run the functions at Tools for a tool call, whatever its guard decides.
	Hook
	// Result is the type of a tool's result, which a Middleware must not make up.
	Result
	// Failure makes or marks a Result that only reports an error.
	Failure
	// Asked is a field in which a model names the tool that it wants run.
	Asked
	// Arguments is a field in which a model gives that tool's arguments.
	Arguments
	// Uncovered is listed and is not a finding.
	Uncovered
)

// A Path selects a value. It starts with the index of an argument, or "recv" for
// the receiver; the value stored in a field counts
// as argument 0. It goes on, after dots, with field names, "[]" for elements,
// "keys" for the keys of a map, "*" for what a pointer points to, and "()" for
// what a function returns.
type Path string

// A Sink is one function, method, field or type of a framework.
type Sink struct {
	Kind Kind
	// Symbol is package.Name or package.Type.Member, with the package relative
	// to the module. Several that differ in the last part are joined by "|".
	Symbol string

	Host  Path // the server
	Tools Path // the tools, or their code
	Name  Path // their names
	Hints map[Hint]Path
	// Options selects the Option values that a definition is built with.
	Options Path
	// Sets maps the fields of a constructor's result to its arguments.
	Sets map[string]int

	// Holder marks Tools as a configuration or an agent, which is judged where
	// its own tools are put in.
	Holder bool
	// Wraps marks a call that only puts Tools in its result, where a Guard
	// function can still get at them.
	Wraps bool
	// Outer marks a Middleware that runs before those that were installed earlier.
	Outer bool
	// Implemented marks an interface method that the program implements. Its
	// first result counts as argument 0.
	Implemented bool
	// Runs is the method that does the work of an Implement. Its Name starts
	// with a method too.
	Runs string

	// If limits the sink to uses where that text may start with one of Prefixes.
	If       Path
	Prefixes []string
	// FixedBy lifts the sink in versions that have this symbol.
	FixedBy string
	// Unless lifts the sink where one of these is set.
	Unless []Path

	// What describes an Uncovered sink, or says why a Bypass is one.
	What string
	// Fix replaces the usual advice in a finding.
	Fix string
}

// A Match is a sink in a program.
type Match struct {
	*Sink
	Framework *Framework
	// Label names the symbol as Go code would: mcp.Server.AddTool.
	Label string
}

var majorVersion = regexp.MustCompile(`^/v[0-9]+(/|$)`)

// Of returns the framework that a package belongs to, and the package's path
// within it.
func Of(importPath string) (*Framework, string) {
	for _, f := range Frameworks {
		if rel, ok := within(importPath, f.Module); ok {
			return f, rel
		}
	}
	return nil, ""
}

// Known reports whether a package belongs to a framework or to an SDK in [Unadapted].
func Known(importPath string) bool {
	framework, _ := Of(importPath)
	sdk, _ := UnadaptedOf(importPath)
	return framework != nil || sdk != nil
}

// DeclaresServer reports whether a package is that of a framework's server.
func DeclaresServer(importPath string) bool {
	framework, rel := Of(importPath)
	return framework != nil && slices.ContainsFunc(framework.Sinks, func(s Sink) bool {
		pkg, _ := s.Symbols()
		return s.Kind == Server && pkg == rel
	})
}

// within returns the path of a package within a module of any major version.
func within(importPath, module string) (string, bool) {
	rest, ok := strings.CutPrefix(importPath, module)
	if !ok || rest != "" && rest[0] != '/' {
		return "", false
	}
	return strings.TrimPrefix(majorVersion.ReplaceAllString(rest, "/"), "/"), true
}

// Symbols returns the package of a sink and each of its Name or Type.Member.
func (s *Sink) Symbols() (pkg string, members []string) {
	pkg, rest, _ := strings.Cut(s.Symbol, ".")
	cut := strings.LastIndex(rest, ".") + 1
	for last := range strings.SplitSeq(rest[cut:], "|") {
		members = append(members, rest[:cut]+last)
	}
	return pkg, members
}

// In returns the sinks that a package declares. Those that its version lacks
// are left out.
func In(pkg *types.Package) map[types.Object]Match {
	framework, rel := Of(pkg.Path())
	if framework == nil {
		return nil
	}
	found := map[types.Object]Match{}
	for i := range framework.Sinks {
		sink := &framework.Sinks[i]
		if in, members := sink.Symbols(); in == rel {
			for _, member := range members {
				if obj := Member(pkg, member); obj != nil {
					found[obj] = Match{sink, framework, pkg.Name() + "." + member}
				}
			}
		}
	}
	return found
}

// Member returns the declaration of Name or Type.Member, or nil.
func Member(pkg *types.Package, symbol string) types.Object {
	name, member, nested := strings.Cut(symbol, ".")
	obj := pkg.Scope().Lookup(name)
	if obj != nil && nested {
		obj, _, _ = types.LookupFieldOrMethod(obj.Type(), true, pkg, member)
	}
	switch obj := obj.(type) {
	case *types.Func:
		return obj.Origin()
	case *types.Var:
		return obj.Origin()
	}
	return obj
}

// Descriptions that several tables share.
const (
	resourceHandler = "resource handler"
	promptHandler   = "prompt handler"
	handOff         = "hand-off to another agent, whose tools are checked where it is built"
	rewrite         = "rewrite of tool names, arguments or results"
	ownLoop         = "tool result from a hand-written loop"
)

// FromRegistry is the advice for tools that a program declares to a model itself.
const FromRegistry = "declare the tools in the manifest, and take their definitions and results from the generated adapter"

// OwnLoop reports whether a sink belongs to a loop over a model's tool calls
// that the program writes itself.
func (s *Sink) OwnLoop() bool { return s.What == ownLoop }
