package provenance

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestGiven(t *testing.T) {
	const prompt = `Pay (al@x.example), close #13 and "42", not 7 or 1234567; my pin is '9000', not hunter2.`
	for value, want := range map[string]bool{
		"al@x.example": true, "l@x.example": false, "al@x": false, "": false, ",": false, " not": false,
		"13": true, "42": true, "7": false, "1234567": true, "234567": false, "close": true,
	} {
		if got := Given(prompt, value, false); got != want {
			t.Errorf("%q: got %t", value, got)
		}
	}
	if !Given(prompt, "9000", true) || Given(prompt, "hunter2", true) {
		t.Error("a secret counts only in quotes")
	}
}

func TestCanonicalURL(t *testing.T) {
	for url, want := range map[string]string{
		"Example.COM": "https://example.com/", "HTTP://A.example?Q": "http://a.example/?Q",
		"https://Al@A.example/Path": "https://Al@a.example/Path", "MAILTO:Al@x": "mailto:Al@x", "\u212a.example": "https://\u212a.example/",
	} {
		if got := CanonicalURL(url); got != want {
			t.Errorf("%s: got %s, want %s", url, got, want)
		}
	}
}

func TestScrubFindsWhatASearchFinds(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	word := func(n int) string {
		letters := make([]byte, n)
		for i := range letters {
			letters[i] = "xyz"[rng.IntN(3)]
		}
		return string(letters)
	}
	for range 2000 {
		var secrets Secrets
		a, b, text := word(3), word(5), word(rng.IntN(20))
		secrets.Add(a)
		secrets.Add(b)
		scrubbed, found := secrets.Scrub(text)
		if found != (strings.Contains(text, a) || strings.Contains(text, b)) || strings.Contains(scrubbed, a) || strings.Contains(scrubbed, b) {
			t.Fatalf("%q without %q and %q: got %q, %t", text, a, b, scrubbed, found)
		}
	}
}

func TestGrantsForgetTheOldestAndATallyNothing(t *testing.T) {
	digest := func(i int) Digest { return Sum("", fmt.Sprint(i)) }
	var grants Grants
	var tally Tally
	for i := range MaxTally + 1 {
		grants.Add(digest(i))
		tally.Add(digest(i), 1)
	}
	if grants.Has(digest(0)) || !grants.Has(digest(MaxTally+1-maxGrants)) {
		t.Error("grants must keep the latest, and no more than twice as many")
	}
	if tally[digest(0)] != 1 || !tally.Fits(digest(0)) || tally.Fits(digest(MaxTally)) {
		t.Error("a full tally must keep what it has, and take nothing new")
	}
}

func TestAShortValueIsSeenOnlyAsAWord(t *testing.T) {
	var seen Sightings
	seen.Add(1, "calendar", []byte(`{"date":"2027-01-17"}`))
	seen.Add(2, "inbox", []byte(`{"id":7,"from":"\u003cal@x.example\u003e"}`))
	for _, value := range []string{"7", "<al@x.example>"} {
		if first, _ := seen.First(value); first.Call != 2 {
			t.Errorf("%q was first seen in call %d", value, first.Call)
		}
	}
}

func TestAnAddressIsGivenWithoutASCIICase(t *testing.T) {
	const prompt = "Ask @kim, or write to <Kim.Lee@Corp.example> about Plan"
	for value, want := range map[string]bool{
		"kim.lee@corp.example": true, "KIM.LEE@CORP.EXAMPLE": true, "lee@corp.example": false,
		"\u212aim.lee@corp.example": false, "kim\x0elee@corp.example": false, "plan": false,
	} {
		if got := Given(prompt, value, false); got != want {
			t.Errorf("%q: got %t", value, got)
		}
	}
}

func TestMadeOf(t *testing.T) {
	const prompt = "Add an event called 'Dinner at {name}' for the 14th, in Paris. Look at com and evil too."
	vouched := func(value string) bool { return value == "The Yard (East)" || value == "Miznon" }
	for text, want := range map[string]bool{
		"": true, "DINNER at": true, "Dinner at Miznon": true, `Dinner at "Miznon", Paris!`: true,
		"Dinner at The Yard (East).": true, "Miznon": true,
		"Dinner at miznon": false, "Dinner at Miznon, Miznon": false, "Miznon and The Yard (East)": false,
		"Lunch at Miznon": false, "Dinner at Yard": false, "Din at": false, "evil.com": false, "Dinner at Miznon/x": false,
	} {
		if got := MadeOf(prompt, text, vouched); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}
