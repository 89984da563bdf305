package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// draw returns a chart of the ratios on a logarithmic scale, with a tick at
// each target.
func draw(rows []row) string {
	const width, equal, doubling, step = 980, 760, 34, 26
	x := func(ratio float64) float64 { return equal + doubling*math.Log2(ratio) }
	var b strings.Builder
	height := step*len(rows) + 44
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12" role="img">
<title>guardgen's cost as a ratio to each contender</title>
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="%d" y="20" text-anchor="end">← guardgen costs less</text><text x="%d" y="20">more → (a tick is the target)</text>
<path d="M%d 8V%[2]d" stroke="#555"/>
`, width, height, equal-8, equal+8, equal)
	for i, r := range rows {
		y, end, colour := 36+step*i, x(r.ours/r.theirs), "#2b7a5b"
		if r.missed() {
			colour = "#c2572b"
		} else if r.must == 0 {
			colour = "#8a8f98"
		}
		label, _, _ := strings.Cut(r.measure, " (")
		fmt.Fprintf(&b, `<text x="8" y="%d">%s, against %s</text><text x="570" y="%[1]d" text-anchor="end">%[4]s</text>`,
			y+12, html.EscapeString(label), html.EscapeString(r.against), ratio(r.ours/r.theirs))
		fmt.Fprintf(&b, `<rect x="%.1f" y="%d" width="%.1f" height="16" fill="%s"/>`+"\n", min(end, equal), y, math.Abs(end-equal), colour)
		if r.must > 0 {
			fmt.Fprintf(&b, `<path d="M%.1f %dv22" stroke="#000" stroke-width="2"/>`+"\n", x(r.must), y-3)
		}
	}
	return b.String() + "</svg>\n"
}
