package resolve

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math/big"
	"reflect"
	"slices"
	"time"

	"github.com/guardgen/guardgen/generator/internal/manifest"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

// This file joins the top level of the manifest with that of its bases. Whatever
// a later file says, it cannot loosen what an earlier one does.

// joinBases fills in the registry's rules, limits and budgets.
func (r *resolver) joinBases() {
	r.policies = append(slices.Clip(r.file.Bases), &r.file.Policy)
	for _, p := range r.policies {
		if p.Layer != nil {
			r.reg.Bases = append(r.reg.Bases, p.Layer)
		}
		r.reg.Rules = append(r.reg.Rules, placed(p.Rules, p.Layer)...)
		for _, g := range p.Groups {
			placed(slices.Concat(g.Tool.Rules, g.Tool.Ensures), g.Layer)
		}
		for _, b := range p.Budgets {
			r.joinBudget(b, p.Layer)
		}
		limits := &r.reg.Limits
		lowerRunLimit(r, p, "calls", &limits.Calls, p.Limits.Calls)
		lowerRunLimit(r, p, "repeats", &limits.Repeats, p.Limits.Repeats)
		lowerRunLimit(r, p, "denials", &limits.Denials, p.Limits.Denials)
		lowerRunLimit(r, p, "timeout", &limits.Timeout, p.Limits.Timeout)
	}
	for _, base := range r.file.Bases {
		if base.Limits.Denials == 0 {
			continue
		}
		observed := r.reg.Observe || r.file.Limits.Denials == 0
		if r.reg.DenialsMode != nil {
			observed = r.reg.DenialsMode.Observe
		}
		r.reg.DenialsMode = &model.Mode{Observe: observed && *base.Layer.Observe}
	}
}

// placed notes that rules are written in a layer, whose mode they take unless
// they state their own.
func placed(rules []*model.Rule, l *model.Layer) []*model.Rule {
	for _, rule := range rules {
		if l != nil {
			rule.From = l
			rule.Observe = cmp.Or(rule.Observe, l.Observe)
			rule.Halt = cmp.Or(rule.Halt, l.Halt)
		}
	}
	return rules
}

func lowerRunLimit[N int | time.Duration](r *resolver, p *manifest.Policy, key string, lowest *N, stated N) {
	switch {
	case stated == 0:
	case *lowest == 0 || stated <= *lowest:
		*lowest = stated
	case p.Layer == nil:
		r.Warnf(p.LimitsNode.Get(key).Pos, "a base limits %s to %v, and the lower limit wins; lower this one, or remove it", key, *lowest)
	}
}

// joinBudget adds a budget. If an earlier file has its name, the lower amounts win.
func (r *resolver) joinBudget(b *model.Budget, l *model.Layer) {
	r.budgetLayers[b.Name] = append(r.budgetLayers[b.Name], l)
	i := slices.IndexFunc(r.reg.Budgets, func(earlier *model.Budget) bool { return earlier.Name == b.Name })
	if i < 0 {
		r.reg.Budgets = append(r.reg.Budgets, b)
		return
	}
	first := r.reg.Budgets[i]
	if b.Per != first.Per || b.Window != first.Window {
		r.Errorf(b.Pos, "budget %q is declared at %s with another per or window, and a base cannot be changed; repeat those two, or give this budget another name", b.Name, first.Pos)
		return
	}
	if less(first.Max, b.Max) && l == nil {
		r.Warnf(b.Pos, "a base gives budget %q a max of %s, and the lower one wins; lower this one, or remove it", b.Name, first.Max)
	}
	if less(b.Max, first.Max) {
		first.Max = b.Max
	}
	if less(cmp.Or(b.MaxShare, "1"), cmp.Or(first.MaxShare, "1")) {
		first.MaxShare = b.MaxShare
	}
}

// less compares decimal text.
func less(a, b string) bool {
	x, okX := new(big.Rat).SetString(a)
	y, okY := new(big.Rat).SetString(b)
	return okX && okY && x.Cmp(y) < 0
}

// joinSchemas returns the types, params or claims of all files as one map, or nil.
func (r *resolver) joinSchemas(what string, of func(*manifest.Policy) *yamldoc.Node) (all *yamldoc.Node) {
	for _, p := range r.policies {
		own := of(p)
		if own == nil {
			continue
		}
		if all == nil {
			all = &yamldoc.Node{Kind: yamldoc.Map, Pos: own.Pos}
		}
		earlier := *all
		for _, pair := range own.Pairs {
			switch first := earlier.Get(pair.Key.Text); {
			case first == nil:
				all.Pairs = append(all.Pairs, pair)
			case !sameJSON(first, pair.Value):
				r.Errorf(pair.Key.Pos, "%s %q is declared at %s, and a base cannot be changed; remove this one, or give it another name", what, pair.Key.Text, first.Pos)
			}
		}
	}
	return all
}

// sameJSON reports whether two nodes differ at most in the order of their keys.
func sameJSON(a, b *yamldoc.Node) bool {
	decode := func(n *yamldoc.Node) (value any) {
		decoder := json.NewDecoder(bytes.NewReader(n.JSON()))
		decoder.UseNumber()
		_ = decoder.Decode(&value) // a node's JSON is valid
		return value
	}
	return reflect.DeepEqual(decode(a), decode(b))
}

// claims builds the type of run.claims. It is never Go code.
func (r *resolver) claims() {
	declared := r.joinSchemas("claim", func(p *manifest.Policy) *yamldoc.Node { return p.Claims })
	if declared == nil || len(declared.Pairs) == 0 {
		return
	}
	r.reg.Claims = r.schemas.Args("guardClaims", declared, false)
	for _, f := range r.reg.Claims.Fields {
		if f.Default != nil {
			r.Errorf(f.Pos, "claim %s has a default, but a missing claim refuses the call that reads it; remove default, and test has(run.claims.%[1]s)", f.Name)
		}
		if f.Type.Marked(func(m model.Marks) bool { return m != model.Marks{} }) {
			r.Errorf(f.Pos, "policy keys such as secret and origin do not hold on a claim, and %s has one; remove the key", f.Name)
		}
	}
}
