package mask

import (
	"cmp"
	"strings"
	"unicode"
)

func findEmails(text string) (matches []span) {
	for at := 0; ; at++ {
		skipped := strings.IndexByte(text[at:], '@')
		if skipped < 0 {
			return matches
		}
		at += skipped
		name := cmp.Or(nameBefore(text[:at], isSpacedLetter), nameBefore(text[:at], unicode.IsLetter))
		domain := cmp.Or(domainAfter(text[at+1:], isSpacedLetter), domainAfter(text[at+1:], unicode.IsLetter))
		if name != "" && domain != "" {
			matches = append(matches, span{at - len(name), at + 1 + len(domain)})
		}
	}
}

// isSpacedLetter leaves out the scripts whose prose touches an address with no space.
func isSpacedLetter(r rune) bool {
	return unicode.IsLetter(r) && (r < unicode.MaxASCII || r != 'ー' && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}

func nameBefore(text string, isLetter func(rune) bool) string {
	rest := strings.TrimRightFunc(text, func(r rune) bool { return isLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(".-_%+'", r) })
	return strings.TrimLeft(text[len(rest):], ".'")
}

// domainAfter returns the domain that text starts with, or "". Its last label starts
// with a letter, unlike the end of name@v1.2.3.
func domainAfter(text string, isLetter func(rune) bool) string {
	rest := strings.TrimLeftFunc(text, func(r rune) bool { return isLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-' })
	domain := text[:len(text)-len(rest)]
	for {
		domain = strings.TrimRight(domain, ".-")
		dot := strings.LastIndexByte(domain, '.')
		if dot <= 0 {
			return ""
		}
		if len(domain)-dot > 2 && !isDigit(domain[dot+1]) {
			return domain
		}
		domain = domain[:dot]
	}
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

const fewestDigits = 13

// findCards tries each group of digits as the start of a card's number. Those of
// the payment networks start with 2 to 6, which leaves out times and most ids.
func findCards(text string) (matches []span) {
	for from := 0; from+fewestDigits <= len(text); from++ {
		// A byte that is no part of a number rules out every start within reach of it.
		if last := text[from+fewestDigits-1]; !isDigit(last) && last != ' ' && last != '-' {
			from += fewestDigits - 1
			continue
		}
		if text[from] < '2' || text[from] > '6' {
			continue
		}
		inNumber := from > 0 && isDigit(text[from-1]) || from > 1 && text[from-1] == '.' && isDigit(text[from-2])
		if inNumber {
			continue
		}
		if length := cardLength(text[from:]); length > 0 {
			matches = append(matches, span{from, from + length})
		}
	}
	return matches
}

// cardLength returns the length of the longest card number that text starts
// with, or 0. One space or hyphen may part groups of at least three digits.
func cardLength(text string) (length int) {
	const most, leastInGroup = 19, 3
	digits := make([]byte, 0, most)
	inGroup := 0
	for i := 0; i <= len(text); i++ {
		if i < len(text) && isDigit(text[i]) {
			if len(digits) == most {
				return length
			}
			digits = append(digits, text[i]-'0')
			inGroup++
			continue
		}
		if inGroup > 0 && len(digits) >= fewestDigits && passesLuhn(digits) {
			length = i
		}
		if i == len(text) || inGroup < leastInGroup || text[i] != ' ' && text[i] != '-' {
			return length
		}
		inGroup = 0
	}
	return length
}

func passesLuhn(digits []byte) bool {
	sum := 0
	for i, digit := range digits {
		n := int(digit)
		if (len(digits)-i)%2 == 0 {
			n = 2*n%10 + 2*n/10
		}
		sum += n
	}
	return sum%10 == 0
}
