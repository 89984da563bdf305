package celrt

import "testing"

func TestAFileNameIsNoURL(t *testing.T) {
	for word, want := range map[string]bool{
		"minutes.docx": false, "Q3-plan_v2.final.XLSX": false, "talk.mp3": false, "résumé.pdf": false,
		"notes.zip": true, "readme.MD": true, "evil.example": true, "db.internal": true, "www.x.docx": true,
		"evil.com/a.docx": true, "evil.com?a.docx": true, "evil.com,a.docx": true, "al@x.docx": true, "a.docx:8080": true,
		"evil.xn--p1ai": true, "evil.рф": true, "evil。com": true, "evil.ｃom": true, "evil.com.": true,
	} {
		if got := len(URLs(word)) > 0; got != want {
			t.Errorf("%s: got %t", word, got)
		}
	}
}
