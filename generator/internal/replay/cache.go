package replay

import (
	"crypto/sha256"
	"fmt"
	"go/types"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// cachedProgram returns where the user's cache keeps the program for a detached
// registry. The name stands for all that the program is made from: the registry,
// and this command, which holds the generator and the runtime.
func cachedProgram(reg *model.Registry) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	command, err := os.Executable()
	if err != nil {
		return "", err
	}
	file, err := os.Open(command)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	elsewhere := *reg
	elsewhere.Dir, elsewhere.Manifest, elsewhere.Files = "", "", nil
	describer{hash, map[any]int{}}.describe(reflect.ValueOf(elsewhere))

	dir := filepath.Join(cache, "guardgen", "policies")
	return filepath.Join(dir, fmt.Sprintf("%x.exe", hash.Sum(nil)[:16])), os.MkdirAll(dir, 0o700)
}

// A describer writes out a model, which is a graph with cycles. It leaves out
// positions, so that a new comment in the manifest changes nothing.
type describer struct {
	out  io.Writer
	seen map[any]int // the pointers so far, numbered
}

func (d describer) describe(v reflect.Value) {
	switch v.Kind() {
	case reflect.Func:
	case reflect.Interface:
		if t, ok := v.Interface().(types.Type); ok {
			fmt.Fprintf(d.out, "%q", t)
		} else {
			d.describe(v.Elem())
		}
	case reflect.Pointer:
		d.describePointer(v)
	case reflect.Struct:
		for i := 0; i < v.NumField() && v.Type() != reflect.TypeFor[diag.Pos](); i++ {
			d.describe(v.Field(i))
		}
	case reflect.Slice:
		fmt.Fprintf(d.out, "[%d %t]", v.Len(), v.IsNil())
		for i := range v.Len() {
			d.describe(v.Index(i))
		}
	case reflect.Map:
		fmt.Fprintf(d.out, "{%d}", v.Len())
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		for _, key := range keys {
			d.describe(key)
			d.describe(v.MapIndex(key))
		}
	default:
		fmt.Fprintf(d.out, "%#v,", v)
	}
}

func (d describer) describePointer(v reflect.Value) {
	number, seen := d.seen[v.Interface()]
	switch {
	case v.IsNil():
		fmt.Fprint(d.out, "nil")
	case seen:
		fmt.Fprint(d.out, "#", number)
	default:
		d.seen[v.Interface()] = len(d.seen)
		fmt.Fprint(d.out, "&")
		d.describe(v.Elem())
	}
}

// reuse reports whether the program exists, and notes that it is in use.
func reuse(program string) bool {
	return os.Chtimes(program, time.Time{}, time.Now()) == nil
}

// trimCache deletes the programs in a folder beyond the latest that were used. One
// that cannot be deleted is in use, or only takes space.
func trimCache(dir string) {
	const kept = 32
	entries, _ := os.ReadDir(dir)
	var files []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files[min(kept, len(files)):] {
		if time.Since(file.ModTime()) > time.Minute { // or another process may be about to start it
			_ = os.RemoveAll(filepath.Join(dir, file.Name()))
		}
	}
}
