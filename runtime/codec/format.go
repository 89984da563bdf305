package codec

import (
	"net/netip"
	"strings"
	"time"
)

type format struct {
	valid   func(string) bool
	problem string
}

var formats = map[string]format{
	"date-time": {IsDateTime[string], "must be an RFC 3339 date and time, such as 2026-01-31T09:30:00Z"},
	"date":      {IsDate[string], "must be a date, such as 2026-01-31"},
	"email":     {IsEmail[string], "must be one email address, such as ann@example.com"},
	"uri":       {IsURI[string], "must be an absolute URI with other characters percent-encoded, such as https://example.com/a%20b"},
	"uuid":      {IsUUID[string], "must be a UUID, such as 123e4567-e89b-12d3-a456-426614174000"},
}

// FormatProblem returns what is said of a string that is not in the named
// format, or "" if that format is only an annotation.
func FormatProblem(name string) string { return formats[name].problem }

func isHex(c byte) bool { return isDigit(c) || c|0x20-'a' < 6 }

func isLetter(c byte) bool { return c|0x20-'a' < 26 }

func onlyAlnumOr(s, others string) bool {
	for i := range len(s) {
		if c := s[i]; !isLetter(c) && !isDigit(c) && strings.IndexByte(others, c) < 0 {
			return false
		}
	}
	return true
}

// fits reports whether s has the layout, in which 9 is any digit and f any
// hexadecimal digit.
func fits(s, layout string) bool {
	if len(s) != len(layout) {
		return false
	}
	for i := range len(s) {
		if want := layout[i]; want != s[i] && (want != '9' || !isDigit(s[i])) && (want != 'f' || !isHex(s[i])) {
			return false
		}
	}
	return true
}

func twoDigits(s string) int { return int(s[0]-'0')*10 + int(s[1]-'0') }

// IsUUID reports whether v is a UUID in its usual form with hyphens.
func IsUUID[T ~string](v T) bool { return fits(string(v), "ffffffff-ffff-ffff-ffff-ffffffffffff") }

// IsDate reports whether v is an RFC 3339 full-date.
func IsDate[T ~string](v T) bool {
	s := string(v)
	if !fits(s, "9999-99-99") {
		return false
	}
	month, day := time.Month(twoDigits(s[5:])), twoDigits(s[8:])
	_, m, d := time.Date(twoDigits(s)*100+twoDigits(s[2:]), month, day, 0, 0, 0, 0, time.UTC).Date()
	return m == month && d == day
}

// IsDateTime reports whether v is an RFC 3339 date-time.
func IsDateTime[T ~string](v T) bool {
	s := string(v)
	if len(s) < 20 || !IsDate(s[:10]) || s[10] != 'T' && s[10] != 't' || !fits(s[11:19], "99:99:99") {
		return false
	}
	hour := twoDigits(s[11:])
	minute := twoDigits(s[14:])
	second := twoDigits(s[17:])
	zone := s[19:]
	if zone[0] == '.' {
		var fraction string
		fraction, zone = cutDigits(zone[1:])
		if fraction == "" {
			return false
		}
	}
	offset := 0
	if zone != "Z" && zone != "z" {
		if !fits(zone, "+99:99") && !fits(zone, "-99:99") || twoDigits(zone[1:]) > 23 || twoDigits(zone[4:]) > 59 {
			return false
		}
		offset = twoDigits(zone[1:])*60 + twoDigits(zone[4:])
		if zone[0] == '-' {
			offset = -offset
		}
	}
	const day = 24 * 60
	leap := second == 60 && (hour*60+minute-offset+day)%day == day-1
	return hour < 24 && minute < 60 && (second < 60 || leap)
}

// IsEmail reports whether v is one RFC 5321 mailbox, with no display name.
func IsEmail[T ~string](v T) bool {
	s := string(v)
	at := strings.LastIndexByte(s, '@')
	return 0 < at && at <= 64 && len(s) <= 254 && isLocalPart(s[:at]) && isMailDomain(s[at+1:])
}

func isLocalPart(s string) bool {
	if len(s) >= 2 && s[0] == '"' && s[len(s)-1] == '"' {
		return !strings.ContainsFunc(s[1:len(s)-1], func(c rune) bool { return c < ' ' || c > '~' || c == '"' || c == '\\' })
	}
	return onlyAlnumOr(s, ".!#$%&'*+-/=?^_`{|}~") && s[0] != '.' && s[len(s)-1] != '.' && !strings.Contains(s, "..")
}

func isMailDomain(s string) bool {
	if len(s) > 2 && s[0] == '[' && s[len(s)-1] == ']' {
		literal, v6 := strings.CutPrefix(s[1:len(s)-1], "IPv6:")
		addr, err := netip.ParseAddr(literal)
		return err == nil && addr.Is6() == v6 && addr.Zone() == ""
	}
	for label := range strings.SplitSeq(s, ".") {
		if label == "" || len(label) > 63 || label[0] == '-' || label[len(label)-1] == '-' || !onlyAlnumOr(label, "-") {
			return false
		}
	}
	return true
}

// uriMarks may stand in every part of a URI after its scheme.
const uriMarks = "-._~!$&'()*+,;=%"

// IsURI reports whether v is an RFC 3986 URI, which has a scheme.
func IsURI[T ~string](v T) bool {
	scheme, rest, ok := strings.Cut(string(v), ":")
	if !ok || scheme == "" || !isLetter(scheme[0]) || !onlyAlnumOr(scheme, "+-.") {
		return false
	}
	for i := range len(rest) {
		if rest[i] == '%' && !fits(rest[i:min(i+3, len(rest))], "%ff") {
			return false
		}
	}
	rest, fragment, _ := strings.Cut(rest, "#")
	if after, ok := strings.CutPrefix(rest, "//"); ok {
		end := strings.IndexAny(after, "/?")
		if end < 0 {
			end = len(after)
		}
		if !isAuthority(after[:end]) {
			return false
		}
		rest = after[end:]
	}
	return onlyAlnumOr(rest, uriMarks+":@/?") && onlyAlnumOr(fragment, uriMarks+":@/?")
}

func isAuthority(s string) bool {
	user, host, ok := strings.Cut(s, "@")
	if !ok {
		user, host = "", s
	}
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		if _, rest := cutDigits(host[colon+1:]); rest != "" {
			return false
		}
		host = host[:colon]
	}
	if len(host) > 2 && host[0] == '[' && host[len(host)-1] == ']' {
		if addr, err := netip.ParseAddr(host[1 : len(host)-1]); err == nil && addr.Is6() {
			host = ""
		}
	}
	return onlyAlnumOr(user, uriMarks+":") && onlyAlnumOr(host, uriMarks)
}
