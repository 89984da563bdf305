package proof

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// value returns what a path knows about an operand.
func (r *run) value(s *state, v ssa.Value) value {
	switch v := v.(type) {
	case *ssa.Const:
		if v.Value == nil {
			return value{kind: zero}.typed(v.Type())
		}
		return value{kind: literal, constant: v.Value}
	case *ssa.Function:
		return value{kind: function, fn: v}
	case *ssa.Global:
		return r.variable(s, v, r.private[v])
	}
	return s.top().values[v]
}

func (r *run) values(s *state, operands []ssa.Value) []value {
	values := make([]value, len(operands))
	for i, operand := range operands {
		values[i] = r.value(s, operand)
	}
	return values
}

// step runs one instruction, and adds the paths that go on from it to the work.
func (r *run) step(s *state, instr ssa.Instruction) {
	if instr == r.subject.At && s.birth == nil {
		r.makeSubject(r.bear(s), instr)
	}
	switch instr := instr.(type) {
	case *ssa.Jump:
		r.jump(s, instr.Block().Succs[0])
	case *ssa.If:
		r.branch(s, instr)
	case *ssa.Return:
		r.leave(s, r.values(s, instr.Results))
	case *ssa.Panic:
		r.unwind(s)
	case *ssa.Call:
		r.call(s, r.callAt(s, instr), instr)
	case *ssa.Go:
		r.start(s, r.callAt(s, instr))
	case *ssa.Defer:
		r.postpone(s, r.callAt(s, instr))
	case *ssa.RunDefers:
		r.runDefers(s)
	case *ssa.Store:
		r.store(s, r.pointer(s, instr.Addr), copiedBy(r.value(s, instr.Val), instr))
		r.resume(s, nil, value{})
	case *ssa.MapUpdate:
		r.update(s, r.pointer(s, instr.Map), r.value(s, instr.Key), r.value(s, instr.Value))
	case *ssa.IndexAddr:
		r.indexAddr(s, instr)
	case *ssa.Lookup:
		r.lookup(s, instr)
	case *ssa.Next:
		r.next(s, instr)
	case *ssa.BinOp:
		r.binary(s, instr)
	case *ssa.TypeAssert:
		r.assert(s, instr)
	case *ssa.Send, *ssa.Select:
		r.wait(s, instr)
	case *ssa.UnOp:
		if instr.Op == token.ARROW {
			r.wait(s, instr)
		} else {
			r.resume(s, instr, r.unary(s, instr))
		}
	case ssa.Value:
		r.resume(s, instr, r.evaluate(s, instr))
	default:
		r.resume(s, nil, value{})
	}
}

func (r *run) makeSubject(s *state, instr ssa.Instruction) {
	if store, ok := instr.(*ssa.Store); ok {
		r.store(s, r.pointer(s, store.Addr), value{kind: subject})
		if s.guardMet {
			s.birth.guards = append(s.birth.guards, instr)
		}
		r.resume(s, nil, value{})
		return
	}
	made := instr.(ssa.Value)
	r.resume(s, made, r.newSubject(s, made.Type()))
}

// copiedBy notes on the subject that a store copies the struct around it.
func copiedBy(v value, store *ssa.Store) value {
	if v.kind != record {
		return v
	}
	return v.mapped(func(part value) value {
		if part.kind == subject {
			part.copied = store
		}
		return copiedBy(part, store)
	})
}

func (r *run) pointer(s *state, v ssa.Value) value { return r.address(s, r.value(s, v), v.Type()) }

// evaluate returns the result of an instruction that has exactly one.
func (r *run) evaluate(s *state, instr ssa.Value) value {
	switch instr := instr.(type) {
	case *ssa.Alloc:
		o := object{content: value{kind: zero}}
		if array, ok := instr.Type().Underlying().(*types.Pointer).Elem().Underlying().(*types.Array); ok {
			o.size = int(array.Len())
		}
		return r.allocate(s, o)
	case *ssa.MakeMap:
		return r.allocate(s, listOf(nil))
	case *ssa.MakeSlice:
		if size, ok := r.value(s, instr.Len).integer(); ok {
			return r.allocate(s, object{content: value{kind: zero}, size: size})
		}
		return r.allocate(s, object{content: tuple(), open: true})
	case *ssa.MakeChan:
		if r.Mentions(instr.Type()) {
			return r.allocate(s, object{content: tuple(), open: true})
		}
	case *ssa.MakeClosure:
		return value{kind: function, fn: instr.Fn.(*ssa.Function), parts: r.values(s, instr.Bindings)}
	case *ssa.MakeInterface:
		return value{kind: box, typ: instr.X.Type(), iface: instr.Type(), parts: []value{r.value(s, instr.X)}}
	case *ssa.ChangeType:
		return r.value(s, instr.X)
	case *ssa.ChangeInterface:
		return r.value(s, instr.X)
	case *ssa.Slice:
		return r.slice(s, instr)
	case *ssa.Extract:
		return r.value(s, instr.Tuple).part(instr.Index)
	case *ssa.Field:
		whole := r.value(s, instr.X)
		if whole.kind == subject || whole.kind == wrapper {
			return r.inside(s, whole, instr.Type())
		}
		return whole.part(instr.Field)
	case *ssa.FieldAddr:
		return r.fieldAddr(s, instr)
	case *ssa.Index:
		if index, ok := r.value(s, instr.Index).integer(); ok && index >= 0 {
			return r.value(s, instr.X).part(index)
		}
	case *ssa.Range:
		over := r.value(s, instr.X)
		if _, ok := s.list(over); ok {
			return value{kind: cursor, id: over.id}
		}
		return over
	}
	r.releaseOperands(s, instr.(ssa.Instruction))
	return r.fresh()
}

func (r *run) releaseOperands(s *state, instr ssa.Instruction) {
	for _, operand := range instr.Operands(nil) {
		if *operand != nil {
			r.release(s, r.value(s, *operand))
		}
	}
}

func (r *run) fieldAddr(s *state, instr *ssa.FieldAddr) value {
	whole := r.pointer(s, instr.X)
	switch whole.kind {
	case pointer:
		whole.path = whole.path.to(instr.Field)
		return whole
	case subject, wrapper:
		return whole
	}
	return r.fresh()
}

func (r *run) unary(s *state, instr *ssa.UnOp) value {
	switch instr.Op {
	case token.NOT:
		return negate(r.value(s, instr.X))
	case token.MUL:
		if global, ok := instr.X.(*ssa.Global); ok && !r.changes[global] {
			switch initial := r.initial[global].(type) {
			case *ssa.Function:
				return r.value(s, initial)
			case *ssa.Const:
				if initial.Value != nil && !isString(initial.Type()) && r.Open == nil { // the linker can set a string
					return r.value(s, initial)
				}
			case *ssa.Call:
				if makesError(valueflow.Callee(&initial.Call)) {
					return r.notNil(s)
				}
			}
		}
		return r.load(s, r.pointer(s, instr.X), instr.Type())
	}
	return r.fresh()
}

func isString(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
}

func (r *run) assert(s *state, instr *ssa.TypeAssert) {
	v := r.value(s, instr.X)
	result, ok := r.fresh(), r.fresh()
	wanted, toInterface := instr.AssertedType.Underlying().(*types.Interface)
	switch {
	case v.kind == subject || v.kind == wrapper:
		result = v
	case v.kind == box && toInterface && types.Implements(v.typ, wanted):
		result, ok = v, boolean(true)
	case v.kind == box && types.Identical(v.typ, instr.AssertedType):
		result, ok = v.parts[0], boolean(true)
	case v.kind == box && len(instr.Parent().TypeArgs()) < instr.Parent().TypeParams().Len():
		r.release(s, v) // the types are not known
	case v.kind == box || v.kind == zero:
		if !instr.CommaOk {
			r.unwind(s)
			return
		}
		result, ok = value{kind: zero}, boolean(false)
	}
	if instr.CommaOk {
		result = tuple(result, ok)
	}
	r.resume(s, instr, result)
}

// jump goes to a successor of the running block.
func (r *run) jump(s *state, to *ssa.BasicBlock) {
	f := s.top()
	live := r.liveIn(to.Parent())[to.Index]
	values := map[ssa.Value]value{}
	for key, v := range f.values {
		if live[key] {
			values[key] = v
		}
	}
	next := 0
	for _, instr := range to.Instrs {
		phi, ok := instr.(*ssa.Phi)
		if !ok {
			break
		}
		values[phi] = r.value(s, phi.Edges[slices.Index(to.Preds, f.block)])
		next++
	}
	f.block, f.next, f.values = to, next, values
	if len(to.Preds) < 2 || r.isNew(s) {
		r.work = append(r.work, s)
	}
}
