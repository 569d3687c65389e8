// Prints what go/types says each name in a module refers to, for benchmarks/references.py.
//
// Run it in the module's folder. Packages outside the module and the standard library are left unresolved.
package main

import (
	"encoding/json"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	positions = token.NewFileSet()
	standard  = importer.ForCompiler(positions, "source", nil)
	info      = &types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}
	checked   = map[string]*types.Package{}
	files     = []string{}
)

type module string

func (m module) Import(path string) (*types.Package, error) {
	inner, isOwn := strings.CutPrefix(path+"/", string(m)+"/")
	if !isOwn {
		return standard.Import(path)
	}
	folder := filepath.Clean(inner)
	if checked[folder] == nil {
		listed, _ := build.ImportDir(folder, 0)
		checked[folder] = m.check(folder, append(listed.GoFiles, listed.TestGoFiles...))
		m.check(folder, listed.XTestGoFiles)
	}
	return checked[folder], nil
}

func (m module) check(folder string, names []string) *types.Package {
	var parsed []*ast.File
	for _, name := range names {
		file, _ := parser.ParseFile(positions, filepath.Join(folder, name), nil, 0)
		parsed, files = append(parsed, file), append(files, filepath.Join(folder, name))
	}
	config := types.Config{Importer: m, Error: func(error) {}}
	result, _ := config.Check(filepath.Join(string(m), folder), positions, parsed, info)
	return result
}

func place(at token.Pos, name string) []any {
	position := positions.PositionFor(at, false)
	return []any{position.Filename, position.Line, name}
}

func receiver(object types.Object) types.Type {
	if method, isFunction := object.(*types.Func); isFunction && method.Signature().Recv() != nil {
		return method.Signature().Recv().Type()
	}
	return types.Typ[types.Invalid]
}

func main() {
	manifest, _ := os.ReadFile("go.mod")
	own := module(regexp.MustCompile(`(?m)^module (\S+)`).FindSubmatch(manifest)[1])
	filepath.WalkDir(".", func(path string, entry fs.DirEntry, _ error) error {
		if entry.IsDir() {
			own.Import(filepath.Join(string(own), path))
		}
		return nil
	})
	definitions, uses, methods := []any{}, []any{}, map[string][]types.Object{}
	for name, object := range info.Defs {
		_, isFunction := object.(*types.Func)
		_, isType := object.(*types.TypeName)
		if isFunction || (isType && object.Parent() == object.Pkg().Scope()) {
			definitions = append(definitions, place(name.Pos(), name.Name))
			methods[name.Name] = append(methods[name.Name], object)
		}
	}
	for name, object := range info.Uses {
		meant, reached := []any{place(object.Pos(), object.Name())}, []any{}
		if iface, isInterface := receiver(object).Underlying().(*types.Interface); isInterface {
			for _, method := range methods[object.Name()] {
				if own := receiver(method); types.Implements(own, iface) || types.Implements(types.NewPointer(own), iface) {
					reached = append(reached, place(method.Pos(), method.Name()))
				}
			}
		}
		uses = append(uses, []any{place(name.Pos(), name.Name), meant, reached})
	}
	json.NewEncoder(os.Stdout).Encode(map[string]any{"files": files, "definitions": definitions, "uses": uses})
}
