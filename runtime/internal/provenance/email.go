package provenance

import "strings"

// IsEmail reports whether a value is one bare e-mail address.
func IsEmail(value string) bool {
	local, domain, found := strings.Cut(value, "@")
	return found && local != "" && strings.Contains(domain, ".") && !strings.Contains(domain, "@") &&
		!strings.ContainsAny(value, " \t\r\n/:?#\\")
}

// CanonicalEmail returns the form in which equal addresses are the same text.
func CanonicalEmail(address string) string {
	if !strings.ContainsFunc(address, func(r rune) bool { return 'A' <= r && r <= 'Z' }) {
		return address
	}
	return lowerASCII(address)
}

// indexOfEmail is [strings.Index] without ASCII case.
func indexOfEmail(text, address string) int {
	sign := strings.IndexByte(address, '@')
	for start := 0; start+len(address) <= len(text); start++ {
		next := strings.IndexByte(text[start+sign:], '@')
		if next < 0 {
			break
		}
		start += next
		if start+len(address) <= len(text) && equalFoldASCII(text[start:start+len(address)], address) {
			return start
		}
	}
	return -1
}

func equalFoldASCII(a, b string) bool {
	for i := range len(a) {
		if lower := a[i] | 0x20; a[i] != b[i] && (lower != b[i]|0x20 || lower < 'a' || lower > 'z') {
			return false
		}
	}
	return true
}
