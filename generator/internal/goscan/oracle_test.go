package goscan_test

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/goscan"
)

// TestFieldsAgreeWithEncodingJSON draws structs that embed each other and
// fight over a few names. Every Go field holds its own path, so the output of
// encoding/json shows which field won each name, and in what order.
func TestFieldsAgreeWithEncodingJSON(t *testing.T) {
	const structs = 300
	random := rand.New(rand.NewPCG(1, 2))
	tags := []string{"", "", "", "A", "B", "x", "-", "-,", ",omitempty", "a'b"}
	var source, calls strings.Builder
	for i := range structs {
		fmt.Fprintf(&source, "type S%d struct {\n", i)
		for _, name := range []string{"A", "B", "C", "d"} {
			if random.IntN(2) == 0 {
				fmt.Fprintf(&source, "%s string `json:%q`\n", name, tags[random.IntN(len(tags))])
			}
		}
		for j := i - i%6; j < i; j++ {
			if random.IntN(2) == 0 {
				fmt.Fprintf(&source, "%sS%d\n", []string{"", "*"}[random.IntN(2)], j)
			}
		}
		fmt.Fprintf(&source, "}\n//guardgen:tool name=t%03d\nfunc T%[1]d(context.Context, S%[1]d) error { return nil }\n", i)
		fmt.Fprintf(&calls, "show(new(S%d))\n", i)
	}
	dir := extract(t, txtar.Parse([]byte(`-- go.mod --
module m
go 1.26
-- main.go --
package main
import ("context"; "encoding/json"; "os"; "reflect")
func fill(v reflect.Value, path string) {
	switch {
	case !v.CanSet():
	case v.Kind() == reflect.String:
		v.SetString(path)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), path)
	default:
		for i := range v.NumField() { fill(v.Field(i), path+"."+v.Type().Field(i).Name) }
	}
}
func show(p any) { fill(reflect.ValueOf(p).Elem(), ""); json.NewEncoder(os.Stdout).Encode(p) }
func main() {`+calls.String()+"}\n"+source.String())))

	run := exec.Command("go", "run", ".")
	run.Dir = dir
	out, err := run.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	var diags diag.List
	result, err := goscan.Scan(dir, nil, nil, &diags)
	if err != nil || diags.Failed() || len(result.Tools) != structs {
		t.Fatalf("scan: %v\n%s", err, diags.Error())
	}
	for i, want := range strings.Fields(string(out)) {
		var members []string
		for _, f := range result.Tools[i].Args.Fields {
			path := ""
			for _, step := range f.Via {
				path += "." + step.GoName
			}
			members = append(members, fmt.Sprintf("%q:%q", f.Name, path+"."+f.GoName))
		}
		if got := "{" + strings.Join(members, ",") + "}"; got != want {
			t.Errorf("S%d has fields %s, and encoding/json writes %s", i, got, want)
		}
	}
}
