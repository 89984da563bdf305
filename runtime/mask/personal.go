package mask

import (
	"strings"
	"unicode"
)

func findEmails(text string) (matches []span) {
	inName := func(r rune) bool { return inDomain(r) || strings.ContainsRune("_%+'", r) }
	for at := 0; ; at++ {
		skipped := strings.IndexByte(text[at:], '@')
		if skipped < 0 {
			return matches
		}
		at += skipped
		name := strings.TrimLeft(text[len(strings.TrimRightFunc(text[:at], inName)):at], ".'")
		domain := text[at+1:]
		domain = strings.TrimRight(domain[:len(domain)-len(strings.TrimLeftFunc(domain, inDomain))], ".-")
		// The last label starts with a letter, unlike the end of name@v1.2.3.
		dot := strings.LastIndexByte(domain, '.')
		if name != "" && dot > 0 && len(domain)-dot > 2 && !isDigit(domain[dot+1]) {
			matches = append(matches, span{at - len(name), at + 1 + len(domain)})
		}
	}
}

func inDomain(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-' }

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// findCards tries each group of digits as the start of a card's number. Those of
// the payment networks start with 2 to 6, which leaves out times and most ids.
func findCards(text string) (matches []span) {
	for from := 0; from < len(text); from++ {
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
	const fewest, most, leastInGroup = 13, 19, 3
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
		if inGroup > 0 && len(digits) >= fewest && passesLuhn(digits) {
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
