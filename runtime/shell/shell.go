// Package shell judges Bash command lines for the policy key commands.
//
// It is the one package of the runtime that needs another module, the parser
// mvdan.cc/sh/v3. Generated code imports it only if the manifest has that key.
package shell

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/guardgen/guardgen/runtime/decl"
)

// These bound the work spent on one line. One that exceeds them is denied,
// since it could hold a denied command.
const (
	longestLine = 128 << 10 // the most that Linux passes to bash -c
	mostWork    = 16 * longestLine
)

// Judge returns the parts of a line that the policy does not allow, and nothing
// if the line is allowed. If some part is denied, it returns that one alone.
func Judge(line string, policy decl.Commands) []decl.Finding {
	j := &judge{whole: line}
	for _, entry := range policy.Allow {
		if words, err := entryWords(entry); err == nil {
			j.allow = append(j.allow, words)
		}
	}
	for _, entry := range policy.Deny {
		words, err := entryWords(entry)
		if err != nil {
			return []decl.Finding{{Part: line, Why: fmt.Sprintf("cannot be judged, as the entry %q of deny is malformed", entry), Denied: true}}
		}
		j.deny = append(j.deny, newBan(entry, words))
	}
	if len(line) > longestLine {
		j.spend(mostWork + 1)
	}
	j.script(line, false)
	if j.denied != nil {
		return []decl.Finding{*j.denied}
	}
	return j.findings
}

type judge struct {
	allow [][]string
	deny  []ban
	whole string

	work     int
	denied   *decl.Finding
	findings []decl.Finding
}

// spend reports whether there is reason and room to do some more work.
func (j *judge) spend(work int) bool {
	j.work += work
	if j.work > mostWork {
		j.refuse(j.whole, "is too long or too deeply nested to judge; split it")
	}
	return j.denied == nil
}

func (j *judge) refuse(part, why string) {
	j.denied = cmp.Or(j.denied, &decl.Finding{Part: part, Why: why, Denied: true})
}

// doubt leaves a part to otherwise, in a way that no remembered yes covers.
func (j *judge) doubt(part, why string) { j.add(decl.Finding{Part: part, Why: why}) }

func (j *judge) add(f decl.Finding) {
	const most = 50
	same := func(other decl.Finding) bool { return other.Part == f.Part && other.Why == f.Why }
	switch {
	case len(j.findings) > most || slices.ContainsFunc(j.findings, same):
	case len(j.findings) == most:
		j.findings = append(j.findings, decl.Finding{Part: j.whole, Why: "has more parts that are not allowed"})
	default:
		j.findings = append(j.findings, f)
	}
}

var joinLines = strings.NewReplacer(`\\`, `\\`, "\\\n", "")

// script judges shell text. Text that is wrapped is run by a command of the
// line, as with sh -c. That command is what must be allowed, so only deny applies.
//
// The parser differs from Bash over carriage returns and continued lines, so
// such text is rewritten until both read it alike.
func (j *judge) script(text string, wrapped bool) {
	if !j.spend(len(text) + 1) {
		return
	}
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
		j.doubt(text, "holds a control character")
	}
	// To Bash a carriage return is a letter, and to the parser a space.
	file, err := parse(strings.ReplaceAll(text, "\r", "_"))
	if err != nil {
		j.doubt(text, "does not parse as Bash")
		return
	}
	if ended := endComments(text, file); ended != text {
		j.script(ended, wrapped)
		return
	}
	r := &reading{judge: j, text: text, wrapped: wrapped}
	syntax.Walk(file, r.visit)
	if !r.hasCommand && !wrapped && len(j.findings) == 0 {
		j.doubt(text, "holds no command")
	}
	// Bash joins lines before it looks for $( or the end of a here-document.
	if joined := joinLines.Replace(text); joined != text {
		j.joined(joined, wrapped)
	}
}

// joined judges a second reading of some text, and keeps what the first missed.
func (j *judge) joined(text string, wrapped bool) {
	first := j.findings
	j.findings = nil
	j.script(text, wrapped)
	second := j.findings
	j.findings = first
	for _, f := range second {
		if !slices.ContainsFunc(first, func(known decl.Finding) bool { return joinLines.Replace(known.Part) == f.Part }) {
			j.add(f)
		}
	}
}

func parse(text string) (*syntax.File, error) {
	return syntax.NewParser(syntax.Variant(syntax.LangBash), syntax.KeepComments(true)).Parse(strings.NewReader(text), "")
}

// endComments blanks the backslash at the end of the first comment that has
// one. Bash ends the command there, and the parser reads on.
func endComments(text string, file *syntax.File) string {
	first := len(text)
	for node := range syntax.Preorder(file) {
		if comment, ok := node.(*syntax.Comment); ok {
			start := min(int(comment.Hash.Offset()), len(text))
			line, _, more := strings.Cut(text[start:], "\n")
			if more && strings.HasSuffix(line, `\`) {
				first = min(first, start+len(line)-1)
			}
		}
	}
	if first == len(text) {
		return text
	}
	return text[:first] + "_" + text[first+1:]
}
