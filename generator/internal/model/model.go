// Package model is the resolved description of one registry. The stages that
// read the manifest and Go code build it; the emitter, the analyzer and the
// reports only read it.
package model

import (
	"go/types"
	"time"

	"github.com/guardgen/guardgen/generator/internal/diag"
)

// A Registry is everything that one package declares.
type Registry struct {
	Dir        string // absolute
	Manifest   string // the manifest's path; empty if there is none
	Package    string
	Name       string // its namespace in a store; by default the package
	ImportPath string // empty outside a module

	// Tags are the build tags under which Go code was read. Files are the
	// package's hand-written files, and Declared their package-level names.
	Tags     []string
	Files    []string
	Declared map[string]diag.Pos

	// Generated holds the exported names that the schemas and params take.
	Generated map[string]bool

	Adapters []Ref
	Tools    []*Tool // in order of name
	Types    []*Type // the manifest's named schemas
	Params   *Type   // an Object named Params; nil if none is declared
	Rules    []*Rule // for every tool
	Budgets  []*Budget
	Limits   RunLimits
	Claims   *Type    // an Object; nil if none is declared
	Bases    []*Layer // each before the files that extend it
	// DenialsMode is the mode of Limits.Denials, if a base sets that limit.
	DenialsMode *Mode

	Observe bool // mode: observe
	Halt    bool // on_refusal: halt

	// Upstreams are the servers behind a gateway, in the manifest's order.
	Upstreams []Upstream
	// Pins are the tools of its snapshot that it serves, by name.
	Pins map[string]Pin

	// Registrars are the user's own registration functions, for the analyzer.
	Registrars []Registrar
	// StrictFlow turns the warnings of flow analysis into failures.
	StrictFlow bool
}

// A Registrar is a function or method through which tools reach a framework
// that the analyzer does not know.
type Registrar struct {
	Func    Ref // importpath.Name or importpath.Type.Method
	NameArg int // the index of the tool's name among the arguments, or -1
}

// Levels are the degrees of secrecy, in rising order.
var Levels = []string{"public", "internal", "confidential", "restricted"}

// Source is the way in which a tool is declared.
type Source int

// The sources.
const (
	ManifestFirst Source = iota
	CodeFirst
	External
)

// A Tool is one declared tool and its policy.
type Tool struct {
	Name        string // an External tool's may hold * as a wildcard
	GoName      string
	Pos         diag.Pos
	Description string
	Source      Source
	Effect      string // read, write or destructive
	Tags        []string

	// Imported is set when the schema comes from a saved tools/list result.
	Imported bool
	// Remote marks an External tool that no Go code in the module registers.
	Remote bool

	Args   *Type // an Object, or a Pointer to one in the user's code
	Result *Type // nil for a Func that returns only an error
	Func   *Func // CodeFirst only

	Observe, Halt bool
	Roles         []string
	Rules         []*Rule
	Approval      bool
	Remember      *Remember // of the ask that Approval makes
	Checks        []Check
	Limits        ToolLimits
	After         []Order
	NotAfter      []Order
	Spends        []Named // budget name and amount
	Ensures       []*Rule

	Trusted bool
	Secrecy string  // of the result; empty for public
	Egress  string  // empty if the tool sends nothing out
	Vouches []Named // kind and values

	Sets   []Named // argument and value
	Redact []Redaction

	// The fields above hold all that the tool's entry, its groups and the bases
	// give it. These are the gates that do not fit there.
	MoreRoles  []RoleList
	MoreLimits []Limit
	// Origins holds the gates that a base or a group has a part in, by name: approval,
	// egress, secrecy, trust, limits.KEY, run.KEY, after TOOL, not_after TOOL,
	// checks NAME, spends BUDGET, vouches KIND, set ARGUMENT, and the key of a mark,
	// which stands for all marks with that key. Rules, lists of roles, further limits
	// and redactions carry their own.
	Origins map[string]Origin
}

// A Check is one of the user's own predicates over a tool's arguments.
type Check struct {
	Ref
	// Method is its name in Handlers. Tools with the same Go type of arguments
	// share a check's method.
	Method string
}

// Func is the body of a code-first tool.
type Func struct {
	Object    *types.Func
	TakesArgs bool
}

// Expr is CEL source where the user wrote it.
type Expr struct {
	Text string
	// Locate maps a byte offset in Text to its place in the manifest.
	Locate func(offset int) diag.Pos
}

// Named is an expression under a name.
type Named struct {
	Ref
	Expr Expr
}

// A Rule denies or asks when its expression is true. In Ensures it withholds
// the result when its expression is false.
type Rule struct {
	ID       string
	Pos      diag.Pos
	Expr     Expr
	Reason   string
	Ask      bool
	Remember *Remember

	Observe, Halt *bool // nil to follow the tool
	From          *Layer
}

// Remember lets an approver extend a yes to the later calls of a run that have
// equal values of these arguments. Where it is nil, a yes serves once.
type Remember struct {
	Arguments []Ref
	// Imposed names those whose commands spare no call the ask of approval: a base
	// names them, or one of the layers that ask for approval does not.
	Imposed []string
}

// Names returns those of the arguments.
func (r *Remember) Names() []string {
	names := make([]string, len(r.Arguments))
	for i, argument := range r.Arguments {
		names[i] = argument.Name
	}
	return names
}

// Order is an entry of after or not_after. With a key, both tools have that
// argument, and only calls with equal values are related.
type Order struct {
	Tool, Key Ref
	Or        []Ref // in after, the tools that serve as well as Tool
}

// RunLimits bound one run. Zero is no limit.
type RunLimits struct {
	Calls, Repeats, Denials int
	Timeout                 time.Duration
}

// ToolLimits bound one tool. Zero is no limit.
type ToolLimits struct {
	Calls, Concurrent int
	Rate              int
	RateWindow        time.Duration
	Timeout           time.Duration
	Result            int // in bytes
}

// A Budget caps the sum of what calls spend.
type Budget struct {
	Ref
	Max      string // decimal text
	MaxShare string // decimal text; empty for 1
	Per      string // run, principal or global
	Window   time.Duration
}
