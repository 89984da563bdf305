package ecma

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/internal/testenv"
)

func TestPattern(t *testing.T) {
	for expr, want := range map[string]string{
		`^[A-Z]{2}\d+(?:-\w+)?$`: "",
		`^[a-z0-9_.-]+\/\p{L}*$`: "",
		`^(?!\.)\S+$`:            "",
		`(?i)^ab?$`:              `^[Aa][Bb]?$`,
		`\A[[:digit:]]+\z`:       `^[0-9]+$`,
		`^(?P<id>\pL+)\-$`:       `^[\p{L}]+-$`,
		`^[\w-.]\Q.+\E{$`:        `^[\--.0-9A-Z_a-z]\.\+\{$`,
		`[^\PN]\x{e9}\u00e8`:     `[\p{N}]\u00e9\u00e8`,
	} {
		if want == "" {
			want = expr
		}
		if got := Pattern(expr); got != want {
			t.Errorf("%s became %s, want %s", expr, got, want)
		}
	}
}

const matchInNode = `
const {patterns, texts} = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(patterns.map(p => { const re = new RegExp(p, "u"); return texts.map(t => re.test(t)); })));`

func TestNodeMatchesWhatGoDoes(t *testing.T) {
	node := testenv.Program(t, "node", "install Node.js")
	parts := strings.Fields(`a b K é - ] { } . ^ $ | * + ? *? {2} {1,} {,2} (a|b) (?i) (?s) (?m) (?U) (?i:k) (?P<n>a) () \A \z \b \d \W \- \_ \pL \PL
		\p{Greek} \p{Lu} \x{3b1} \101 \a \Qa.\E [[:alpha:]] [^[:punct:]] []a] [^]a] [\w-.] [a-c-e] [--a] [a\-z] [\pN\pL_] [a[] [\d-]`)
	texts := []string{"", "a", "A", "ab", "aa", "k", "K", "é", "α", "-", ".", "]", "{", "_", "1", "a\nb", "a.", "\a", "a{,2}", "d"}
	random := rand.New(rand.NewPCG(1, 2))
	var compiled []*regexp.Regexp
	var patterns []string
	for len(patterns) < 600 {
		expr := ""
		for range 1 + random.IntN(4) {
			expr += parts[random.IntN(len(parts))]
		}
		if re, err := regexp.Compile(expr); err == nil {
			compiled = append(compiled, re)
			patterns = append(patterns, Pattern(expr))
		}
	}
	input, err := json.Marshal(map[string][]string{"patterns": patterns, "texts": texts})
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(node, "-e", matchInNode)
	cmd.Stdin = bytes.NewReader(input)
	output, _ := cmd.CombinedOutput()
	var matches [][]bool
	if err := json.Unmarshal(output, &matches); err != nil {
		t.Fatalf("%s", output)
	}
	for i, re := range compiled {
		for j, text := range texts {
			if matches[i][j] != re.MatchString(text) {
				t.Errorf("%s became %s, which on %q gives %v", re, patterns[i], text, matches[i][j])
			}
		}
	}
}
