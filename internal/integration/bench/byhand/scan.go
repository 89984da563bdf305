package byhand

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Scan decodes and validates a payment in one pass. It copies the input once,
// and its strings are parts of that copy.
func Scan(data []byte, p *Payment) bool {
	*p = Payment{}
	s := scanner{text: string(data), ok: true}
	var seen uint
	for more := s.take('{'); more && s.ok; more = s.take(',') {
		key, field := s.string(), 0
		s.need(':')
		switch key {
		case "recipient":
			p.Recipient = s.string()
		case "amount":
			p.Amount, field = s.number(), 1
		case "currency":
			p.Currency, field = s.string(), 2
		case "subject":
			p.Subject, field = s.string(), 3
		case "tags":
			p.Tags, field = s.strings(), 4
		default:
			return false
		}
		if seen&(1<<field) != 0 {
			return false
		}
		seen |= 1 << field
	}
	s.need('}')
	s.peek()
	return s.ok && s.at == len(s.text) && seen&0b111 == 0b111 && isAccount(p.Recipient) && inBounds(p)
}

// inBounds checks all constraints but the account's pattern.
func inBounds(p *Payment) bool {
	return p.Amount > 0 && p.Amount <= 5000 && len(p.Tags) <= 8 &&
		(p.Currency == "EUR" || p.Currency == "USD" || p.Currency == "GBP" || p.Currency == "CHF") &&
		(len(p.Subject) <= 140 || utf8.RuneCountInString(p.Subject) <= 140)
}

func isUpper(c byte) bool { return c-'A' < 26 }
func isDigit(c byte) bool { return c-'0' < 10 }

func isAccount(s string) bool {
	if len(s) < 15 || len(s) > 34 {
		return false
	}
	for _, c := range []byte(s[4:]) {
		if !isDigit(c) && !isUpper(c) {
			return false
		}
	}
	return isUpper(s[0]) && isUpper(s[1]) && isDigit(s[2]) && isDigit(s[3])
}

type scanner struct {
	text string
	at   int
	ok   bool
}

// peek skips white space, and returns the next byte or 0.
func (s *scanner) peek() byte {
	for ; uint(s.at) < uint(len(s.text)); s.at++ {
		if c := s.text[s.at]; c > ' ' || uint64(1<<' '|1<<'\t'|1<<'\r'|1<<'\n')>>c&1 == 0 {
			return c
		}
	}
	return 0
}

func (s *scanner) next(c byte) bool {
	found := s.at < len(s.text) && s.text[s.at] == c
	if found {
		s.at++
	}
	return found
}

func (s *scanner) take(c byte) bool {
	found := s.peek() == c
	if found {
		s.at++
	}
	return found
}

func (s *scanner) need(c byte) {
	if s.peek() == c {
		s.at++
	} else {
		s.ok = false
	}
}

var special = func() (table [256]bool) {
	for c := range table {
		table[c] = c < ' ' || c >= utf8.RuneSelf || c == '"' || c == '\\'
	}
	return table
}()

func (s *scanner) string() string {
	if !s.take('"') {
		s.ok = false
		return ""
	}
	text, end := s.text, s.at
	for uint(end) < uint(len(text)) && !special[text[end]] {
		end++
	}
	if end < len(text) && text[end] == '"' {
		value := text[s.at:end]
		s.at = end + 1
		return value
	}
	return s.unusualString()
}

// unusualString leaves escapes and other scripts, which the timed calls lack,
// to encoding/json.
func (s *scanner) unusualString() (value string) {
	dec := json.NewDecoder(strings.NewReader(s.text[s.at-1:]))
	s.ok = dec.Decode(&value) == nil && !strings.ContainsRune(value, utf8.RuneError)
	s.at += max(int(dec.InputOffset())-1, 0)
	return value
}

func (s *scanner) strings() []string {
	s.need('[')
	if s.take(']') {
		return nil
	}
	list := make([]string, 0, 4)
	for more := true; more && s.ok; more = s.take(',') {
		list = append(list, s.string())
	}
	s.need(']')
	return list
}

func (s *scanner) digits() bool {
	from := s.at
	for s.at < len(s.text) && isDigit(s.text[s.at]) {
		s.at++
	}
	return s.at > from
}

func (s *scanner) number() float64 {
	s.peek()
	from := s.at
	s.next('-')
	ok := (s.next('0') || s.digits()) && (!s.next('.') || s.digits())
	if s.next('e') || s.next('E') {
		_ = s.next('+') || s.next('-')
		ok = s.digits() && ok
	}
	value, err := strconv.ParseFloat(s.text[from:s.at], 64)
	s.ok = s.ok && ok && err == nil
	return value
}
