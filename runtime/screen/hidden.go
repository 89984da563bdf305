package screen

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/guardgen/guardgen/runtime/guard"
)

// HiddenCharacters objects, with an ask or a deny, to arguments that hold tag
// characters, zero-width characters or direction controls. It lets them stand
// where emoji or a script needs them.
func HiddenCharacters(verdict guard.Verdict) guard.Screen {
	return textScreen{"hidden-characters", verdict, func(guard.Screened) bool { return true }, func(text string) string {
		if r, found := firstHidden(text); found {
			return fmt.Sprintf("An argument holds the invisible character %U. Send plain text.", r)
		}
		return ""
	}}
}

const (
	zeroWidthSpace = '\u200b'
	nonJoiner      = '\u200c'
	joiner         = '\u200d'
	tatweel        = '\u0640' // Arabic, though Unicode gives it no script
)

var (
	// flags removes the only emoji that are spelt with tag characters.
	flags = strings.NewReplacer(flag("gbeng"), " ", flag("gbsct"), " ", flag("gbwls"), " ")

	rightToLeft = []*unicode.RangeTable{unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko}
	unspaced    = []*unicode.RangeTable{unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan}
	joining     = slices.Concat(rightToLeft, unspaced, []*unicode.RangeTable{
		unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi, unicode.Gujarati, unicode.Oriya, unicode.Tamil,
		unicode.Telugu, unicode.Kannada, unicode.Malayalam, unicode.Sinhala, unicode.Mongolian,
	})
)

func flag(region string) string {
	return "\U0001F3F4" + strings.Map(func(r rune) rune { return 0xE0000 + r }, region) + "\U000E007F"
}

func firstHidden(text string) (rune, bool) {
	runes := []rune(" " + flags.Replace(text) + " ")
	hasRightToLeft := slices.ContainsFunc(runes, func(r rune) bool { return unicode.IsLetter(r) && unicode.In(r, rightToLeft...) })
	// base is the last character that is neither hidden nor a combining mark.
	base := ' '
	for i := 1; i < len(runes)-1; i++ {
		before, r, after := runes[i-1], runes[i], runes[i+1]
		needed := false
		switch {
		case !hidden(r):
			needed = true
			if !unicode.IsMark(r) {
				base = r
			}
		case r == joiner && pictograph(base) && pictograph(after):
			needed = before != joiner
		case hidden(before): // a series of them can spell a message
		case r == joiner || r == nonJoiner || r == '\u180e':
			needed = unicode.In(base, joining...) || base == tatweel || r != '\u180e' && unicode.IsDigit(base) && unicode.In(after, joining...)
		case r == zeroWidthSpace:
			needed = unicode.In(base, unspaced...)
		case r == '\u200e' || r == '\u200f' || r == '\u061c':
			needed = hasRightToLeft
		case unicode.Is(unicode.Variation_Selector, r):
			needed = base > unicode.MaxASCII && (r == '\ufe0e' || r == '\ufe0f' || unicode.In(base, unicode.Han, unicode.Mongolian)) || after == '\u20e3'
		}
		if !needed {
			return r, true
		}
	}
	return 0, false
}

func hidden(r rune) bool {
	const softHyphen = '\u00ad'
	return r > unicode.MaxASCII && r != softHyphen && !unicode.Is(unicode.Prepended_Concatenation_Mark, r) &&
		unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// pictograph includes the code points that Unicode keeps for later emoji.
func pictograph(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.So, unicode.Sm) || 0x1F000 <= r && r <= 0x1FAFF
}
