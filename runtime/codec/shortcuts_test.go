package codec_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/guardgen/guardgen/runtime/codec"
)

// Each shortcut of the reader and the checks is held here to the long way.

func TestGuessedKeysAgreeWithScannedOnes(t *testing.T) {
	keys := codec.NewKeys([]string{"a", `b\n`}, []string{"twelve_bytes", "thirteen_byte", "é"})
	decode := func(r *codec.Reader, seen *[]string) {
		for o := r.Object(&keys); o.Next(); {
			*seen = append(*seen, o.Key)
			codec.ReadInt(r, new(int))
		}
	}
	members := []string{`"a":1`, `"b\\n":1`, `"twelve_bytes":1`, `"thirteen_byte":1`, `"é":1`, `"b\n":1`, `"x":1`, `"a"1`, `"twelve_bytez":1`}
	position := regexp.MustCompile(`byte \d+`)
	rng, accepted := rand.New(rand.NewPCG(2, 2)), 0
	for range 20000 {
		text := "{"
		for i := range rng.IntN(7) {
			if (i > 0) != (rng.IntN(20) == 0) {
				text += ","
			}
			if rng.IntN(3) == 0 {
				i = rng.IntN(len(members))
			}
			text += "§" + members[i]
		}
		text += "}" + strings.Repeat(" ", rng.IntN(20))
		got, gotErr := read(strings.ReplaceAll(text, "§", ""), decode)
		want, wantErr := read(strings.ReplaceAll(text, "§", " "), decode) // no guess holds a space
		if !slices.Equal(got, want) || position.ReplaceAllString(fmt.Sprint(gotErr), "") != position.ReplaceAllString(fmt.Sprint(wantErr), "") {
			t.Fatalf("%s: got %q, %v; with spaces %q, %v", text, got, gotErr, want, wantErr)
		}
		if gotErr == nil {
			accepted++
		}
	}
	if accepted < 1000 {
		t.Errorf("only %d texts were accepted", accepted)
	}
}

func TestEveryByteOfATextIsChecked(t *testing.T) {
	const expr = `^[A-Z]{2}[0-9]{2}[A-Z0-9]{11,30}$`
	pattern, oracle := codec.NewPattern(expr), regexp.MustCompile(expr)
	whole := "DE" + strings.Repeat("7", 70)
	for n := range len(whole) {
		for at := range n {
			for c := range 256 {
				s := whole[:at] + string([]byte{byte(c)}) + whole[at+1:n]
				if n < 40 && pattern.Match(s) != oracle.MatchString(s) || codec.ValidText(s) != utf8.ValidString(s) {
					t.Fatalf("%q: Match is %t, and ValidText %t", s, pattern.Match(s), codec.ValidText(s))
				}
				plain := c >= ' ' && c < utf8.RuneSelf && c != '"' && c != '\\'
				if n > 20 {
					continue
				}
				if got, err := read(`"`+s+`"        `, codec.ReadString[string]); (err == nil) != plain || plain && got != s {
					t.Fatalf("%q: read %q, %v", s, got, err)
				}
			}
		}
	}
}

func TestStringsThatShareAnAllocationStayApart(t *testing.T) {
	for size := range 7 {
		var before, after *string
		var list []string
		want := slices.Repeat([]string{"item"}, size)
		_, err := read(`"before" [`+strings.TrimSuffix(strings.Repeat(`"item",`, size), ",")+`] "after"`, func(r *codec.Reader, _ *int) {
			codec.ReadOptionalString(r, &before)
			codec.ReadStrings(r, &list)
			codec.ReadOptionalString(r, &after)
		})
		_ = append(list, "more")
		if err != nil || list == nil || !slices.Equal(list, want) || *before != "before" || *after != "after" {
			t.Errorf("got %q, %q, %q, %v", *before, list, *after, err)
		}
	}
}
