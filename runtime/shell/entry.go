package shell

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/guardgen/guardgen/runtime/decl"
)

// CheckEntry reports whether an entry of allow or deny is well formed: the
// literal words of one command.
func CheckEntry(entry string) error {
	_, err := entryWords(entry)
	return err
}

func entryWords(entry string) (texts []string, err error) {
	for w, err := range syntax.NewParser().WordsSeq(strings.NewReader(entry)) {
		if err != nil {
			return nil, errors.New("an entry is the words of one command, with no pipe, list or redirection; give each command its own entry, such as git status")
		}
		flat := flatten(w)
		if flat.varies {
			return nil, errors.New("an entry has no patterns or expansions; write just the leading words, such as git status, and quote a * or $ that is meant literally")
		}
		texts = append(texts, flat.text)
	}
	if len(texts) == 0 || baseName(texts[0]) == "" || isFlag(texts[0]) || strings.Contains(texts[0], "=") || strings.HasPrefix(texts[0], "~") {
		return nil, errors.New("an entry starts with a program, and not with a flag, an assignment or ~; write it as in git status")
	}
	return texts, nil
}

// Caution says why an entry of allow lets any command run, or returns "". That
// is so if it is a shell, an interpreter or a wrapper, and does not go on to
// name what that runs.
func Caution(entry string) string {
	texts, err := entryWords(entry)
	if err != nil {
		return ""
	}
	for rest := literalWords(texts); ; {
		program := baseName(rest[0].text)
		kind := runsOthers(program)
		w, wraps := wrappers[program]
		switch args := rest[1:]; {
		case kind == "":
			return ""
		case wraps:
			rest, _ = w.skipOwn(args)
			if len(rest) > 0 && !w.joins {
				continue
			}
			if w.inert != "" && len(args) > 0 {
				return ""
			}
		case len(args) > 0 && !isFlag(args[len(args)-1].text), len(args) == 1 && args[0].text == "--version":
			return ""
		}
		return fmt.Sprintf("%s is %s, so it can run any command", program, kind)
	}
}

// Void says why an entry of allow can never allow a line, or returns "".
func Void(entry string, deny []string) string {
	texts, err := entryWords(entry)
	if err != nil {
		return ""
	}
	if setsVariable(literalWords(texts)) {
		return "it can set a variable, which no allowed line does"
	}
	findings := Judge(entry, decl.Commands{Deny: deny})
	if i := slices.IndexFunc(findings, func(f decl.Finding) bool { return f.Denied }); i >= 0 {
		return "it " + findings[i].Why + ", and deny wins"
	}
	return ""
}

func literalWords(texts []string) (words []word) {
	for _, text := range texts {
		words = append(words, word{text: text})
	}
	return words
}
