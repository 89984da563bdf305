package goscan

import (
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/runtime/spell"
)

const marker = "//guardgen:tool"

var (
	directiveKeys = []string{"name", "effect", "go_name"}
	effects       = []string{"read", "write", "destructive"}

	word     = regexp.MustCompile(`\S+`)
	toolName = regexp.MustCompile(`^[A-Za-z0-9_./-]{1,128}$`)
	// twoWords matches how a directive starts, spelt rightly or not.
	twoWords = regexp.MustCompile(`^(?://|/\*)[\s+@]*(\w+)(\s*:\s*|[ .-])(\w+)(.*)`)
)

// A directive is a //guardgen:tool comment and the function that it is on.
type directive struct {
	decl                 *ast.FuncDecl
	pos                  diag.Pos
	name, effect, goName string
	wrong                bool // a mistake in it has been reported
}

// directives returns a file's directives, and reports every comment that
// looks like one but would have no effect.
func (s *scanner) directives(file *ast.File) []directive {
	documents := map[*ast.CommentGroup]*ast.FuncDecl{}
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Doc != nil {
			documents[fn.Doc] = fn
		}
	}
	var found []directive
	for _, group := range file.Comments {
		fn, seen := documents[group], false
		for _, comment := range group.List {
			switch pos := s.at(comment.Pos()); {
			case word.FindString(comment.Text) != marker:
				s.rejectMisspelt(comment)
			case fn == nil:
				s.diags.Errorf(pos, "%s is not on a function; put it in the doc comment of a function or method, with no blank line after it", marker)
			case seen:
				s.diags.Errorf(pos, "%s has a second %s; keep one, with all of its keys on one line", fn.Name.Name, marker)
			default:
				found, seen = append(found, s.directive(comment, fn)), true
			}
		}
	}
	return found
}

func (s *scanner) rejectMisspelt(comment *ast.Comment) {
	m := twoWords.FindStringSubmatch(comment.Text)
	if m == nil {
		return
	}
	near := func(typed, meant string) bool {
		_, likely := spell.Nearest(typed, []string{meant})
		return likely
	}
	program, separator, verb, rest := m[1], m[2], m[3], m[4]
	if !near(program, "guardgen") {
		return
	}
	// Prose may start with the same two words, but has no colon and no keys.
	prose := !strings.Contains(separator, ":") && !strings.Contains(rest, "=")
	switch pos := s.at(comment.Pos()); {
	case near(verb, "tool") && !prose:
		s.diags.Errorf(pos, "this comment declares no tool; write %s exactly, with no space after the slashes and a space before each key", marker)
	case strings.HasPrefix(comment.Text, "//guardgen:"+verb) && verb != "allow":
		s.diags.Errorf(pos, "unknown directive //guardgen:%s; %s", verb, diag.Suggest(verb, []string{"tool", "allow"}))
	}
}

// directive reads the keys of one comment.
func (s *scanner) directive(comment *ast.Comment, fn *ast.FuncDecl) directive {
	d := directive{decl: fn, pos: s.at(comment.Pos()), name: snakeCase(fn.Name.Name)}
	var seen []string
	for _, span := range word.FindAllStringIndex(comment.Text, -1)[1:] {
		fail := func(format string, args ...any) {
			s.diags.Errorf(s.at(comment.Pos()+token.Pos(span[0])), format, args...)
			d.wrong = true
		}
		text := comment.Text[span[0]:span[1]]
		if strings.HasPrefix(text, "//") {
			break
		}
		key, value, _ := strings.Cut(text, "=")
		if len(value) >= 2 && value[0] == '"' && value[len(value)-1] == '"' {
			value = value[1 : len(value)-1]
		}
		switch {
		case !slices.Contains(directiveKeys, key):
			fail("unknown key %q in %s; %s (policy goes in guardgen.yaml, under the tool's name)", key, marker, diag.Suggest(key, directiveKeys))
		case slices.Contains(seen, key):
			fail("key %q is repeated; keep one", key)
		case value == "":
			fail("key %q has no value; write %s=value, with no spaces", key, key)
		case key == "name" && !toolName.MatchString(value):
			fail("%q is not a tool name; use up to 128 letters, digits and _ - . /", value)
		case key == "name":
			d.name = value
		case key == "effect" && !slices.Contains(effects, value):
			fail("unknown effect %q; %s", value, diag.Suggest(value, effects))
		case key == "effect":
			d.effect = value
		case !token.IsIdentifier(value) || !token.IsExported(value):
			fail("go_name %q is not an exported Go name; write go_name=%s", value, gospell.Exported(value))
		default:
			d.goName = value
		}
		seen = append(seen, key)
	}
	if !toolName.MatchString(d.name) && !d.wrong {
		s.diags.Errorf(d.pos, "%q is not a tool name; add name= with letters, digits and _ - . /", d.name)
		d.wrong = true
	}
	if d.goName == "" {
		d.goName = gospell.Exported(d.name)
	}
	return d
}

// snakeCase turns ReadNote into read_note, HTTPGet into http_get and
// ListURLs into list_urls.
func snakeCase(name string) string {
	runes := []rune(name)
	lower := func(i int) bool { return i < len(runes) && unicode.IsLower(runes[i]) }
	var b strings.Builder
	for i, r := range runes {
		if i > 0 && unicode.IsUpper(r) && runes[i-1] != '_' {
			plural := lower(i+1) && runes[i+1] == 's' && !lower(i+2)
			if !unicode.IsUpper(runes[i-1]) || lower(i+1) && !plural {
				b.WriteByte('_')
			}
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}
