package valueflow

import "golang.org/x/tools/go/ssa"

// Called returns the stack of o as a condition. Asked over all calls of their
// function, the values beside o agree with it only for the call that made o.
func (p *Program) Called(o *Origin) Cond {
	var when Cond
	for f := o.frame; f != nil; f = f.parent {
		when = when.and(p.CalledAt(f.fn, f.site))
	}
	return when
}

// CalledAt returns the condition that fn runs through one call.
func (p *Program) CalledAt(fn *ssa.Function, site ssa.CallInstruction) Cond {
	return Cond{{p.number(fn), p.number(site)}}
}
