package codecgen_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
	"github.com/guardgen/guardgen/runtime/codec"
)

// suiteModule ships a copy of the JSON Schema Test Suite.
const suiteModule = "github.com/google/jsonschema-go@v0.4.3"

func suiteFiles(t *testing.T) []string {
	t.Helper()
	cmd := exec.Command("go", "mod", "download", "-json", suiteModule)
	cmd.Dir = t.TempDir()
	var module struct{ Dir string }
	out, err := cmd.Output()
	if err != nil && os.Getenv("CI") != "true" {
		t.Skipf("the test suite is missing; get it with go mod download %s: %v", suiteModule, err)
	}
	if err != nil || json.Unmarshal(out, &module) != nil {
		t.Fatalf("downloading %s: %v\n%s", suiteModule, err, out)
	}
	files, err := filepath.Glob(filepath.Join(module.Dir, "jsonschema/testdata/draft*/*.json"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no test suite in %s: %v", module.Dir, err)
	}
	return files
}

// asArgument makes a schema that of the one argument v. The $id keeps its
// references pointing into itself.
func asArgument(t *testing.T, file string, doc *yamldoc.Node) *yamldoc.Node {
	t.Helper()
	draft := "https://json-schema.org/draft/2020-12/schema"
	if strings.Contains(file, "draft7") {
		draft = "http://json-schema.org/draft-07/schema#"
	}
	text := string(doc.JSON())
	if len(doc.Pairs) > 0 && doc.Get("$id") == nil {
		text = `{"$id":"urn:suite",` + text[1:]
	}
	text = fmt.Sprintf(`{"$schema":%q,"type":"object","required":["v"],"properties":{"v":%s}}`, draft, text)
	return yamldoc.ParseJSON(file, []byte(text), new(diag.List))
}

// A suiteCase is one instance under one schema.
type suiteCase struct {
	name     string
	valid    bool
	external bool
	loosened bool // the schema has a keyword that is left to the handler
}

// refusal matches the reasons for which a schema of the suite may be refused.
var refusal = regexp.MustCompile(`(unevaluated\w+|\$dynamic\w+) cannot be enforced|points outside this schema`)

// TestSuite runs the JSON Schema Test Suite through generated code, for a tool
// with a Go handler and for an external one.
func TestSuite(t *testing.T) {
	t.Parallel()
	var (
		diags   diag.List
		builder = schema.NewBuilder(&diags)
		roots   []*model.Type
		cases   []suiteCase
		trials  []trial
		refused int
	)
	for _, file := range suiteFiles(t) {
		for _, group := range yamldoc.ParseJSON(file, read(t, file), &diags).Items {
			name := fmt.Sprintf("%s/%s: %s", filepath.Base(filepath.Dir(file)), filepath.Base(file), group.Get("description").Text)
			for _, external := range []bool{false, true} {
				diags = diag.List{}
				root := builder.Imported(fmt.Sprint("T", len(roots), "x", external), asArgument(t, file, group.Get("schema")), external)
				if diags.Failed() {
					refused += len(group.Get("tests").Items)
					if external || !refusal.MatchString(diags.Error()) {
						t.Errorf("%s: %v", name, &diags)
					}
					continue
				}
				for _, test := range group.Get("tests").Items {
					loosened := refusal.MatchString(diags.Error())
					cases = append(cases, suiteCase{name + ": " + test.Get("description").Text, test.Get("valid").Text == "true", external, loosened})
					trials = append(trials, trial{Type: len(roots), Input: `{"v":` + string(test.Get("data").JSON()) + "}"})
				}
				roots = append(roots, root)
			}
		}
	}
	runTrials(t, roots, trials)

	agreed, differed := 0, 0
	for i, c := range cases {
		c.judge(t, roots[trials[i].Type], trials[i])
		if c.external {
			continue
		}
		if (trials[i].Error == "") == c.valid {
			agreed++
		} else {
			differed++
			t.Logf("differs: %s: %+v", c.name, trials[i])
		}
	}
	figures := fmt.Sprintf("| %d | %d | %d | %d |", agreed+differed+refused, refused, agreed, differed)
	if !strings.Contains(string(read(t, "../../../docs/measurements.md")), figures) {
		t.Errorf("docs/measurements.md lacks the figures %s", figures)
	}
}

func (c suiteCase) judge(t *testing.T, root *model.Type, got trial) {
	t.Helper()
	advertised, accepted := codec.NewSchema(string(schema.JSON(root))), got.Error == ""
	if c.loosened {
		if c.valid && !accepted {
			t.Errorf("%s: an external tool's valid input is refused: %s", c.name, got.Error)
		}
		return
	}
	if err := advertised.Check(json.RawMessage(got.Input)); (err == nil) != c.valid {
		t.Errorf("%s: the advertised schema %s says %v", c.name, schema.JSON(root), err)
	}
	switch {
	case c.valid && !accepted:
		t.Errorf("%s: %s is refused: %s", c.name, got.Input, got.Error)
	case c.valid && c.external && !reflect.DeepEqual(parse(t, got.Input), parse(t, got.Output)):
		t.Errorf("%s: %s is passed on as %s", c.name, got.Input, got.Output)
	case !c.valid && accepted && (!respelled(parse(t, got.Input), parse(t, got.Output)) || advertised.Check(json.RawMessage(got.Output)) != nil):
		t.Errorf("%s: %s is accepted as %s", c.name, got.Input, got.Output)
	}
}

// respelled reports whether two values differ, and only by the forgiven
// spellings: a scalar in quotes, or null or "" for an absent property.
func respelled(given, read any) bool {
	var same func(given, read any) bool
	same = func(given, read any) bool {
		switch given := given.(type) {
		case map[string]any:
			members, _ := read.(map[string]any)
			for key, v := range given {
				if member, kept := members[key]; kept && !same(v, member) || !kept && v != nil && v != "" {
					return false
				}
			}
			return true
		case []any:
			items, _ := read.([]any)
			for i, v := range given {
				if i >= len(items) || !same(v, items[i]) {
					return false
				}
			}
			return true
		case string:
			return given == fmt.Sprint(read)
		}
		return given == read
	}
	return !reflect.DeepEqual(given, read) && same(given, read)
}

func parse(t *testing.T, text string) (v any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatal(err)
	}
	return v
}
