package guard

// planHistory counts an admitted call and adds it to the run's history.
func planHistory(t *tool) plan {
	pattern := t.isPattern()
	return stateless(stage{
		reserve: func(c *call) verdict {
			if c.run.alone {
				return passed
			}
			name := c.name
			if pattern {
				c.run.CountName(name, +1)
				name = clip(name)
			}
			c.run.Count(t.index, +1)
			c.run.running++
			c.number = c.run.AddStep(name, c.now)
			return passed
		},
		release: func(c *call) {
			if c.run.alone {
				return
			}
			if pattern {
				c.run.CountName(c.name, -1)
			}
			c.run.Count(t.index, -1)
			c.run.running = max(c.run.running-1, 0)
			c.run.Withdraw(c.number)
		},
	})
}
