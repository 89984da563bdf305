package manifest

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
	"github.com/guardgen/guardgen/internal/testenv"
)

// A vocabulary holds sets of words: the keys of an object, or a key's choices.
type vocabulary map[string]bool

func (v vocabulary) add(words ...string) {
	v[strings.Join(slices.Sorted(slices.Values(words)), " ")] = true
}

func (v vocabulary) fromSchema(node any) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			v.fromSchema(item)
		}
	case map[string]any:
		if properties, ok := node["properties"].(map[string]any); ok && node["additionalProperties"] == false {
			v.add(slices.Collect(maps.Keys(properties))...)
		}
		if word, ok := node["const"].(string); ok {
			v.add(word)
		}
		if enum, ok := node["enum"].([]any); ok {
			var words []string
			for _, word := range enum {
				words = append(words, word.(string))
			}
			v.add(words...)
		}
		v.fromSchema(slices.Collect(maps.Values(node)))
	}
}

// fromParser reads this package's source for its tables of keys and choices.
func (v vocabulary) fromParser(t *testing.T) {
	files, _ := filepath.Glob("*.go")
	files = append(files, filepath.Join("..", "schema", "commands.go"))
	var gates, policy []string // the keys that several objects share
	var tables [][]string
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for n := range ast.Preorder(file) {
			var exprs []ast.Expr
			if lit, ok := n.(*ast.CompositeLit); ok && (isName(lit.Type, "keys") || isName(lit.Type, "Keys")) {
				for _, element := range lit.Elts {
					exprs = append(exprs, element.(*ast.KeyValueExpr).Key)
				}
			} else if call, ok := n.(*ast.CallExpr); ok && isName(call.Fun, "Choice") && !call.Ellipsis.IsValid() {
				exprs = call.Args[2:]
			}
			var words []string
			for _, expr := range exprs {
				word, _ := strconv.Unquote(expr.(*ast.BasicLit).Value)
				words = append(words, word)
			}
			if slices.Contains(words, "reason") { // rules and ensures add to these
				v.add(append(words, "deny", "ask", "remember")...)
				v.add(append(words, "holds")...)
			} else if slices.Contains(words, "roles") {
				gates = words
			} else if slices.Contains(words, "extends") {
				policy = words
			} else if words != nil {
				tables = append(tables, words)
			}
		}
	}
	for _, words := range tables {
		switch {
		case slices.Contains(words, "effect"), slices.Contains(words, "match"):
			v.add(append(words, gates...)...)
		case slices.Contains(words, "tools"):
			v.add(append(words, policy...)...)
		default:
			v.add(words...)
		}
	}
	v.add(Adapters...)
	v.add(model.Levels...)
}

func isName(expr ast.Expr, name string) bool {
	if selector, ok := expr.(*ast.SelectorExpr); ok {
		expr = selector.Sel
	}
	id, ok := expr.(*ast.Ident)
	return ok && id.Name == name
}

func TestSchemaEqualsTheParser(t *testing.T) {
	var doc any
	if err := json.Unmarshal([]byte(Schema), &doc); err != nil {
		t.Fatal(err)
	}
	inSchema, inParser := vocabulary{}, vocabulary{}
	inSchema.fromSchema(doc)
	inParser.fromParser(t)
	if !maps.Equal(inSchema, inParser) {
		t.Errorf("the schema has\n%q\nand the parser\n%q", slices.Sorted(maps.Keys(inSchema)), slices.Sorted(maps.Keys(inParser)))
	}

	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("mem:manifest", doc); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("mem:manifest")
	manifests, _ := filepath.Glob(filepath.Join(testenv.Root(), "examples", "*", Name))
	fixtures, _ := filepath.Glob(filepath.Join(testenv.Root(), "runtime", "internal", "fixture", "*", Name))
	for _, path := range append(manifests, fixtures...) {
		root, err := yamldoc.Read(path, new(diag.List))
		if err == nil {
			err = json.Unmarshal(root.JSON(), &doc)
		}
		if err == nil {
			err = schema.Validate(doc)
		}
		if err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestLargeManifestIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, Name), []byte("version: 1\n"+strings.Repeat("# padding\n", 1<<21)), 0o600); err != nil {
		t.Fatal(err)
	}
	var diags diag.List
	if f, err := Read(dir, &diags); f != nil || err != nil || !strings.Contains(diags.Error(), "over 16 MiB") {
		t.Errorf("got %v, %v", err, &diags)
	}
}
