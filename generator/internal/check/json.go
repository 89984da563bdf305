package check

import (
	"bytes"
	"encoding/json"
	"io"
	"path/filepath"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/program"
	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/survey"
	"github.com/guardgen/guardgen/generator/internal/toolargs"
	"github.com/guardgen/guardgen/runtime/plain"
)

type jsonPos struct {
	Position string `json:"position"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Column   int    `json:"column"`
}

func toJSONPos(pos diag.Pos) jsonPos {
	return jsonPos{filepath.ToSlash(pos.String()), slashed(pos.File), max(pos.Line, 1), max(pos.Col, 1)}
}

func slashed(path string) string { return filepath.ToSlash(program.Relative(path)) }

type jsonDefinition struct {
	jsonPos
	Description  string              `json:"description,omitempty"`
	Hints        map[sinks.Hint]bool `json:"hints,omitzero"`
	Args         map[string]jsonArg  `json:"args,omitzero"`
	ArgsComplete bool                `json:"args_complete,omitempty"`
}

type jsonArg struct {
	Type string `json:"type,omitempty"`
}

// definitions returns those of a tool, with their arguments if this is a scan.
func (r *Report) definitions(t *survey.Tool) []jsonDefinition {
	all := each(t.Definitions, func(d survey.Definition) jsonDefinition {
		return jsonDefinition{jsonPos: toJSONPos(d.Pos), Description: d.Description, Hints: d.Hints}
	})
	if !r.described {
		return all
	}
	readings := t.Readings()
	all[0].setArgs(ArgsOf(readings)) // the first stands for the tool
	for i := 1; i < len(readings); i++ {
		all[i].setArgs(readings[i].Args)
	}
	return all
}

func (d *jsonDefinition) setArgs(args *toolargs.Shape) {
	d.Args = map[string]jsonArg{}
	if args == nil {
		return
	}
	d.ArgsComplete = args.Complete
	for name, arg := range args.Fields {
		d.Args[name] = jsonArg{arg.Type}
	}
}

type jsonTool struct {
	Name      string `json:"name"`
	Framework string `json:"framework"`
	Guarded   bool   `json:"guarded"`
	Declared  bool   `json:"declared"`
	jsonDefinition
	Others []jsonDefinition `json:"other_definitions,omitempty"`
}

type jsonUnresolved struct {
	Pattern   string `json:"pattern"`
	Framework string `json:"framework"`
	Reason    string `json:"reason"`
	jsonPos
}

type jsonNote struct {
	What string `json:"what"`
	jsonPos
}

type jsonFinding struct {
	Rule    string `json:"rule"`
	Level   string `json:"level"`
	Message string `json:"message"`
	jsonPos
}

type jsonScope struct {
	Loaded   bool     `json:"loaded"`
	Packages []string `json:"packages"`
	GOOS     string   `json:"goos"`
	GOARCH   string   `json:"goarch"`
	Tags     []string `json:"tags"`
	Hidden   []string `json:"hidden_files"`
	Nested   []string `json:"nested_modules"`
}

// jsonSurvey is what scan prints, and check after its findings.
type jsonSurvey struct {
	Tools      []jsonTool       `json:"tools"`
	Unresolved []jsonUnresolved `json:"unresolved"`
	NotCovered []jsonNote       `json:"not_covered"`
	Scope      jsonScope        `json:"scope"`
}

// each maps a list, and gives an empty one rather than nil.
func each[T, U any](list []T, f func(T) U) []U {
	out := make([]U, len(list))
	for i, item := range list {
		out[i] = f(item)
	}
	return out
}

func (r *Report) toJSON() jsonSurvey {
	scope := jsonScope{
		Loaded: r.Program != nil, Packages: []string{}, GOOS: r.scope.GOOS, GOARCH: r.scope.GOARCH,
		Tags:   append([]string{}, r.scope.Tags...),
		Hidden: each(r.Hidden, func(file program.HiddenFile) string { return slashed(file.Path) }),
		Nested: each(r.scope.Nested, slashed),
	}
	if r.Program != nil {
		for _, pkg := range r.Program.Packages {
			scope.Packages = append(scope.Packages, pkg.PkgPath)
		}
	}
	return jsonSurvey{
		Tools: each(r.listed(), func(t *survey.Tool) jsonTool {
			all := r.definitions(t)
			return jsonTool{t.Name, t.Framework, t.Guarded, t.Declared, all[0], all[1:]}
		}),
		Unresolved: each(r.Unresolved, func(u survey.Unresolved) jsonUnresolved {
			return jsonUnresolved{u.Pattern, u.Framework, u.Reason, toJSONPos(u.Pos)}
		}),
		NotCovered: each(r.Uncovered, func(n survey.Note) jsonNote { return jsonNote{n.What, toJSONPos(n.Pos)} }),
		Scope:      scope,
	}
}

func scanJSON(w io.Writer, r *Report) error { return encode(w, r.toJSON()) }

func checkJSON(w io.Writer, r *Report) error {
	findings := each(r.Findings, func(f survey.Finding) jsonFinding {
		return jsonFinding{f.Rule.ID, level(f), f.Message, toJSONPos(f.Pos)}
	})
	return encode(w, struct {
		OK        bool          `json:"ok"`
		Findings  []jsonFinding `json:"findings"`
		Baselined int           `json:"baselined"`
		jsonSurvey
	}{!r.Failed(), findings, r.Baselined, r.toJSON()})
}

func encode[T any](w io.Writer, document T) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return err
	}
	_, err := w.Write(plain.JSON(text.Bytes()))
	return err
}
