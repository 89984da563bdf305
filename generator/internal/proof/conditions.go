package proof

import (
	"go/constant"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// asTest returns an unknown boolean as a test.
func asTest(v value) value {
	if v.kind == unknown {
		return value{kind: test, id: v.id, constant: constant.MakeBool(true)}
	}
	return v
}

func negate(v value) value {
	if v.kind == literal {
		return boolean(!constant.BoolVal(v.constant))
	}
	v = asTest(v)
	v.negated = !v.negated
	return v
}

// branch takes each side of an if that the path has not ruled out.
func (r *run) branch(s *state, instr *ssa.If) {
	take := func(s *state, side bool) {
		if side {
			r.jump(s, instr.Block().Succs[0])
		} else {
			r.jump(s, instr.Block().Succs[1])
		}
	}
	cond := asTest(r.value(s, instr.Cond))
	if cond.kind == literal {
		take(s, constant.BoolVal(cond.constant))
		return
	}
	if equal, known := s.equals(cond.id, cond.constant); known {
		take(s, equal != cond.negated)
		return
	}
	other := s.fork()
	other.learn(cond.id, fact{cond.constant, true})
	take(other, !cond.negated)
	s.learn(cond.id, fact{cond.constant, false})
	take(s, cond.negated)
}

func (r *run) isNil(s *state, v value) (isNil, known bool) {
	switch v.kind {
	case zero:
		return true, true
	case unknown:
		return s.equals(v.id, nil)
	case pointer:
		return false, s.heap[v.id].grownBy == nil || s.heap[v.id].size > 0
	case subject:
		return false, r.subject.Server
	case wrapper:
		return false, false
	}
	return false, true
}

func (r *run) equal(s *state, instr *ssa.BinOp) value {
	x, y := r.value(s, instr.X), r.value(s, instr.Y)
	if x.kind == zero || x.kind == literal && y.kind != literal {
		x, y = y, x
	}
	switch {
	case x.kind == literal && y.kind == literal:
		return boolean(constant.Compare(x.constant, token.EQL, y.constant))
	case x.kind == unknown && x.id != 0 && (y.kind == literal || y.kind == zero):
		return value{kind: test, id: x.id, constant: y.constant}
	case y.kind == zero && x.kind != record:
		if isNil, known := r.isNil(s, x); known {
			return boolean(isNil)
		}
	case x.kind == subject && y.kind == subject:
		return boolean(true)
	}
	return r.fresh()
}

func (r *run) binary(s *state, instr *ssa.BinOp) {
	x, y := r.value(s, instr.X), r.value(s, instr.Y)
	a, knownX := x.integer()
	b, knownY := y.integer()
	result := r.fresh()
	if outcome, ok := s.compareWithZero(instr, x, y); ok {
		r.resume(s, instr, outcome)
		return
	}
	switch instr.Op {
	case token.EQL:
		result = r.equal(s, instr)
	case token.NEQ:
		result = negate(r.equal(s, instr))
	case token.LSS, token.LEQ, token.GTR, token.GEQ:
		_, fixed := instr.X.(*ssa.Const)
		switch {
		case knownX && knownY:
			result = boolean(constant.Compare(x.constant, instr.Op, y.constant))
		case instr.Op == token.LSS && y.kind == length && !fixed && (knownX && a == 0 || x.kind == cursor && x.id == y.id && x.at == moved):
			r.iterate(s, instr, value{kind: cursor, id: y.id, visited: x.visited})
			return
		case knownX && !fixed: // counting towards an unknown bound would never end
			r.set(s, instr.X, value{})
		}
	case token.ADD, token.SUB:
		if instr.Op == token.SUB {
			b = -b
		}
		if knownX && knownY && a+b <= maxKnown && counts(instr) {
			result = integer(a + b)
		} else if x.kind == cursor && x.at != moved && knownY && b == 1 {
			result = value{kind: cursor, id: x.id, visited: x.visited, at: moved}
		}
	}
	r.resume(s, instr, result)
}

// compareWithZero decides a comparison of the constant 0 with the length of an
// open list that has a known element.
func (s *state) compareWithZero(instr *ssa.BinOp, x, y value) (value, bool) {
	comparisons := []token.Token{token.EQL, token.NEQ, token.LSS, token.LEQ, token.GTR, token.GEQ}
	isZero := func(operand ssa.Value, v value) bool {
		n, known := v.integer()
		_, fixed := operand.(*ssa.Const)
		return fixed && known && n == 0
	}
	isPositive := func(v value) bool {
		o := s.heap[v.id]
		return v.kind == length && len(o.shared) == 0 && o.keys == nil && len(o.content.parts) > 0
	}
	switch {
	case !slices.Contains(comparisons, instr.Op):
	case isZero(instr.X, x) && isPositive(y):
		return boolean(constant.Compare(x.constant, instr.Op, constant.MakeInt64(1))), true
	case isPositive(x) && isZero(instr.Y, y):
		return boolean(constant.Compare(constant.MakeInt64(1), instr.Op, y.constant)), true
	}
	return value{}, false
}

// iterate compares an index that counts up from 0 with the length of an open list.
func (r *run) iterate(s *state, instr *ssa.BinOp, from value) {
	if _, ok := s.list(from); !ok {
		r.set(s, instr.X, value{})
		r.resume(s, instr, value{})
		return
	}
	next, end := s.advances(from)
	for _, c := range next {
		other := s.fork()
		other.top().values[instr.X] = c
		r.resume(other, instr, boolean(true))
	}
	if end {
		r.set(s, instr.X, value{})
		r.resume(s, instr, boolean(false))
	}
}

// counts reports whether a sum steers a loop or picks an element. Others are
// not worth the states that they would tell apart.
func counts(sum *ssa.BinOp) bool {
	steers := func(use ssa.Instruction) bool {
		switch use := use.(type) {
		case *ssa.BinOp:
			return slices.Contains([]token.Token{token.LSS, token.LEQ, token.GTR, token.GEQ}, use.Op)
		case *ssa.IndexAddr, *ssa.Slice:
			return true
		}
		return false
	}
	return slices.ContainsFunc(*sum.Referrers(), func(use ssa.Instruction) bool {
		phi, ok := use.(*ssa.Phi)
		return steers(use) || ok && slices.ContainsFunc(*phi.Referrers(), steers)
	})
}
