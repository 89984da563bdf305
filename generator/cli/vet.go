package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/guardgen/guardgen/generator/analyzer"
	"github.com/guardgen/guardgen/generator/internal/toolexec"
)

// serveGo acts as the program behind 'go vet -vettool' or 'go build -toolexec'
// if the arguments come from one of them.
func serveGo(args []string) (code int, served bool) {
	switch {
	case toolexec.Invoked(args):
		return toolexec.Main(analyzer.Analyzer, args), true
	case len(args) == 1 && args[0] == "-V=full":
		id, err := toolexec.BuildID(nil)
		if err != nil {
			fmt.Fprintln(os.Stderr, "guardgen:", err)
			return exitUsage, true
		}
		fmt.Printf("guardgen version devel buildID=%x\n", id)
		return 0, true
	case len(args) == 1 && args[0] == "-flags",
		len(args) > 0 && filepath.Base(args[len(args)-1]) == "vet.cfg":
		unitchecker.Main(analyzer.Analyzer) // exits
	}
	return 0, false
}
