package celgo

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	_ "cel.dev/expr/conformance/proto2" // the files name these messages
	_ "cel.dev/expr/conformance/proto3"
	conformance "cel.dev/expr/conformance/test"
	"google.golang.org/protobuf/encoding/prototext"

	"github.com/guardgen/guardgen/generator/internal/diag"
)

// conformanceFiles are those about the core language and strings. The others
// are about protocol buffers, extensions and the evaluator's interface.
var conformanceFiles = strings.Fields("basic comparisons conversions fields fp_math integer_math lists logic macros parse plumbing string string_ext timestamps")

// outsideSubset matches the errors for what guardgen says it does not compile.
var outsideSubset = regexp.MustCompile(`not supported`)

func conformanceCases(t *testing.T) (cases []*conformance.SimpleTest) {
	t.Helper()
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "cel.dev/expr").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range conformanceFiles {
		var file conformance.SimpleTestFile
		text := must(os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "tests/simple/testdata", name+".textproto")))
		if err := prototext.Unmarshal(text, &file); err != nil {
			t.Fatal(err)
		}
		for _, section := range file.GetSection() {
			cases = append(cases, section.GetTest()...)
		}
	}
	return cases
}

func expected(c *conformance.SimpleTest) string {
	switch {
	case c.GetResultMatcher() == nil:
		return show(types.True)
	case c.GetValue() == nil:
		return "error"
	}
	v, err := cel.ProtoAsValue(types.DefaultTypeAdapter, c.GetValue())
	if err != nil {
		return "a message"
	}
	return show(v)
}

func TestConformance(t *testing.T) {
	var names Names
	t.Parallel()
	var cases []*conformance.SimpleTest
	var programs []*Program
	var outside, rejected, likeCELGo int
	for _, c := range conformanceCases(t) {
		var diags diag.List
		p := compileDyn(c.GetExpr(), Env{Names: &names}, &diags)
		switch {
		case len(c.GetBindings()) > 0 || c.GetContainer() != "" || outsideSubset.MatchString(diags.Error()) || p == nil && c.GetDisableCheck() && expected(c) != "error":
			outside++
		case p == nil && expected(c) == "error":
			rejected++
		case p == nil:
			t.Errorf("%s: %s does not compile: %s", c.GetName(), c.GetExpr(), diags.Error())
		default:
			cases, programs = append(cases, c), append(programs, p)
		}
	}
	for i, outcomes := range execute(t, programs, struct{}{}) {
		c, got := cases[i], outcomes[0].value
		switch {
		case got == expected(c):
		case got == must(oracle(c.GetExpr()))(nil):
			likeCELGo++
			t.Logf("%s: %s gives %s as in cel-go, and the case expects %s", c.GetName(), c.GetExpr(), got, expected(c))
		default:
			t.Errorf("%s: %s gives %s, want %s", c.GetName(), c.GetExpr(), got, expected(c))
		}
	}
	counts := fmt.Sprintf("| %d | %d | %d | %d |", len(cases)-likeCELGo, rejected, likeCELGo, outside)
	if doc, err := os.ReadFile("../../../docs/measurements.md"); err != nil || !strings.Contains(string(doc), counts) {
		t.Errorf("docs/measurements.md should give the counts %s (%v)", counts, err)
	}
}
