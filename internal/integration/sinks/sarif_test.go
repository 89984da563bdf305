package sinks

import (
	"go/constant"
	"go/types"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/xeipuuv/gojsonschema"
	"golang.org/x/tools/go/packages"
)

// sarifSchema returns the OASIS schema, which go-sarif holds in an unexported
// constant. Its own Validate would judge a re-encoding and not the real output.
func sarifSchema(t *testing.T) gojsonschema.JSONLoader {
	mode := packages.NeedTypes | packages.NeedSyntax | packages.NeedImports
	pkgs, err := packages.Load(&packages.Config{Mode: mode}, "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif")
	if err != nil {
		t.Fatal(err)
	}
	return gojsonschema.NewStringLoader(constant.StringVal(pkgs[0].Types.Scope().Lookup("schema").(*types.Const).Val()))
}

func TestSARIFIsValid(t *testing.T) {
	schema := sarifSchema(t)
	m := newModule(t, ".")
	for findings, code := range []string{
		`package m`,
		`package m; import "github.com/modelcontextprotocol/go-sdk/mcp"; func F() { mcp.NewServer(nil, nil) }`,
	} {
		m.write("a b#é.go", code)
		out, stderr, exit := m.run(guardgen, "check", "--format", "sarif")
		result, err := gojsonschema.Validate(schema, gojsonschema.NewStringLoader(out))
		if err != nil || !result.Valid() || exit != findings {
			t.Fatalf("exit %d: %v %v\n%s%s", exit, err, result, out, stderr)
		}
		log, err := sarif.FromString(out)
		if err != nil || len(log.Runs[0].Results) != findings {
			t.Fatalf("want %d results: %v\n%s", findings, err, out)
		}
		if rules := log.Runs[0].Tool.Driver.Rules; len(rules) < findings {
			t.Errorf("the finding has no rule:\n%s", out)
		}
		for _, rule := range log.Runs[0].Tool.Driver.Rules {
			if rule.FullDescription == nil || *rule.FullDescription.Text == "" || rule.Help == nil || *rule.Help.Text == "" {
				t.Errorf("%s lacks the fullDescription or the help that GitHub asks for", *rule.ID)
			}
		}
		for _, r := range log.Runs[0].Results {
			if uri := *r.Locations[0].PhysicalLocation.ArtifactLocation.URI; uri != "a%20b%23%C3%A9.go" {
				t.Errorf("uri = %s", uri)
			}
		}
	}
}
