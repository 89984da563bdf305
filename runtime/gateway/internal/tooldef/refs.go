package tooldef

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// target returns what ref points at in root, or nil.
func target(ref string, root any) any {
	unescaped, err := url.PathUnescape(ref)
	steps := strings.Split(unescaped, "/")
	if err != nil || steps[0] != "#" {
		return nil
	}
	at := root
	for _, step := range steps[1:] {
		named, _ := at.(object)
		list, _ := at.([]any)
		at = named[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(list) {
			at = list[i]
		}
	}
	return at
}

// stillRefers matches what makes a schema depend on where its parts stand.
var stillRefers = regexp.MustCompile(`"\$(ref|id|recursiveRef|dynamicRef)":"`)

// writtenOut returns a schema with each reference's target under allOf in its
// place, and no definitions. If that cannot be done, as for a recursive schema,
// it returns the schema as it is.
func writtenOut(schema any) any {
	const mostParts = 20_000
	parts := 0
	var open []string // the references that are being written out
	var expand func(part any) any
	expand = func(part any) any {
		parts++
		s, ok := part.(object)
		if !ok {
			return part
		}
		delete(s, "$defs")
		delete(s, "definitions")
		ref, _ := s["$ref"].(string)
		found := target(ref, schema)
		if found == nil || slices.Contains(open, ref) || parts > mostParts {
			return s
		}
		open = append(open, ref)
		others, _ := s["allOf"].([]any)
		s["allOf"] = append(others, rewrite(found, expand))
		open = open[:len(open)-1]
		delete(s, "$ref")
		return s
	}
	written := rewrite(schema, expand)
	if stillRefers.Match(encode(written)) {
		return schema
	}
	return written
}

// onlyAnnotates reports whether every keyword of s, but for one, constrains nothing.
func onlyAnnotates(s object, except string) bool {
	annotations := []string{except, "title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "$comment"}
	return !slices.ContainsFunc(slices.Collect(maps.Keys(s)), func(key string) bool { return !slices.Contains(annotations, key) })
}

// constrainsBesideRef reports whether a reference has a constraint beside it,
// which draft 7 ignores and later drafts apply.
func constrainsBesideRef(schema any) (found bool) {
	rewrite(schema, func(part any) any {
		s, _ := part.(object)
		found = found || s["$ref"] != nil && !onlyAnnotates(s, "$ref")
		return part
	})
	return found
}
