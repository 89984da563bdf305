package flowcheck

import (
	"regexp"
	"slices"
	"strings"
)

var words = regexp.MustCompile(`[A-Z]{2,}s?|[A-Z]?[a-z0-9]+`)

// Kind proposes an origin for an argument that looks like a recipient, a URL or
// an id, by its name and format. It returns "" for any other.
func Kind(name, format string) string {
	parts := words.FindAllString(name, -1)
	if len(parts) == 0 {
		return ""
	}
	last := strings.TrimSuffix(strings.ToLower(parts[len(parts)-1]), "s")
	is := func(words ...string) bool { return slices.Contains(words, last) }
	switch {
	case format == "uri" || is("url", "uri", "link", "endpoint", "webhook"):
		return "url"
	case format == "email" || is("recipient", "cc", "bcc", "email", "payee", "participant", "attendee", "phone") || strings.EqualFold(name, "to"):
		return "recipient"
	case is("iban", "account"):
		return "account"
	case is("user", "username", "assignee"): // the kind user is reserved for the prompt
		return "member"
	case is("channel"):
		return last
	case (format == "uuid" || is("id")) && len(parts) > 1 && !strings.EqualFold(parts[len(parts)-2], "user"):
		return strings.ToLower(parts[len(parts)-2])
	case format == "uuid" || is("id"):
		return "id"
	}
	return ""
}
