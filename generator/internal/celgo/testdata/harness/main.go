// The harness runs each compiled expression on each input, and prints a line
// for each pair: how many allocations it made, and its value or its error.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// Call stands in for guard.Call.
type Call struct{ roles []string }

func (*Call) Principal() string       { return "ann" }
func (c *Call) Roles() []string       { return c.roles }
func (*Call) Calls() int64            { return 3 }
func (*Call) Tainted() bool           { return true }
func (*Call) Count(name string) int64 { return int64(len(name)) }
func (*Call) Now() time.Time          { return time.Unix(1720000000, 0).UTC() }
func (*Call) Tool() string            { return "pay" }
func (*Call) Effect() string          { return "write" }

var (
	call   = &Call{roles: []string{"teller"}}
	params = &Params{Blocked: []string{"a", "eve"}, Cap: 2.5}
	result = &Item{Name: "receipt", Price: 1.5}
)

func run[T any](f func(*Call, *Args, **Item, *Params) (T, error), inputs []Args) {
	for i := range inputs {
		allocs := 0.0
		if len(inputs) == 1 {
			allocs = testing.AllocsPerRun(5, func() { f(call, &inputs[i], &result, params) })
		}
		if v, err := f(call, &inputs[i], &result, params); err != nil {
			fmt.Printf("%v error: %q\n", allocs, err.Error())
		} else {
			fmt.Println(allocs, show(v))
		}
	}
}

func show(v any) string {
	switch v := v.(type) {
	case []any:
		var items []string
		for _, item := range v {
			items = append(items, show(item))
		}
		return "[" + strings.Join(items, " ") + "]"
	case map[string]any:
		return showMap(v)
	case map[any]any:
		return showMap(v)
	case []byte:
		return fmt.Sprintf("bytes(%x)", v)
	case time.Time:
		return v.UTC().Format(time.RFC3339Nano)
	}
	return fmt.Sprintf("%T(%#v)", v, v)
}

func showMap[K comparable](m map[K]any) string {
	var entries []string
	for key, item := range m {
		entries = append(entries, show(key)+":"+show(item))
	}
	slices.Sort(entries)
	return "{" + strings.Join(entries, " ") + "}"
}

func main() {
	var inputs []Args
	if err := json.NewDecoder(os.Stdin).Decode(&inputs); err != nil {
		panic(err)
	}
	runAll(inputs)
}
