package survey

import (
	"go/types"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/proof"
)

// loggers are the widely used modules that only write what they are given.
var loggers = []string{
	"github.com/sirupsen/logrus", "go.uber.org/zap", "github.com/rs/zerolog", "github.com/go-logr/logr", "k8s.io/klog",
	"github.com/golang/glog", "github.com/hashicorp/go-hclog", "github.com/charmbracelet/log", "github.com/fatih/color",
}

// routers are the widely used modules that route and wrap HTTP handlers. They
// serve only in the functions whose names start with one of listenVerbs.
var routers = []string{
	"github.com/go-chi", "github.com/gorilla/mux", "github.com/gorilla/handlers", "github.com/gin-gonic/gin", "github.com/labstack/echo",
	"github.com/julienschmidt/httprouter", "github.com/rs/cors", "github.com/prometheus/client_golang/prometheus/promhttp",
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp", "golang.org/x/net/http2/h2c",
}

var listenVerbs = []string{"Serve", "Run", "Start", "Listen", "HandleContext", "Next"}

// commandLines are the widely used modules that run the program's commands, in
// the functions whose names start with one of commandVerbs and in no others.
var commandLines = []string{"github.com/spf13/cobra", "github.com/spf13/pflag", "github.com/urfave/cli"}

var commandVerbs = []string{"Execute", "Run"}

// libraryEffect describes a function of a module that is not followed.
func libraryEffect(fn *types.Func) proof.Effect {
	path := fn.Pkg().Path()
	startsWith := func(verbs ...string) bool {
		return slices.ContainsFunc(verbs, func(verb string) bool { return strings.HasPrefix(fn.Name(), verb) })
	}
	switch {
	case isLogger(path) && startsWith("Fatal", "Panic") && fn.Signature().Results().Len() == 0:
		return proof.Exits
	case isLogger(path):
		return proof.Reads
	case inModules(path, routers) && startsWith(listenVerbs...):
		return proof.Listens
	case inModules(path, routers):
		return proof.Routes
	case inModules(path, commandLines) && !startsWith(commandVerbs...):
		return proof.Keeps
	}
	return proof.Anything
}

func isLogger(importPath string) bool { return inModules(importPath, loggers) }

func inModules(importPath string, modules []string) bool {
	return slices.ContainsFunc(modules, func(module string) bool { return strings.HasPrefix(importPath+"/", module+"/") })
}
