// Package logic decides what conditions can and cannot do, with a SAT solver.
//
// A condition is true, false or fails. It is read as CEL's logic over tests of
// subjects, such as args.amount > 1000. The constants that a subject is tested
// against split its values into classes that no test tells apart, and one candidate
// stands for each class. A test of any other form may have any outcome, but the
// same one wherever it stands.
//
// So every real call is among the cases that are searched, and some cases are no
// real call. "Impossible" is therefore a proof, and an example is only a guess.
package logic

import (
	"iter"

	"cel.dev/cel-go/common/ast"
	"github.com/go-air/gini"
	circuit "github.com/go-air/gini/logic"
	"github.com/go-air/gini/z"

	"github.com/guardgen/guardgen/generator/internal/model"
)

// A Condition is a checked expression that gives a bool.
type Condition struct {
	Tree *ast.AST
	// Unquoted are the paths in args at which a string that spells a number or a
	// boolean makes the whole condition fail.
	Unquoted [][]string
	Scope
}

// A Scope is the types of the variables. The conditions of one question share it.
type Scope struct {
	Args, Result, Params, Claims *model.Type
	// Tool and Effect are empty where they are known only at run time.
	Tool, Effect string
	// Unchecked is set where arguments that break their constraints reach the condition.
	Unchecked bool
}

// Can reports whether a condition may have an outcome.
func (c Condition) Can(outcome bool) bool {
	p, outcomes := newProblem(proof, c)
	if outcome {
		return p.satisfiable(outcomes[0].yes)
	}
	return p.satisfiable(outcomes[0].no)
}

// A Gate is a condition with its consequence. A failure always denies.
type Gate struct {
	Condition
	Kind GateKind
}

// A GateKind is what a gate does with its condition.
type GateKind int

// The kinds.
const (
	DenyIf GateKind = iota
	AskIf
	DenyUnless
)

// Loosens reports whether after may decide some call more loosely than before does.
func Loosens(before, after Gate) bool {
	p, looser, _ := loosening(proof, before, after, nil)
	return p.satisfiable(looser)
}

// Examples yields calls that after seems to decide more loosely than before does,
// when the other gates stand beside both. It keeps to values that the schema takes.
func Examples(before, after Gate, others []Gate) iter.Seq[[]Fact] {
	return func(yield func([]Fact) bool) {
		p, looser, othersAllow := loosening(guess, before, after, others)
		goal := p.And(looser, p.usual())
		for {
			// Each example has a solver of its own, as one that has met a
			// contradiction cannot be used again.
			solver := p.solver(goal)
			if solver.Solve() != 1 {
				return
			}
			grant(solver, append(othersAllow, p.plainest()...))
			facts, picks := p.read(solver)
			if !yield(facts) {
				return
			}
			goal = p.And(goal, p.Ands(picks...).Not())
		}
	}
}

// grant moves a solver that has a solution to one with each wish in turn that it can have.
func grant(solver *gini.Gini, wishes []z.Lit) {
	var granted []z.Lit
	for _, wish := range wishes {
		if wish.Var() > solver.MaxVar() {
			continue
		}
		solver.Assume(append(granted, wish)...)
		if solver.Solve() == 1 {
			granted = append(granted, wish)
		}
	}
	solver.Assume(granted...)
	solver.Solve()
}

// plainest returns the lines on which subjects are absent, false or 0, which makes
// for a short example.
func (p *problem) plainest() (lines []z.Lit) {
	for _, s := range p.subjects {
		for _, c := range s.candidates {
			if c.absent && !c.miscased || c.unset || c.value == false || c.value == 0.0 {
				lines = append(lines, c.picked)
			}
		}
	}
	return lines
}

// loosening returns the line on which after is looser, and those on which each other
// gate allows.
func loosening(aim aim, before, after Gate, others []Gate) (_ *problem, looser z.Lit, othersAllow []z.Lit) {
	gates := append([]Gate{before, after}, others...)
	var conditions []Condition
	for _, g := range gates {
		conditions = append(conditions, g.Condition)
	}
	p, outcomes := newProblem(aim, conditions...)
	var denies, allows []z.Lit
	for i, o := range outcomes {
		switch gates[i].Kind {
		case DenyIf:
			denies = append(denies, o.no.Not())
			allows = append(allows, o.no)
		case AskIf:
			denies = append(denies, p.Or(o.yes, o.no).Not())
			allows = append(allows, o.no)
		case DenyUnless:
			denies = append(denies, o.yes.Not())
			allows = append(allows, o.yes)
		}
	}
	noLongerDenied := p.Ands(denies[0], denies[1].Not(), p.Ors(denies[2:]...).Not())
	nowAllowed := p.Ands(allows[0].Not(), allows[1], p.Ands(allows[2:]...))
	return p, p.Or(noLongerDenied, nowAllowed), allows[2:]
}

// A problem is a circuit whose inputs choose a candidate for each subject.
type problem struct {
	*circuit.C
	Scope
	aim      aim
	tree     *ast.AST // of the condition that is being read
	byKey    map[string]*subject
	subjects []*subject
}

// An aim is what a problem is solved for.
type aim int

const (
	// A proof must cover every real call.
	proof aim = iota
	// A guess may leave calls out. So it can apply tests to the candidates that tell
	// apart more values than they stand for, such as matches.
	guess
)

// An outcome has the lines on which a condition is true and false. On neither, it fails.
type outcome struct{ yes, no z.Lit }

// newProblem reads the conditions twice: for their constants, and then as a circuit.
func newProblem(aim aim, conditions ...Condition) (*problem, []outcome) {
	p := &problem{C: circuit.NewC(), Scope: conditions[0].Scope, aim: aim, byKey: map[string]*subject{}}
	for _, c := range conditions {
		p.whole(c)
	}
	for _, s := range p.subjects {
		s.candidates = s.findCandidates(p.Unchecked)
		p.choose(s)
	}
	var outcomes []outcome
	for _, c := range conditions {
		outcomes = append(outcomes, p.whole(c))
	}
	return p, outcomes
}

// choose gives each candidate of a subject a line, of which exactly one is on.
func (p *problem) choose(s *subject) {
	rest := p.T
	for i := range s.candidates {
		here := p.T
		if i < len(s.candidates)-1 {
			here = p.Lit()
		}
		s.candidates[i].picked = p.And(rest, here)
		rest = p.And(rest, here.Not())
	}
}

func (p *problem) solver(goal z.Lit) *gini.Gini {
	solver := gini.NewVc(p.Len(), 4*p.Len())
	consistent := p.sizesAgree()
	p.ToCnf(solver)
	for _, line := range []z.Lit{p.T, consistent, goal} {
		solver.Add(line)
		solver.Add(z.LitNull)
	}
	return solver
}

func (p *problem) satisfiable(goal z.Lit) bool {
	return goal != p.F && p.solver(goal).Solve() == 1
}

// sizesAgree is on when each string is empty just if its size is 0.
func (p *problem) sizesAgree() z.Lit {
	all := p.T
	for _, size := range p.subjects {
		if size.says != HasSize || size.parent.class != text {
			continue
		}
		empty := p.test(size.parent, func(v any) (bool, bool) { return v == "", true })
		zero := p.test(size, func(v any) (bool, bool) { return v == 0.0, true })
		all = p.Ands(all, p.And(empty.yes, zero.no).Not(), p.And(empty.no, zero.yes).Not())
	}
	return all
}

// usual is on when every subject has a value that a trace can give it.
func (p *problem) usual() z.Lit {
	all := p.T
	for _, s := range p.subjects {
		for _, c := range s.candidates {
			if c.unusual {
				all = p.And(all, c.picked.Not())
			}
		}
	}
	return all
}

// A Fact is what an example says of the value at a path, such as args.to.city.
type Fact struct {
	Path []string
	Kind FactKind
	// Value is a bool, a float64 or a string, or an empty list that stands for any
	// other JSON value.
	Value any
}

// A FactKind is what a Fact says.
type FactKind int

// The kinds.
const (
	Is      FactKind = iota // it has the value
	Present                 // it is there, with any value
	Absent
	Miscased // it is there under its name in another case
	HasSize  // size() gives the value
	Contains // the value is an item or a key of it
	Counts   // run.count() gives the value for the tool that ends the path
)

// read returns the facts of a solution, outer values first, and the lines that chose them.
func (p *problem) read(solver *gini.Gini) (facts []Fact, picks []z.Lit) {
	on := func(line z.Lit) bool {
		if line.Var() > solver.MaxVar() { // nothing depends on it
			return line.IsPos()
		}
		return solver.Value(line)
	}
	missing := map[*subject]bool{}
	for _, s := range p.subjects {
		missing[s] = missing[s.parent]
		for _, c := range s.candidates {
			if !on(c.picked) || s.path == nil || missing[s] {
				continue
			}
			picks, missing[s] = append(picks, c.picked), c.absent
			if fact, ok := s.fact(c); ok {
				facts = append(facts, fact)
			}
		}
	}
	return facts, picks
}
