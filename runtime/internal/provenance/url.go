package provenance

import "strings"

// CanonicalURL returns the form in which equal URLs are the same text: scheme
// and host in lower case, https for a missing scheme and / for an empty path.
// Everything else stays as it is.
func CanonicalURL(url string) string {
	scheme, rest := "https", url
	if name, after, ok := strings.Cut(url, ":"); ok && isScheme(name) {
		name = lowerASCII(name)
		switch {
		case strings.HasPrefix(after, "//"):
			scheme, rest = name, after[2:]
		case name == "mailto" || name == "data" || name == "javascript" || name == "tel" || name == "file":
			return name + ":" + after
		}
	}
	end := strings.IndexAny(rest, `/?#\`)
	if end < 0 {
		end = len(rest)
	}
	host := strings.LastIndexByte(rest[:end], '@') + 1
	path := rest[end:]
	if path == "" || path[0] == '?' || path[0] == '#' {
		path = "/" + path
	}
	return scheme + "://" + rest[:host] + lowerASCII(rest[host:end]) + path
}

func isScheme(s string) bool {
	return s != "" && strings.Trim(lowerASCII(s), "abcdefghijklmnopqrstuvwxyz0123456789+-.") == ""
}

// lowerASCII leaves other letters alone, as Unicode folds look-alikes such as
// the Kelvin sign onto ASCII.
func lowerASCII(s string) string {
	b := []byte(s)
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] = c + 'a' - 'A'
		}
	}
	return string(b)
}
