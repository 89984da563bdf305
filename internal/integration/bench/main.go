// Bench compares guardgen with other engines and with hand-written code, and
// prints the medians and ratios as a Markdown table. Run it from its folder.
//
//	go run . [-chart FILE.svg] [GROUP...]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"time"
)

// A row compares two medians. Its ratio, ours to theirs, must be at most must,
// unless that is 0.
type row struct {
	measure, against   string
	ours, theirs, must float64
	bytes              bool // or else nanoseconds
}

var groups = []struct {
	name string
	rows func() []row
}{
	{"readme", readmeCalls}, {"typed", typedCalls}, {"json", jsonCalls}, {"release", againstRelease},
	{"large", largeArguments}, {"long", longRun}, {"cores", twoRuns}, {"principals", twoPrincipals},
	{"mcp", mcpCalls}, {"gateway", gatewayCalls}, {"scale", largeRegistries}, {"replay", secondReplay},
}

func main() {
	chart := flag.String("chart", "", "also draw the ratios into this SVG file")
	role := flag.String("serve", "", "for the benchmark's own use: be its upstream or its proxy, on stdio")
	flag.Parse()
	if *role != "" {
		serve(*role)
		return
	}
	if err := agree(); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("All contenders give the same verdicts. %s, %s/%s, %d cores.\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	var rows []row
	for _, group := range groups {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), group.name) {
			rows = append(rows, group.rows()...)
		}
	}
	fmt.Println("| Measure | guardgen | Against | Its median | Ratio | Target |\n|---|---|---|---|---|---|")
	for _, r := range rows {
		target := "none"
		if r.must > 0 {
			target = ratio(r.must)
		}
		if r.missed() {
			target += ", **missed**"
		}
		fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", r.measure, r.format(r.ours), r.against, r.format(r.theirs), ratio(r.ours/r.theirs), target)
	}
	if *chart != "" {
		must(0, os.WriteFile(*chart, []byte(draw(rows)), 0o666))
	}
}

func (r row) missed() bool { return r.must > 0 && r.ours/r.theirs > r.must }

func (r row) format(median float64) string {
	d := time.Duration(median)
	switch {
	case r.bytes:
		return fmt.Sprintf("%.0f MiB", median/(1<<20))
	case d >= 10*time.Millisecond:
		d = d.Round(time.Millisecond)
	case d >= 10*time.Microsecond:
		d = d.Round(time.Microsecond)
	}
	return d.String()
}

func ratio(r float64) string {
	if r < 1 {
		return fmt.Sprintf("%.2f× faster", 1/r)
	}
	return fmt.Sprintf("%.2f×", r)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
