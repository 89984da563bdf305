package shell

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/guardgen/guardgen/runtime/decl"
)

// A reading is one walk over the syntax tree of some text.
type reading struct {
	*judge
	text    string
	wrapped bool

	hasCommand bool // it has met one that allow must match
}

func (r *reading) source(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(r.text))
	return r.text[min(int(node.Pos().Offset()), end):end]
}

// object notes syntax that an allowed line cannot have.
func (r *reading) object(node syntax.Node, why string) {
	if !r.wrapped {
		r.doubt(r.source(node), why)
	}
}

// visit lists the syntax that is harmless, and objects to all the rest.
func (r *reading) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case nil, *syntax.File, *syntax.Comment, *syntax.Word, *syntax.Lit, *syntax.CallExpr, *syntax.Subshell, *syntax.Block,
		*syntax.IfClause, *syntax.WhileClause, *syntax.CaseClause, *syntax.CaseItem, *syntax.TimeClause, *syntax.WordIter:
	case *syntax.Stmt:
		r.statement(node)
	case *syntax.BinaryCmd:
		if _, timed := node.Y.Cmd.(*syntax.TimeClause); timed && (node.Op == syntax.Pipe || node.Op == syntax.PipeAll) {
			r.object(node.Y, "runs the program time, which is not an allowed command")
		}
	case *syntax.Redirect:
		r.redirect(node)
	case *syntax.SglQuoted:
		if node.Dollar && !plainEscapes.MatchString(node.Value) {
			r.object(node, "spells characters by their codes")
		}
	case *syntax.DblQuoted:
		if node.Dollar {
			r.object(node, "is translated by the shell")
		}
	case *syntax.ExtGlob:
		r.object(node, "is an extended pattern")
		r.script(node.Pattern.Value, true) // without extglob, !(…) is a subshell
	case *syntax.Assign, *syntax.DeclClause, *syntax.ForClause, *syntax.LetClause:
		r.object(node, "sets a variable")
	case *syntax.ParamExp, *syntax.ArithmExp:
		r.object(node, "is an expansion, whose value is not known")
	case *syntax.CmdSubst, *syntax.ProcSubst:
		r.object(node, "puts a command's output in the line")
	case *syntax.FuncDecl:
		r.object(node, "defines a function")
	default:
		r.object(node, "is not a plain command")
	}
	return r.denied == nil
}

func (r *reading) statement(stmt *syntax.Stmt) {
	switch cmd := stmt.Cmd.(type) {
	case nil:
		r.object(stmt, "holds no command")
	case *syntax.DeclClause:
		words := []word{{text: cmd.Variant.Value}}
		for _, arg := range cmd.Args {
			words = append(words, word{text: r.source(arg)})
		}
		r.search(command{part: r.source(cmd), words: words})
	case *syntax.CallExpr:
		c := command{part: r.source(cmd), input: inputOf(stmt)}
		for _, arg := range cmd.Args {
			c.words = append(c.words, r.expand(arg)...)
		}
		r.search(c)
		if len(cmd.Args) > 0 && !r.wrapped {
			r.hasCommand = true
			r.admit(c)
		}
	}
}

// admit notes a command unless allow has its leading words.
func (r *reading) admit(c command) {
	var literal []string
	for _, w := range c.words {
		if w.varies {
			break
		}
		literal = append(literal, w.text)
	}
	leads := func(entry []string) bool {
		return len(entry) <= len(literal) && slices.Equal(entry, literal[:len(entry)])
	}
	switch {
	case setsVariable(c.words):
		r.doubt(c.part, "can set a variable")
	case !slices.ContainsFunc(r.allow, leads):
		f := decl.Finding{Part: c.part, Why: "is not an allowed command"}
		f.Lead, f.CoveredBy = leadsOf(literal, len(literal) == len(c.words))
		r.add(f)
	}
}

// leadsOf returns what a remembered yes to a command covers, and which such
// yeses cover the command. It is given the words up to the first that varies.
//
// The leading words are those before the first flag. Where that is the program
// alone, or a program that runs what it is given, a yes covers just that command.
func leadsOf(literal []string, complete bool) (lead string, coveredBy []string) {
	const mostLeading = 8
	if complete {
		lead = "exactly " + quoted(literal)
		coveredBy = []string{lead}
	}
	if len(literal) == 0 || runsOthers(baseName(literal[0])) != "" {
		return lead, coveredBy
	}
	for n := 2; n <= min(len(literal), mostLeading) && !isFlag(literal[n-1]); n++ {
		lead = "commands that start with " + quoted(literal[:n])
		coveredBy = append(coveredBy, lead)
	}
	return lead, coveredBy
}

var (
	descriptor     = regexp.MustCompile(`^(\d{1,4}-?|-)$`)
	plainDelimiter = regexp.MustCompile(`^(\\?[\w.-]+|'[\w. -]+'|"[\w. -]+")$`)
)

func (r *reading) redirect(to *syntax.Redirect) {
	if to.N != nil && !descriptor.MatchString(to.N.Value) {
		r.object(to, "names its descriptor by a variable, or by too large a number")
	}
	target := flatten(to.Word)
	switch to.Op {
	case syntax.WordHdoc:
	case syntax.Hdoc, syntax.DashHdoc:
		if !to.ClosePos.IsValid() {
			r.object(to, "is a here-document with no end")
		}
		if !plainDelimiter.MatchString(r.source(to.Word)) {
			r.object(to.Word, "ends a here-document, and is not a plain word")
		}
	case syntax.RdrIn:
		network := strings.HasPrefix(target.text, "/dev/tcp/") || strings.HasPrefix(target.text, "/dev/udp/")
		if network || strings.Contains(target.text, "{") {
			r.object(to, "may open a network connection")
		}
	default:
		copies := (to.Op == syntax.DplIn || to.Op == syntax.DplOut) && descriptor.MatchString(to.Word.Lit())
		if !copies && target != (word{text: "/dev/null"}) {
			r.object(to, "writes a file")
		}
	}
}

// inputOf returns the texts that a statement's own redirections feed to it.
func inputOf(stmt *syntax.Stmt) (texts []string) {
	for _, from := range stmt.Redirs {
		switch {
		case from.Op == syntax.WordHdoc:
			texts = append(texts, flatten(from.Word).text)
		case from.Hdoc != nil:
			var text strings.Builder
			for _, part := range from.Hdoc.Parts {
				if lit, ok := part.(*syntax.Lit); ok {
					text.WriteString(lit.Value)
				} else {
					text.WriteString(unknown)
				}
			}
			texts = append(texts, text.String())
		}
	}
	return texts
}
