package proof

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// standardEffects lists the functions of the standard library, by FullName or
// by package, whose effect is other than Keeps.
var standardEffects = map[Effect][]string{
	Exits: {
		"os.Exit", "log.Fatal", "log.Fatalf", "log.Fatalln", "log.Panic", "log.Panicf", "log.Panicln",
		"(*log.Logger).Fatal", "(*log.Logger).Fatalf", "(*log.Logger).Fatalln", "runtime.Goexit",
	},
	Reads: {
		"log", "log/slog", "strconv", "context.Background", "context.TODO", "errors.Is", "errors.Join",
		"fmt.Print", "fmt.Printf", "fmt.Println", "fmt.Sprint", "fmt.Sprintf", "fmt.Sprintln", "fmt.Fprint", "fmt.Fprintf", "fmt.Fprintln",
		"slices.Contains", "slices.Index", "maps.Keys", "encoding/json.Marshal", "encoding/json.MarshalIndent",
		"(*sync.Mutex).Lock", "(*sync.RWMutex).Lock", "(*sync.RWMutex).RLock",
		"(*net/http.Server).Shutdown", "(*net/http.Server).Close",
	},
	Wraps: {
		"net/http.NewServeMux", "net/http.StripPrefix", "net/http.TimeoutHandler", "net/http.MaxBytesHandler",
		"(*net/http.CrossOriginProtection).Handler",
	},
	Routes: {
		"net/http.Handle", "net/http.HandleFunc", "(*net/http.ServeMux).Handle", "(*net/http.ServeMux).HandleFunc",
	},
	Listens: {
		"net/http.ListenAndServe", "net/http.ListenAndServeTLS", "net/http.Serve", "net/http.ServeTLS",
		"(*net/http.Server).ListenAndServe", "(*net/http.Server).ListenAndServeTLS", "(*net/http.Server).Serve", "(*net/http.Server).ServeTLS",
		"(net/http.Handler).ServeHTTP", "(net/http.HandlerFunc).ServeHTTP", "(*net/http.ServeMux).ServeHTTP",
		"net/http/httptest.NewServer", "net/http/httptest.NewTLSServer", "(*net/http/httptest.Server).Start", "(*net/http/httptest.Server).StartTLS",
		"net/http/cgi.Serve", "net/http/fcgi.Serve",
	},
	Anything: {"sync", "reflect", "plugin", "net/rpc", "time.Sleep"},
}

var standardByName = func() map[string]Effect {
	byName := map[string]Effect{}
	for effect, names := range standardEffects {
		for _, name := range names {
			byName[name] = effect
		}
	}
	return byName
}()

// standardEffect returns the effect of a function, if it is in the standard library.
func standardEffect(fn *types.Func) (effect Effect, standard bool) {
	if fn.Pkg() == nil { // error.Error
		return Reads, true
	}
	if effect, ok := standardByName[fn.FullName()]; ok {
		return effect, true
	}
	if effect, ok := standardByName[fn.Pkg().Path()]; ok {
		return effect, true
	}
	first, _, _ := strings.Cut(fn.Pkg().Path(), "/")
	return Keeps, slices.Contains(standardRoots, first)
}

// standardRoots are the first elements of the standard library's import paths.
// A module's path need not have a dot, so that is no way to tell them.
var standardRoots = strings.Fields(`archive bufio bytes cmp compress container context crypto database debug embed
	encoding errors expvar flag fmt go hash html image index io iter log maps math mime net os path regexp runtime
	slices sort strings syscall text time unicode unique weak`)

func unlocks(c call) bool {
	fn := valueflow.Callee(c.site.Common())
	return fn != nil && fn.Pkg() != nil && fn.Pkg().Path() == "sync" && strings.HasSuffix(fn.Name(), "Unlock")
}

func makesError(fn *types.Func) bool {
	return fn != nil && (fn.FullName() == "errors.New" || fn.FullName() == "fmt.Errorf")
}

// mayListen reports whether fn refers to code that starts an HTTP server.
func (p *Prover) mayListen(fn *ssa.Function) bool {
	for reached := range closure([]*ssa.Function{fn}, p.refers) {
		for instr := range valueflow.Instructions(reached) {
			site, ok := instr.(ssa.CallInstruction)
			if ok && valueflow.Callee(site.Common()) != nil && standardByName[valueflow.Callee(site.Common()).FullName()] == Listens {
				return true
			}
		}
	}
	return false
}

// callStandard runs the few functions whose results matter to a proof, and
// reports whether fn is one.
func (r *run) callStandard(s *state, c call, fn *types.Func, result ssa.Value) bool {
	args := tuple(c.args...)
	switch name := fn.FullName(); {
	case makesError(fn):
		r.resume(s, result, r.notNil(s))
	case name == "os.Getenv" && args.part(0).kind == literal:
		r.resume(s, result, r.load(s, r.variable(s, args.part(0).constant.ExactString(), false), nil))
	case name == "slices.Clone" || name == "slices.Clip":
		r.resume(s, result, r.concat(s, c.site, c.args))
	case name == "slices.Concat":
		lists, ok := s.list(args.part(0))
		if !ok || lists.open {
			return false
		}
		r.resume(s, result, r.concat(s, c.site, lists.elements()))
	case strings.HasPrefix(name, "(*net/http.ServeMux).Handle") && fn.Name() != "Handler":
		mux := args.part(0)
		if mux.kind != wrapper || len(s.heap[mux.id].shared) > 0 {
			return false
		}
		r.store(s, mux, args.part(2)) // nothing serves this mux yet
		r.resume(s, nil, value{})
	case name == "(*sync/atomic.Pointer[T]).Store" && args.part(0).kind == pointer:
		r.store(s, args.part(0), args.part(1))
		r.resume(s, nil, value{})
	case name == "(*sync/atomic.Pointer[T]).Load" && args.part(0).kind == pointer && !s.heap[args.part(0).id].isShared(args.part(0).path):
		r.resume(s, result, r.load(s, args.part(0), nil))
	case slices.Contains(sorts, name):
		return r.sort(s, c)
	case name == "(*sync.Once).Do":
		r.once(s, c)
	default:
		return false
	}
	return true
}

// once runs sync.Once.Do. A Once that has run is any value but zero.
func (r *run) once(s *state, c call) {
	before := r.load(s, c.args[0], types.Typ[types.Bool])
	if before.kind != zero {
		r.work = append(r.work, s.fork())
	}
	if before.kind == literal {
		return
	}
	r.store(s, c.args[0], boolean(true))
	if f := c.args[1]; f.kind == function && r.Followed(f.fn) {
		r.enter(s, call{site: c.site, callee: f}, nil)
	} else {
		r.apply(s, Anything, call{site: c.site, args: c.args[1:]}, nil)
	}
}
