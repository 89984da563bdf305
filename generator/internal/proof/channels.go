package proof

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A channel that can carry the subject is an open list of all that was ever sent
// on it. A receive gives any of that, or a value that is not known.

// A transfer is a send, a receive, or one case of a select.
type transfer struct {
	channel ssa.Value
	sent    ssa.Value // nil for a receive
}

func transfers(instr ssa.Instruction) (all []transfer) {
	switch instr := instr.(type) {
	case *ssa.Send:
		all = append(all, transfer{instr.Chan, instr.X})
	case *ssa.UnOp:
		all = append(all, transfer{channel: instr.X})
	case *ssa.Select:
		for _, state := range instr.States {
			all = append(all, transfer{state.Chan, state.Send})
		}
	}
	return all
}

// wait starts an operation on channels. It sends, and lets other code run.
func (r *run) wait(s *state, instr ssa.Instruction) {
	for _, t := range transfers(instr) {
		channel := r.value(s, t.channel)
		if _, followed := s.list(channel); !followed {
			r.release(s, channel)
		}
		if t.sent != nil {
			r.send(s, channel, r.value(s, t.sent))
		}
	}
	_, s.top().receiving = instr.(ssa.Value)
	r.pause(s, Lost)
}

func (r *run) send(s *state, channel, v value) {
	o, followed := s.list(channel)
	if !followed || channel.kind != pointer || !s.reaches(v) {
		r.release(s, v)
		return
	}
	if !slices.ContainsFunc(o.elements(), func(old value) bool { return same(old, v) }) {
		o.content = tuple(append(o.elements(), v)...)
		s.heap[channel.id] = o
	}
}

// receive ends the operation that a function waits in.
func (r *run) receive(s *state) {
	f := s.top()
	f.receiving = false
	instr := f.block.Instrs[f.next-1]
	receives := 0
	for index, t := range transfers(instr) {
		if t.sent != nil {
			continue
		}
		if o, followed := s.list(r.value(s, t.channel)); followed {
			for _, element := range o.elements() {
				r.resume(s.fork(), instr.(ssa.Value), received(instr, index, receives, element))
			}
		}
		receives++
	}
	r.resume(s, instr.(ssa.Value), value{})
}

// received returns the result of an operation whose case at index gets v, after
// some other cases that receive.
func received(instr ssa.Instruction, index, earlier int, v value) value {
	receive, ok := instr.(*ssa.UnOp)
	switch {
	case !ok:
		return tuple(integer(index), boolean(true)).with(path("").to(2+earlier), v)
	case receive.CommaOk:
		return tuple(v, boolean(true))
	}
	return v
}

func isChannel(t types.Type) bool {
	_, ok := t.Underlying().(*types.Chan)
	return ok
}
