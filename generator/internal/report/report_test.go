package report

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/generator/internal/build"
	"github.com/guardgen/guardgen/generator/internal/flowcheck"
	"github.com/guardgen/guardgen/generator/internal/model"
)

const manifest = `version: 1
adapters: [mcp]
gateway: {files: {command: [serve], allow: [resources]}}
on_refusal: halt
limits: {timeout: 1m, denials: 3, calls: 9, repeats: 2}
budgets: {bytes: {max: 9, per: principal, window: 1h, max_share: 0.5}}
rules: [{id: late, deny: run.calls > 5, on_refusal: continue}]
tools:
  look:
    external: true
    effect: read
    mode: observe
    rules: [{id: watched, deny: run.tainted}, {id: held, deny: run.tainted, mode: enforce, on_refusal: continue}]
  put:
    external: true
    effect: write
    roles: [staff]
    args:
      path: {type: string, within: [/srv], origin: file}
      text: {type: string, links: url, secret: true}
    not_after: [look]
    checks: [has_room]
    egress: public
    limits: {calls: 2, concurrent: 1, rate: 3/1m, timeout: 5s}
    spends: {bytes: size(args.text)}
    approval: always
    ensures: [{id: done, holds: result.ok == true}]
    vouches: {file: args.path}
`

func TestEveryGateIsListedInOrder(t *testing.T) {
	_, page := reportOn(t, manifest)
	rest := page
	for _, want := range []string{
		"files is allowed resources, which no policy covers",
		"## look (read, only observed)", "watched: deny if run.tainted (only observed)", "held: deny if run.tainted (enforced)",
		"## put (write)", "ends after 1m0s", "halts after 3 refusals", "halts when this tool is refused", "one of staff", "args.text is secret",
		"not after look", "5 (the run goes on)", "args.path is within /srv", "the check has_room", "the origin file", "the origin url",
		"at most public data", "9 calls of all tools", "2 calls in a run", "2 equal calls", "1 calls at once", "3 calls in 1m0s",
		"(max 9, per principal, window 1h0m0s, max_share 0.5)", "a human approves", "times out after 5s", "done: result.ok == true (halts the run)",
		"untrusted and public", "vouches for args.path as file",
	} {
		var found bool
		_, rest, found = strings.Cut(rest, want)
		if !found {
			t.Fatalf("%q is missing or out of order in:\n%s", want, page)
		}
	}
}

func TestALargeDrawingStaysShort(t *testing.T) {
	reg := new(model.Registry)
	for i := range 150 {
		reg.Tools = append(reg.Tools, &model.Tool{Name: fmt.Sprintf("t%03d", i), Effect: "write", Args: &model.Type{Kind: model.Object}})
	}
	reg.Tools[149].After = []model.Order{{Tool: model.Ref{Name: "t000"}}}
	var labels []string
	for _, b := range (&Report{Edges: edges(reg, flowcheck.Paths(reg))}).draw().Boxes {
		labels = append(labels, b.Label)
	}
	if got := strings.Join(labels, "|"); len(labels) != 20 || !strings.HasSuffix(got, "t006|143 more sources|after t000|t000|t149") {
		t.Errorf("the boxes are %s", got)
	}
}

// reportOn returns the report of a manifest, as HTML and as Markdown.
func reportOn(t *testing.T, manifest string) (html, markdown string) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "guardgen.yaml"), []byte(manifest), 0o600); err != nil {
		t.Fatal(err)
	}
	reg, diags, err := build.Load(dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	r, err := New(reg, diags)
	if r == nil || err != nil {
		t.Fatal(err, diags.Err())
	}
	var page, text strings.Builder
	if err := errors.Join(r.HTML(&page), r.Markdown(&text)); err != nil {
		t.Fatal(err)
	}
	return page.String(), text.String()
}

const withParams = `version: 1
params:
  roots: {type: array, items: {type: string}, default: [/srv/files], minItems: 1, description: Where files may go.}
  ceiling: {type: integer}
tools:
  put:
    effect: write
    roles: [staff]
    args:
      path: {type: string, within: params.roots, origin: file, maxLength: 80, format: hostname}
      mode: {type: string, enum: [new, append], optional: true}
      parts: {type: array, maxItems: 3, items: {type: object, properties: {size: {type: integer, minimum: 1, maximum: 50}}}}
    rules:
      - {id: many, ask: size(args.parts) > 1}
      - {id: over, deny: size(args.parts) > params.ceiling}
      - {id: held, deny: run.calls > 9, mode: enforce}
    checks: [has_room]
    limits: {calls: 2, timeout: 5s}
    approval: always
    ensures: [{id: done, holds: result != ''}]
`

func TestParamsBoundsAndOutcomes(t *testing.T) {
	for mode, wants := range map[string][]string{
		"enforce": {
			`| params.roots | \["/srv/files"\] | Where files may go. params.roots has a length of at least 1 |`,
			"| params.ceiling | none; the program must set it |",
			"one of staff | denies |", "| decoding | args.path has a length of at most 80 | denies |", `args.mode is one of "new", "append" | denies |`,
			`args.parts\[\].size is at least 1, and is at most 50 | denies |`, "1 | asks |", "params.ceiling | denies |", "params.roots | denies |",
			"in Go | denies |", "origin file | asks |", "2 calls in a run | denies |", "every call | asks |", "5s | cancels the call |",
			"| withholds the result |", "and public |  |", ungatedMeans,
		},
		"observe": {
			observedMeans, "one of staff | would deny; the call goes on |", "at most 80 | would deny;", "1 (only observed) | would ask; nobody is asked |",
			"9 (enforced) | denies |", "every call | would ask; nobody is asked |", "5s | cancels the call |", "| would withhold the result |",
		},
	} {
		html, markdown := reportOn(t, withParams+"mode: "+mode)
		for _, want := range wants {
			if !strings.Contains(markdown, want) {
				t.Errorf("%q is missing from:\n%s", want, markdown)
			}
		}
		for _, want := range []string{"/srv/files", "is at most 50", ">cancels the call", "A path is ungated when"} {
			if !strings.Contains(html, want) || strings.Contains(html, "nobody is asked") != (mode == "observe") {
				t.Errorf("%q is missing, or the mode %s is wrong, in:\n%s", want, mode, html)
			}
		}
	}
}
