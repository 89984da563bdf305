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
	for more := s.need('{'); more && s.ok; more = s.take(',') {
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
	s.space()
	return s.ok && s.at == len(s.text) && seen&0b111 == 0b111 && valid(p)
}

func valid(p *Payment) bool {
	account := p.Recipient
	ok := len(account) >= 15 && len(account) <= 34
	for i := 0; ok && i < len(account); i++ {
		letter, digit := account[i]-'A' < 26, account[i]-'0' < 10
		ok = letter && (i < 2 || i > 3) || digit && i > 1
	}
	return ok && p.Amount > 0 && p.Amount <= 5000 && len(p.Tags) <= 8 &&
		(p.Currency == "EUR" || p.Currency == "USD" || p.Currency == "GBP" || p.Currency == "CHF") &&
		(len(p.Subject) <= 140 || utf8.RuneCountInString(p.Subject) <= 140)
}

type scanner struct {
	text string
	at   int
	ok   bool
}

func (s *scanner) space() {
	for s.at < len(s.text) && s.text[s.at] <= ' ' && strings.IndexByte(" \t\r\n", s.text[s.at]) >= 0 {
		s.at++
	}
}

func (s *scanner) next(c byte) bool {
	found := s.at < len(s.text) && s.text[s.at] == c
	if found {
		s.at++
	}
	return found
}

func (s *scanner) take(c byte) bool {
	if s.next(c) {
		return true
	}
	s.space()
	return s.next(c)
}

func (s *scanner) need(c byte) bool {
	s.ok = s.take(c) && s.ok
	return s.ok
}

var special = func() (table [256]bool) {
	for c := range table {
		table[c] = c < ' ' || c >= utf8.RuneSelf || c == '"' || c == '\\'
	}
	return table
}()

func (s *scanner) string() string {
	if !s.need('"') {
		return ""
	}
	text, end := s.text, s.at
	for end < len(text) && !special[text[end]] {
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
	if !s.need('[') || s.take(']') {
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
	for s.at < len(s.text) && s.text[s.at]-'0' < 10 {
		s.at++
	}
	return s.at > from
}

func (s *scanner) number() float64 {
	s.space()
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
