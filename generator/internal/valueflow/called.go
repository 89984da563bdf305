package valueflow

// Called returns the stack of o as a condition. Asked over all calls of their
// function, the values beside o agree with it only for the call that made o.
func (p *Program) Called(o *Origin) Cond {
	var when Cond
	for f := o.frame; f != nil; f = f.parent {
		when = when.and(Cond{{p.number(f.fn), p.number(f.site)}})
	}
	return when
}
