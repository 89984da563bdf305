package survey

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/diag"
)

// A Rule is a kind of finding.
type Rule struct{ ID, Summary string }

// The rules of a survey.
var (
	RuleServer       = Rule{"unguarded-server", "A server is constructed and not handed to the guard."}
	RuleRegistration = Rule{"raw-registration", "A tool reaches a framework without the guard."}
	RuleTool         = Rule{"unguarded-tool", "A tool is built outside generated code and never handed to the guard."}
	RuleBypass       = Rule{"bypass", "Code that a model can drive runs past the guard."}
	RuleRemote       = Rule{"remote-tool", "A tool runs at the provider or the peer, where no guard can be."}
	RuleUndeclared   = Rule{"undeclared-tool", "A tool's name is not in the manifest."}
	RuleBody         = Rule{"direct-body", "A tool's body is used outside generated code."}
	RuleRegistry     = Rule{"manual-registry", "A registry is built by hand."}
	RuleAllow        = Rule{"bad-allow", "A guardgen:allow comment has no reason or nothing to exempt."}
	RuleRegistrar    = Rule{"bad-registrar", "A registrar in the manifest does not exist."}
	RuleUnknown      = Rule{"unknown-framework", "Tools are defined for a model or agent SDK that guardgen has no adapter for."}
	RuleIgnoredError = Rule{"ignored-error", "The error of a Guard function is dropped."}
)

// A Finding is one problem. Its message names the cause and the fix.
type Finding struct {
	Rule    Rule
	Pos     diag.Pos
	Message string
	// Warning marks a finding that does not fail the check.
	Warning bool

	// Package, Func and Subject identify the finding wherever its line moves.
	Package, Func, Subject string
	// At is Pos in the surveyed file set, for a finding in Go code.
	At token.Pos
}

// Identity is the same for a finding before and after unrelated edits.
func (f Finding) Identity() string {
	return strings.Join([]string{f.Rule.ID, cmp.Or(f.Package, "-"), cmp.Or(f.Func, "-"), strings.Join(strings.Fields(f.Subject), " ")}, " ")
}

// SortFindings orders findings by position and drops repeats.
func SortFindings(findings []Finding) []Finding {
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(ComparePos(a.Pos, b.Pos), cmp.Compare(a.Message, b.Message), cmp.Compare(a.Subject, b.Subject))
	})
	return slices.Compact(findings)
}

// report records a finding, unless a comment at pos or at one of its causes
// exempts it. It returns the finding, or nil.
func (s *survey) report(rule Rule, pos token.Pos, subject string, causes []token.Pos, format string, args ...any) *Finding {
	if s.ignored(pos) && rule != RuleRegistrar || rule != RuleAllow && s.exempt(append([]token.Pos{pos}, causes...)...) {
		return nil
	}
	f := Finding{Rule: rule, Pos: s.place(pos), Message: fmt.Sprintf(format, args...), Subject: subject, At: pos}
	if src, ok := s.files[s.Fset.File(pos)]; ok {
		f.Package = src.Types.Path()
		for _, decl := range src.file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Pos() <= pos && pos < fn.End() {
				f.Func = src.funcName(fn)
			}
		}
	}
	s.result.Findings = append(s.result.Findings, f)
	return &s.result.Findings[len(s.result.Findings)-1]
}

const allowDirective = "//guardgen:allow"

// An allow is an exemption in a comment.
type allow struct {
	comment *ast.Comment
	file    *ast.File
	reason  string
	line    int        // the line that it stands on or above
	nodes   []ast.Node // the statements and expressions that start there
	used    bool
}

func (s *survey) readAllows(file *ast.File) {
	for _, group := range file.Comments {
		for _, comment := range group.List {
			reason, ok := strings.CutPrefix(comment.Text, allowDirective)
			if !ok || reason != "" && reason[0] != ' ' && reason[0] != '\t' {
				continue
			}
			a := &allow{comment: comment, file: file, reason: strings.TrimSpace(reason), line: s.line(comment.Pos())}
			if !s.followsCode(file, comment) {
				a.line = s.line(group.End()) + 1
			}
			ast.Inspect(file, func(n ast.Node) bool {
				switch n.(type) {
				case *ast.AssignStmt, *ast.ReturnStmt, *ast.ValueSpec, *ast.CallExpr, *ast.KeyValueExpr, *ast.CompositeLit:
					if s.line(n.Pos()) == a.line {
						a.nodes = append(a.nodes, n)
					}
				}
				return true
			})
			s.allows = append(s.allows, a)
		}
	}
}

func (s *survey) line(pos token.Pos) int { return s.Fset.PositionFor(pos, false).Line }

func (s *survey) followsCode(file *ast.File, comment *ast.Comment) bool {
	line, found := s.line(comment.Pos()), false
	ast.Inspect(file, func(n ast.Node) bool {
		if _, isComment := n.(*ast.CommentGroup); n == nil || isComment || n.Pos() > comment.Pos() {
			return false
		}
		found = found || s.line(n.Pos()) == line || s.line(n.End()) == line
		return !found
	})
	return found
}

// covers reports whether pos is on the exempted line, or in a statement that
// starts there. The body of a function literal needs its own exemption.
func (s *survey) covers(a *allow, pos token.Pos) bool {
	if a.reason == "" || pos < a.file.FileStart || pos > a.file.FileEnd {
		return false
	}
	return s.line(pos) == a.line || slices.ContainsFunc(a.nodes, func(n ast.Node) bool {
		inside := n.Pos() <= pos && pos < n.End()
		for child := range ast.Preorder(n) {
			if lit, ok := child.(*ast.FuncLit); ok && lit.Body.Pos() <= pos && pos < lit.End() {
				inside = false
			}
		}
		return inside
	})
}

// exempt reports whether a comment covers one of the places, and marks each
// that does as used.
func (s *survey) exempt(places ...token.Pos) bool {
	found := false
	for _, a := range s.allows {
		if slices.ContainsFunc(places, func(pos token.Pos) bool { return s.covers(a, pos) }) {
			a.used, found = true, true
		}
	}
	return found
}

func (s *survey) checkAllows() {
	for _, a := range s.allows {
		if a.reason == "" {
			s.report(RuleAllow, a.comment.Pos(), "no reason", nil, "%s needs a reason; say after it why this code is safe without the guard", allowDirective)
		} else if !a.used && !s.Partial {
			s.report(RuleAllow, a.comment.Pos(), a.reason, nil, "%s has nothing to exempt; remove it, or move it onto or above the line that is reported", allowDirective)
		}
	}
}
