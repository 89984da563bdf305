package valueflow

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// A Text is one value that a string, number or boolean can have.
type Text struct {
	// Value holds a * for each part that is unknown.
	Value string
	// Unknown is where the first such part comes from; nil if there is none.
	Unknown *Origin
	// Pos is where the most specific part is written, if that is known.
	Pos token.Pos
	// Implied marks the zero value of a field that a literal leaves out.
	Implied bool
	When    Cond
}

// maxTexts is the number of combinations from which a part counts as unknown.
const maxTexts = 10_000

// Texts returns the values of the set, folding concatenation, formatting and
// the simple functions of package strings.
func (s Set) Texts() []Text { return s.p.textsOf(s.n) }

func (p *Program) textsOf(of *node) []Text {
	n := p.asserted(of, nil)
	p.solve()
	var texts []Text
	for _, o := range n.origins {
		for _, text := range p.fold(o) {
			text.When = n.when[o].and(text.When)
			texts = append(texts, text)
		}
	}
	return texts
}

type folding struct {
	texts        []Text
	done, cyclic bool
}

func (p *Program) fold(o *Origin) []Text {
	if f := p.texts[o]; f != nil {
		f.cyclic = f.cyclic || !f.done
		return f.texts
	}
	f := &folding{}
	p.texts[o] = f
	texts, ok := p.compute(o)
	// t.Name = prefix + t.Name happens once; s += part in a loop has no bound.
	if sum, isSum := o.Value.(*ssa.BinOp); isSum && f.cyclic {
		_, left := sum.X.(*ssa.Phi)
		_, right := sum.Y.(*ssa.Phi)
		ok = ok && !left && !right
	}
	if !ok {
		texts = []Text{{Value: "*", Unknown: o}}
	}
	f.texts, f.done = texts, true
	return texts
}

func (p *Program) compute(o *Origin) ([]Text, bool) {
	if !o.Whole() {
		return nil, false
	}
	switch v := o.Value.(type) {
	case *ssa.Const:
		if v.Value == nil {
			return nil, false
		}
		if v.Value.Kind() == constant.String {
			return []Text{{Value: constant.StringVal(v.Value), Pos: p.written[v]}}, true
		}
		return []Text{{Value: v.Value.String(), Implied: p.implied[v]}}, true
	case *ssa.BinOp:
		if v.Op == token.ADD && isString(v.Type()) {
			operands := []*node{p.valueIn(v.X, v.Block(), o.frame), p.valueIn(v.Y, v.Block(), o.frame)}
			return p.combine(operands, func(s []string) string { return s[0] + s[1] })
		}
	case *ssa.Call:
		if fn := Callee(&v.Call); fn != nil {
			return p.computeCall(fn.FullName(), v.Call.Args, o.frame)
		}
	}
	return nil, false
}

var stringFuncs = map[string]func([]string) string{
	"strings.ToLower":    func(s []string) string { return strings.ToLower(s[0]) },
	"strings.ToUpper":    func(s []string) string { return strings.ToUpper(s[0]) },
	"strings.TrimSpace":  func(s []string) string { return strings.TrimSpace(s[0]) },
	"strings.TrimPrefix": func(s []string) string { return strings.TrimPrefix(s[0], s[1]) },
	"strings.TrimSuffix": func(s []string) string { return strings.TrimSuffix(s[0], s[1]) },
	"strings.ReplaceAll": func(s []string) string { return strings.ReplaceAll(s[0], s[1], s[2]) },
	"strings.Clone":      func(s []string) string { return s[0] },
	"strconv.Itoa":       func(s []string) string { return s[0] },
}

var plainVerb = regexp.MustCompile(`%[svd]`)

func (p *Program) computeCall(name string, args []ssa.Value, f *frame) ([]Text, bool) {
	switch name {
	case "fmt.Sprintf":
		operands, ok := p.listed(args[1], f)
		if !ok {
			return nil, false
		}
		texts, bounded := p.combine(append(operands, p.value(args[0], f)), func(s []string) string {
			format := s[len(operands)]
			if strings.Count(format, "%") != len(operands) || len(plainVerb.FindAllString(format, -1)) != len(operands) {
				ok = false
			}
			values := make([]any, len(operands))
			for i := range values {
				values[i] = s[i]
			}
			return fmt.Sprintf(plainVerb.ReplaceAllString(format, "%s"), values...)
		})
		return texts, ok && bounded
	case "strings.Join":
		parts, ok := p.listed(args[0], f)
		if !ok {
			return nil, false
		}
		return p.combine(append(parts, p.value(args[1], f)), func(s []string) string {
			return strings.Join(s[:len(parts)], s[len(parts)])
		})
	}
	apply := stringFuncs[name]
	if apply == nil {
		return nil, false
	}
	var operands []*node
	for _, arg := range args {
		operands = append(operands, p.value(arg, f))
	}
	return p.combine(operands, apply)
}

// listed returns the elements of a slice that is written out at the call. One
// that formats itself is unknown.
func (p *Program) listed(v ssa.Value, f *frame) ([]*node, bool) {
	slice, ok := v.(*ssa.Slice)
	if !ok || slice.Low != nil || slice.High != nil {
		return nil, false
	}
	array, ok := slice.X.(*ssa.Alloc)
	if !ok {
		return nil, false
	}
	root := p.root(array, f)
	var elements []*node
	for i := range arrayLen(root) {
		at := p.part(root, element(i))
		n := p.contents(at)
		if slices.ContainsFunc(Set{p, n}.Types(), formatsItself) {
			n = p.only(at)
		}
		elements = append(elements, n)
	}
	return elements, true
}

func formatsItself(t types.Type) bool {
	methods := types.NewMethodSet(t)
	return methods.Lookup(nil, "String") != nil || methods.Lookup(nil, "Error") != nil
}

// combine applies a function to each combination of operands that can occur
// together.
func (p *Program) combine(operands []*node, apply func([]string) string) ([]Text, bool) {
	type row struct {
		Text
		parts []string
	}
	rows, widest := []row{{}}, 0
	for _, operand := range operands {
		texts := p.textsOf(operand)
		var next []row
		for _, r := range rows {
			for _, t := range texts {
				if !r.When.Agrees(t.When) {
					continue
				}
				joined := row{r.Text, append(slices.Clone(r.parts), t.Value)}
				joined.When = r.When.narrow(t.When)
				if joined.Unknown == nil {
					joined.Unknown = t.Unknown
				}
				if t.Pos.IsValid() && (len(texts) >= widest || !joined.Pos.IsValid()) {
					joined.Pos = t.Pos
				}
				next = append(next, joined)
			}
			if len(next) > maxTexts {
				return nil, false
			}
		}
		if len(next) == 0 && len(rows) > 0 && len(texts) > 0 { // the conditions cannot all be right
			return nil, false
		}
		rows, widest = next, max(widest, len(texts))
	}
	var texts []Text
	for _, r := range rows {
		r.Value = apply(r.parts)
		for r.Unknown != nil && strings.Contains(r.Value, "**") {
			r.Value = strings.ReplaceAll(r.Value, "**", "*")
		}
		texts = append(texts, r.Text)
	}
	return texts, true
}
