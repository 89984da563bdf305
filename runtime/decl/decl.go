// Package decl is the form in which generated code states a manifest to package
// guard. Programs have no need of it.
//
// Its fields are the manifest's keys, and hold the same words.
package decl

import "time"

// UpgradeGuardgenIfUndefinedV2 exists in each runtime that can run version 2 of
// the generated code, which names it so that an older runtime fails the build.
const UpgradeGuardgenIfUndefinedV2 = true

// Enforcement is how a verdict takes effect: the keys mode and on_refusal.
type Enforcement struct {
	Observe bool // record the verdict and go on
	Halt    bool // a refusal ends the run
}

// Policy is the part of a manifest that holds for all tools.
type Policy struct {
	Name string // the package; it prefixes the registry's keys in a store
	Hash string // of the generated policy and schemas
	Enforcement

	Calls, Repeats, Denials int
	Timeout                 time.Duration
	Budgets                 []Budget

	Claims []Claim
	// DenialsMode is the mode of Denials, if a base policy sets that limit.
	DenialsMode *Enforcement

	// Stateful names the tools whose calls stateful policy reads or observes, so
	// that they need a run. With AllStateful every tool is such a one.
	Stateful    []string
	AllStateful bool

	// URLKinds are the kinds whose values are compared as URLs.
	URLKinds []string
}

// A Budget caps a sum. Its numbers are decimal text.
type Budget struct {
	Name          string
	Max, MaxShare string
	Per           string
	Window        time.Duration
}

// Tool is the part of a tool's declaration that is data. The rest is [Stages].
type Tool struct {
	Name        string // a * stands for any text
	Description string
	Effect      string
	Tags        []string
	Schema      string
	ReturnsText bool // the result is declared as a string
	Enforcement

	// Stateful says of one tool what Policy.Stateful says of several.
	Stateful bool
	// ReadsClock is set if an expression reads now.
	ReadsClock bool
	// SharesArgs is set if the body could write through its copy of the arguments.
	SharesArgs bool

	Roles           []string
	After, NotAfter []Order
	Approval        bool
	Remember        *Remember // of the asks that Approval and Commands make

	Calls, Concurrent, Rate int
	RateWindow, Timeout     time.Duration

	Trusted         bool
	Secrecy, Egress string

	MoreRoles  []RoleList
	MoreLimits []Limit
	// Modes holds the gates whose mode is not the tool's, as they come from a base
	// policy or a group. A key is a gate's name, such as "limits.calls" or "after login".
	Modes map[string]Enforcement

	Redact     Masker // nil if nothing is masked
	ResultSize int    // limits.result

	// Marks is the table into which the values of Stages.Collect point.
	Marks []Mark
}

// Remember lets an approver extend a yes to the later calls of a run that have
// equal values of these arguments.
type Remember struct{ Arguments []string }

// Order relates a tool to earlier calls of another, with equal values of the
// argument Key if there is one.
type Order struct {
	Tool, Key string
	Or        []string // in After, the tools that serve as well as Tool
}

// A Mark is the policy on one argument.
type Mark struct {
	Path          string
	Secret        bool
	Origin, Links string
	Words         string
	Key           bool // some Order has this argument as its key
	// Defaults are the values that an absent argument takes, which need no origin.
	Defaults []string

	// Confine tests the value against the Allowed entries of within, except or hosts,
	// which Rule names. CheckEntry tests an entry, as it may come from a param.
	Rule       string
	Confine    func(value string, allowed []string) error
	Allowed    []string
	CheckEntry func(entry string) error

	// Names is set on a Key that is a path. It returns the file that the path
	// leads to, and then any other name by which a ban knows it.
	Names func(path string) []string

	// Judge returns what Commands does not allow in a command line.
	Commands *Commands
	Judge    func(line string, policy Commands) []Finding
}
