package survey

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// acts reports whether a call leads to a function out of sight that counts as acting.
func (s *survey) acts(call ssa.CallInstruction, acting func(*types.Func) bool) bool {
	seen := map[*ssa.Function]bool{}
	for queue := []ssa.CallInstruction{call}; len(queue) > 0; queue = queue[1:] {
		common := queue[0].Common()
		if _, builtin := common.Value.(*ssa.Builtin); builtin {
			continue
		}
		callees := slices.DeleteFunc(s.flow.Callees(queue[0]), func(fn *ssa.Function) bool { return !s.flow.Inside(fn) })
		if len(callees) == 0 && acting(valueflow.Callee(common)) {
			return true
		}
		for _, fn := range callees {
			if seen[fn] {
				continue
			}
			seen[fn] = true
			for instr := range valueflow.Instructions(fn) {
				if inner, ok := instr.(ssa.CallInstruction); ok {
					queue = append(queue, inner)
				}
			}
		}
	}
	return false
}

// mayAct reports whether a function may do more than compute, print and ask.
func (s *survey) mayAct(fn *types.Func) bool {
	_, harmless := s.harmless(fn)
	return !harmless && !onlyShows(fn)
}

// outward lists the packages with which a program runs or changes things outside itself.
var outward = []string{"database/sql", "net/rpc", "net/smtp", "os/exec", "plugin", "syscall"}

// outwardFuncs lists such functions of packages that have other uses too.
var outwardFuncs = []string{
	"os.Create", "os.OpenFile", "os.WriteFile", "os.Remove", "os.RemoveAll", "os.Rename", "os.Mkdir", "os.MkdirAll",
	"net.Dial", "net.DialTimeout", "(*net.Dialer).Dial", "(*net.Dialer).DialContext", "net.Listen", "(net.Conn).Write",
	"net/http.Get", "net/http.Post", "net/http.PostForm", "net/http.NewRequest", "net/http.NewRequestWithContext",
	"(*net/http.Client).Do", "(*net/http.Client).Get", "(*net/http.Client).Post", "(reflect.Value).MethodByName",
}

// reachesOut reports whether a function surely acts.
func reachesOut(fn *types.Func) bool {
	if fn == nil || fn.Pkg() == nil {
		return false
	}
	return slices.Contains(outward, fn.Pkg().Path()) || slices.Contains(outwardFuncs, fn.FullName())
}

// sendsOut reports whether a function hands its arguments to another program.
func sendsOut(fn *types.Func) bool {
	return reachesOut(fn) && slices.Contains([]string{"net/http", "net/rpc", "os/exec"}, fn.Pkg().Path())
}

// changesSystem reports whether a function runs a program or removes a file.
// Code that only decides on a call, or records it, has no need to.
func changesSystem(fn *types.Func) bool {
	return fn != nil && slices.Contains([]string{"os/exec.Command", "os/exec.CommandContext", "(*os/exec.Cmd).Run", "os.Remove", "os.RemoveAll"}, fn.FullName())
}
