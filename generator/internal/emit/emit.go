// Package emit prints a resolved registry as Go source.
package emit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/codecgen"
	"github.com/guardgen/guardgen/generator/internal/goscan"
	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/policy"
)

// RuntimeVersion is the constant that package decl has if its runtime can run this output.
const RuntimeVersion = "UpgradeGuardgenIfUndefinedV2"

const (
	guardPkg   = gospell.Runtime + "/guard"
	bindPkg    = gospell.Runtime + "/bind"
	declPkg    = gospell.Runtime + "/decl"
	codecPkg   = gospell.Runtime + "/codec"
	confinePkg = gospell.Runtime + "/confine"
	shellPkg   = gospell.Runtime + "/shell"
)

// API reports whether the user's version of a package has a name, or a type's
// field or method when given two.
type API func(importPath string, name ...string) bool

type emitter struct {
	reg       *model.Registry
	tools     []*policy.Tool
	codecs    *codecgen.Gen
	decls     map[string]jen.Code // what compiled expressions need, by name
	shared    sharedRules
	markNames map[string]bool
	imports   map[string]string // the names of the user's packages
}

func newEmitter(reg *model.Registry, tools []*policy.Tool) *emitter {
	e := &emitter{reg: reg, tools: tools, codecs: codecgen.New(reg.ImportPath), decls: map[string]jen.Code{}, markNames: map[string]bool{}, imports: userPackages(reg)}
	for _, t := range reg.Types {
		e.codecs.Declare(t)
	}
	return e
}

// policyFiles returns the files that hold the policy and its schemas, and their hash.
func (e *emitter) policyFiles() (files map[string][]byte, hash string, _ error) {
	// The policy comes first, as it asks for the types and the codecs.
	code := map[string][]jen.Code{"policy": e.policy()}
	e.paramSet()
	code["types"], code["codec"] = append(e.codecs.Types(), e.resultAliases()...), e.codecs.Funcs()

	files = map[string][]byte{}
	sum := sha256.New()
	for _, part := range slices.Sorted(maps.Keys(code)) {
		if len(code[part]) > 0 {
			text, err := e.render(code[part])
			if err != nil {
				return nil, "", err
			}
			files["guardgen_"+part+".go"] = text
			sum.Write(text)
		}
	}
	return files, hex.EncodeToString(sum.Sum(nil)[:16]), nil
}

// Hash returns the name by which an audit log knows a policy.
func Hash(reg *model.Registry, tools []*policy.Tool) (string, error) {
	_, hash, err := newEmitter(reg, tools).policyFiles()
	return hash, err
}

// Files returns the generated files by base name.
func Files(reg *model.Registry, tools []*policy.Tool, has API) (map[string][]byte, error) {
	e := newEmitter(reg, tools)
	files, hash, err := e.policyFiles()
	if err != nil {
		return nil, err
	}
	text, err := e.render(append(e.registry(hash), e.paramOptions()...))
	if err != nil {
		return nil, err
	}
	files["guardgen_tools.go"] = text
	for _, adapter := range reg.Adapters {
		files[adapterFile(adapter.Name)], err = e.adapter(adapter.Name, has)
		if err != nil {
			return nil, err
		}
	}
	if len(reg.Upstreams) > 0 {
		files[adapterFile("gateway")], err = e.adapter("gateway", has)
		if err != nil {
			return nil, err
		}
	}
	for name, text := range files {
		files[name], err = avoidNames(text, reg.Declared)
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (e *emitter) render(decls []jen.Code) ([]byte, error) {
	f := jen.NewFile(e.reg.Package)
	f.HeaderComment(goscan.Header)
	e.nameImports(f)
	f.ImportAlias(e.reg.ImportPath, ownPackage)
	for _, d := range decls {
		f.Add(d).Line()
	}
	var text bytes.Buffer
	if err := f.Render(&text); err != nil {
		return nil, fmt.Errorf("the generated code is not valid Go, which is a bug in guardgen: %w", err)
	}
	source, err := unqualify(text.Bytes(), e.reg.ImportPath)
	if err != nil {
		return nil, err
	}
	return groupImports(source)
}

func guard(name string) *jen.Statement { return jen.Qual(guardPkg, name) }

func bind(name string) *jen.Statement { return jen.Qual(bindPkg, name) }

func decl(name string) *jen.Statement { return jen.Qual(declPkg, name) }
