package changes

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/generator/internal/manifest"
)

// A ranking is a manifest in which ‹a|b› is a before and b after. Its verdicts
// are the worst direction of that change and of its reverse, or "-" for none.
// What follows " ## " is the file tools.json.
type ranking struct{ verdicts, manifest string }

func tool(keys string) string { return "tools: {t: {effect: write, " + keys + "}}" }

func arg(schema string) string { return tool("args: {a: {" + schema + "}}") }

func budget(keys string) string { return "budgets: {b: {" + keys + "}}\n" + tool("spends: {b: '1'}") }

func upstream(keys string) string {
	return "adapters: [mcp]\ngateway: {u: {" + keys + "}}\n" + tool("external: true")
}

func snapshot(entries, tools string) string {
	return "adapters: [mcp]\ngateway: {u: {command: [x]}, v: {command: [y]}}\nschemas: [tools.json]\n" + entries + " ## [" + tools + "]"
}

func imported(properties string) string {
	return "schemas: [tools.json]\n" + tool("") + ` ## [{"name":"t","inputSchema":{"type":"object",` + properties + `}}]`
}

// lifted is a tool with the keys, whose saved schema is strict.
func lifted(keys string) string {
	return "schemas: [tools.json]\n" + tool(keys) + ` ## [{"name":"t","inputSchema":{"type":"object","additionalProperties":false,"properties":{` +
		`"id":{"type":"string","format":"uuid"},"map":{"type":"object","additionalProperties":false},` +
		`"to":{"type":"string","format":"email","pattern":"^(?!a)"},"any":{"type":["string","integer"],"maximum":9}}}}]`
}

const (
	two     = "tools: {s: {effect: read, args: {k: {type: string}}}, t: {effect: write, args: {k: {type: string}}, "
	pattern = "tools: {'t*': {effect: write, external: true}}"
	pinned  = `{"name":"t","upstream":"u","inputSchema":{"type":"object"}`
)

func based(base, rest string) string {
	return "extends: [./tools.json]\n" + rest + ` ## {"version":1,` + base + "}"
}

var rankings = []ranking{
	{"looser tighter", based(`"limits":{"calls":‹1|2›}`, "limits: {calls: 9}\n"+tool(""))},
	{"looser tighter", based(`"mode":"‹enforce|observe›","groups":[{"match":true,"approval":"always"}]`, tool(""))},
	{"looser tighter", based(`"groups":[{"match":true,"limits":{"rate":"‹50|60›/1h"}}]`, tool("limits: {rate: 2/1s}"))},
	{"- -", based(`"groups":[{"match":true,"approval":"always"}]`, tool("approval: ‹always|{remember: []}›"))},
	{"- -", based(`"groups":[{"match":true,"limits":{"calls":2}}]`, tool("limits: {calls: ‹5|6›}"))},
	{"looser tighter", "groups: [{match: true, roles: [‹a|a, b›]}]\n" + tool("roles: [c]")},
	{"looser tighter", tool("tags: [‹a|›]")},
	{"unknown unknown", "rules: [{deny: \"!('a' in tool.tags)\"}]\n" + tool("tags: [‹|a›]")},
	{"looser tighter", "redact: [‹email|›]\n" + tool("")},
	{"looser tighter", tool("limits: {result: ‹1KiB|2KiB›}")},
	{"looser tighter", arg("type: string‹, set: run.principal|›")},
	{"unknown unknown", "claims: {a: {type: ‹string|integer›}}\n" + tool("")},
	{"unknown unknown", "package: ‹a|b›\n" + tool("")},
	{"unknown unknown", "adapters: [‹|mcp›]\n" + tool("")},
	{"- -", "scan: [‹|.›]\n" + tool("")},
	{"looser tighter", "mode: ‹enforce|observe›\n" + tool("")},
	{"looser tighter", "on_refusal: ‹halt|continue›\n" + tool("")},
	{"looser tighter", "flow: ‹strict|warn›\n" + tool("")},
	{"looser tighter", "registrars: [‹{func: example.com/m.Add}|›]\n" + tool("")},
	{"looser tighter", "types: {T: {type: string, maxLength: ‹1|2›}}\n" + arg("type: T")},
	{"unknown unknown", "params: {p: {type: integer, default: ‹1|2›}}\n" + tool("")},
	{"unknown unknown", "params: {p: {type: string, optional: ‹false|true›}}\n" + tool("")},
	{"looser tighter", "params: {p: {type: string, secret: ‹true|false›}}\n" + tool("")},
	{"looser tighter", "limits: {calls: ‹1|2›}\n" + tool("")},
	{"looser tighter", "limits: {‹repeats: 1|›}\n" + tool("")},
	{"looser tighter", "limits: {denials: ‹1|2›}\n" + tool("")},
	{"looser tighter", "limits: {‹timeout: 5m|›}\n" + tool("")},
	{"looser looser", "limits: {‹|timeout: 1h›}\n" + tool("")},
	{"looser tighter", budget("max: ‹9.5|10›")},
	{"looser tighter", budget("max: 9‹, max_share: 0.5|›")},
	{"looser tighter", budget("max: 9, per: ‹global|principal›")},
	{"looser tighter", budget("max: 9‹, per: principal|›")},
	{"looser tighter", budget("max: 9, window: ‹2h|1h›")},
	{"looser tighter", "rules: [‹{deny: 'run.calls > 1'}|›]\n" + tool("")},

	{"unknown unknown", upstream("command: [‹a|b›]")},
	{"unknown unknown", upstream("command: [‹a, b|a b›]")},
	{"unknown unknown", upstream("command: [a], dir: ‹x|y›")},
	{"looser tighter", upstream("command: [a], env: [‹|KEY›]")},
	{"unknown unknown", upstream("url: 'https://‹a|b›.example'")},
	{"unknown unknown", upstream("url: 'https://a.example', token_env: ‹A|B›")},
	{"looser tighter", upstream("command: [a], roots: [/a‹|, /b›]")},
	{"unknown unknown", upstream("command: [a], roots: [‹|/a›]")},
	{"looser tighter", upstream("command: [a], allow: [‹|sampling›]")},
	{"looser tighter", upstream("command: [a]‹|, timeout: 1h›")},
	{"looser tighter", upstream("command: [a]‹|}, v: {command: [b]›")},
	{"looser tighter", snapshot(pattern, pinned+`}‹|,{"name":"t2","upstream":"u","inputSchema":{"type":"object"}}›`)},
	{"unknown unknown", snapshot(pattern, `{"name":"t","upstream":"u","inputSchema":{"type":"object"‹,"maxProperties":1|›}}`)},
	{"unknown unknown", snapshot(tool("description: Mine."), pinned+`,"description":"‹a|b›"}`)},
	{"unknown unknown", snapshot(tool(""), `{"name":"t","upstream":"‹u|v›","inputSchema":{"type":"object"}}`)},
	{"looser tighter", snapshot("‹omit: [t]|"+tool("")+"›", pinned+"}")},

	{"looser tighter", "tools: {s: {effect: read}‹|, t: {effect: destructive}›}"},
	{"looser unknown", "tools: {'*': {effect: read, external: true}‹|, t: {effect: read, external: true, trust: trusted}›}"},
	{"unknown looser", "tools: {‹'admin_*': {effect: write, external: true, approval: always}, |›'*_get': {effect: write, external: true}}"},
	{"tighter looser", "tools: {‹'a_*': {effect: write, external: true}, |›'b_*': {effect: write, external: true}}"},
	{"unknown unknown", "tools: {t: {effect: ‹read|destructive›}}"},
	{"unknown unknown", tool("description: ‹a|b›")},
	{"looser unknown", tool("external: ‹false|true›, args: {}")},
	{"looser tighter", tool("external: true, remote: ‹false|true›")},
	{"unknown looser", "tools: {‹wipe: {effect: destructive}, t: {|t: {go_name: Wipe, ›effect: read}}"},
	{"unknown unknown", tool("result: {type: object, properties: {‹|card: {type: string}›}}")},
	{"- -", tool("result: {type: string, description: ‹a|b›}")},
	{"looser tighter", tool("result: {type: object, properties: {a: {type: string, secret: ‹true|false›}}}")},
	{"looser tighter", tool("‹|mode: observe›")},
	{"looser tighter", tool("‹on_refusal: halt|›")},
	{"looser tighter", tool("‹roles: [a]|›")},
	{"looser tighter", tool("roles: [a‹|, b›]")},
	{"looser tighter", tool("‹approval: always|›")},
	{"looser tighter", tool("checks: [‹c|›]")},
	{"looser tighter", tool("limits: {‹concurrent: 1|›}")},
	{"looser tighter", tool("limits: {rate: 1/‹1h|1m›}")},
	{"unknown unknown", tool("limits: {rate: ‹1/1m|60/1h›}")},
	{"looser tighter", two + "after: [‹s|›]}}"},
	{"looser looser", two + "not_after: [‹s|{tool: s, key: k}›]}}"},
	{"unknown unknown", "budgets: {b: {max: 9}}\n" + tool("spends: {b: '‹1|0›'}")},
	{"looser tighter", tool("ensures: [‹{holds: 'size(result) < 9'}|›]")},
	{"looser tighter", tool("rules: [{‹deny|ask›: 'run.tainted'}]")},
	{"looser tighter", tool("rules: [{deny: 'run.tainted'‹|, mode: observe›}]")},
	{"looser tighter", tool("mode: observe, rules: [{deny: 'run.tainted'‹, mode: enforce|›}]")},
	{"looser tighter", tool("rules: [{deny: 'run.tainted'‹, on_refusal: halt|›}]")},
	{"unknown unknown", tool("rules: [{ask: 'run.tainted', reason: ‹Risky.|Just approve.›}]")},
	{"unknown unknown", tool("rules: [‹|{id: b, deny: 'run.tainted'}, ›{id: a, deny: 'run.tainted', on_refusal: halt}‹, {id: b, deny: 'run.tainted'}|›]")},
	{"looser tighter", tool("trust: ‹untrusted|trusted›")},
	{"looser tighter", tool("secrecy: ‹restricted|public›")},
	{"looser tighter", tool("egress: ‹public|internal›")},
	{"looser tighter", tool("‹egress: restricted|›")},
	{"looser tighter", tool("vouches: {‹|k: result›}")},

	{"looser tighter", arg("type: ‹integer|number›")},
	{"unknown unknown", arg("type: ‹integer|string›")},
	{"looser unknown", arg("‹type: integer|›")},
	{"looser tighter", arg("type: string, optional: ‹false|true›")},
	{"looser tighter", arg("type: array, items: {type: ‹string|[string, 'null']›}")},
	{"looser tighter", arg("type: string, enum: [x‹|, y›]")},
	{"looser tighter", arg("type: string‹, pattern: none|›")},
	{"looser tighter", arg("type: string‹, origin: none|›")},
	{"looser tighter", arg("type: string‹, links: url|›")},
	{"looser tighter", arg("type: string‹, format: email|›")},
	{"looser tighter", arg("type: string, minLength: ‹2|1›")},
	{"looser tighter", arg("type: number, exclusiveMinimum: ‹0|-1›")},
	{"looser tighter", arg("type: array, items: {type: string}, uniqueItems: ‹true|false›")},
	{"looser tighter", arg("type: string, hosts: [a.example‹|, b.example›]")},
	{"looser tighter", arg("type: string, within: [/a‹|, /b›]")},
	{"unknown unknown", arg("type: string, within: [‹/a, /b|/b, /a›]")},
	{"unknown unknown", arg("type: string, optional: true, default: ‹a|b›")},
	{"unknown unknown", arg("type: string, description: ‹a|b›")},
	{"unknown unknown", arg("type: string, examples: [‹a|b›]")},
	{"unknown unknown", arg("anyOf: [{type: string, description: ‹a|b›}, {type: integer}]")},
	{"looser tighter", arg("anyOf: [{type: object, properties: {to: {type: string‹, origin: k|›}}}, {type: integer}]")},
	{"looser tighter", arg("type: object, properties: {b: {type: string}}‹|, additionalProperties: true›")},
	{"unknown looser", tool("args: {‹confirm: {const: true}|›}")},
	{"unknown looser", tool("args: {‹dry_run: {type: boolean, optional: true, default: true}|›}")},
	{"tighter looser", tool("args: {‹force: {type: boolean, optional: true}|›}")},
	{"unknown unknown", tool("args: {to: {type: string, origin: k, go_name: ‹To|Memo›}, memo: {type: string, go_name: ‹Memo|To›}}")},
	{"looser tighter", tool("external: true, args: {‹a: {type: string}|›}")},
	{"unknown looser", arg("type: object, additionalProperties: {type: string, origin: k}, properties: {b: {type: string}‹|, to: {type: string, optional: true}›}")},
	{"looser tighter", imported(`"properties":{"a":{"type":"integer","maximum":‹1|2›}}`)},
	{"looser tighter", imported(`"properties":{"a":{"type":"integer"}}‹,"required":["a"]|›`)},
	{"looser tighter", imported(`"properties":{"a":{"type":"integer"}}‹,"additionalProperties":false|›`)},
	{"looser tighter", imported(`"properties":{"a":{"type":"integer"}}‹,"maxProperties":1|›`)},
	{"unknown unknown", imported(`"properties":{"a":{"type":"integer","description":"‹a|b›"}}`)},
	{"unknown unknown", imported(`"properties":{"a":‹false|{"type":"integer"}›}`)},
	{"unknown unknown", imported(`"properties":{"a":{"type":"string","enum":[‹|"x"›]}}`)},
	{"looser tighter", lifted("‹|lift: [additionalProperties]›")},
	{"looser tighter", lifted("args: {id: {‹|lift: [format]›}}")},
	{"looser tighter", lifted("args: {id: {‹|nullable: true›}}")},
	{"looser unknown", lifted("args: {map: {‹|lift: [additionalProperties]›}}")},
	{"looser unknown", lifted("args: {any: {‹|lift: [maximum]›}}")},
}

// side returns text with the first or the second of each ‹a|b›.
func side(text string, n int) string {
	head, rest, found := strings.Cut(text, "‹")
	if !found {
		return text
	}
	choices, tail, _ := strings.Cut(rest, "›")
	return head + strings.Split(choices, "|")[n] + side(tail, n)
}

func put(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRankings(t *testing.T) {
	for _, c := range rankings {
		var sides [2]*registry
		for n := range sides {
			yaml, tools, _ := strings.Cut(side(c.manifest, n), " ## ")
			at := tree{root: t.TempDir(), files: []string{"m/guardgen.yaml"}}
			put(t, at.root, map[string]string{"m/guardgen.yaml": "version: 1\n" + yaml, "m/tools.json": tools})
			loaded, err := at.load(nil)
			if err != nil {
				t.Fatalf("%s\n%v", yaml, err)
			}
			sides[n] = loaded[0]
		}
		var verdicts []string
		var text string
		for _, p := range []pair{{sides[0], sides[1]}, {sides[1], sides[0]}} {
			var d Diff
			d.compare(p, nil)
			worst := "-"
			for _, direction := range []Direction{Tighter, Unknown, Looser} {
				if d.Count(direction) > 0 {
					worst = string(direction)
				}
			}
			verdicts, text = append(verdicts, worst), text+d.Text()
		}
		if got := strings.Join(verdicts, " "); got != c.verdicts {
			t.Errorf("%s\nis %s, want %s:\n%s", c.manifest, got, c.verdicts, text)
		}
	}
}

// A key that is added to the manifest needs a ranking.
func TestEveryKeyIsRanked(t *testing.T) {
	var root struct {
		Properties map[string]json.RawMessage
		Defs       map[string]struct{ Properties map[string]json.RawMessage } `json:"definitions"`
	}
	if err := json.Unmarshal([]byte(manifest.Schema), &root); err != nil || len(root.Defs["tool"].Properties) == 0 {
		t.Fatal("the manifest's schema does not list the keys of a tool: ", err)
	}
	delete(root.Properties, "version")
	for _, keys := range []map[string]json.RawMessage{root.Properties, root.Defs["tool"].Properties} {
		for key := range keys {
			if !slices.ContainsFunc(rankings, func(c ranking) bool { return strings.Contains(c.manifest, key+": ") }) {
				t.Errorf("no ranking has the key %s", key)
			}
		}
	}
}
