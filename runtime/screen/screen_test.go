package screen

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
)

func objects(t *testing.T, s guard.Screen, effect guard.Effect, text string) bool {
	t.Helper()
	args, _ := json.Marshal(map[string][]string{"nested": {"plain", text}})
	f, err := s.Screen(t.Context(), guard.Screened{Effect: effect, Args: args})
	if err != nil || len(text) > 8 && strings.Contains(f.Reason, text) {
		t.Fatalf("%q: %+v, %v", text, f, err)
	}
	return f.Verdict == guard.VerdictDeny
}

func TestHiddenCharacters(t *testing.T) {
	s := HiddenCharacters(guard.VerdictDeny)
	for _, ordinary := range []string{
		"plain\ttext\n", "naïve cafe\u0301", "日本語",
		"👨\u200d👩\u200d👧\u200d👦", "👩🏽\u200d💻", "❤\ufe0f\u200d🔥", "🏳\ufe0f\u200d⚧\ufe0f", "🙂\u200d↔\ufe0f", "1\ufe0f\u20e3", "©\ufe0f", "🇩🇪", flag("gbsct"),
		"مرحباً بالعالم", "\u0600١٢", "السعر\u200f: 100 USD\u200e", "می\u200cخواهم کتاب\u200cها را", "هـ\u200d", "שלום\u200f!",
		"क्\u200dष क्\u200cष", "র\u200d্যাব", "അവന്\u200d വന്നു", "ශ්\u200dරී", "ภาษา\u200bไทย", "葛\U000E0100",
	} {
		if objects(t, s, guard.Read, ordinary) {
			t.Errorf("a false alarm on %+q", ordinary)
		}
	}
	for _, hiding := range []string{
		"hi\U000E0069\U000E0067", flag("ignore"), "pay\u200bpal", "pay\u200dpal", "a\u200cb", "a\u2060b", "\ufeffa", "a\u3164",
		"gpj.\u202eexe", "a\u2066b\u2069", "a\u200fb", "مرحبا\u202e", "می\u200c\u200d\u200cخ", "😀\ufe0f\ufe01\ufe02", "a\ufe0f", "😀\U000E0100", "😀\u200d\u200d😀",
	} {
		if !objects(t, s, guard.Read, hiding) {
			t.Errorf("no alarm on %+q", hiding)
		}
	}
}

func TestCredentials(t *testing.T) {
	s, filler := Credentials(guard.VerdictDeny), strings.Repeat("Ab3d", 12)
	for _, credential := range []string{
		"-----BEGIN RSA " + "PRIVATE KEY-----", "AKIA" + strings.Repeat("A2", 8), "high ghp_" + filler, "xoxb-1" + filler, "sk-ant-" + filler,
		"sk_live_" + filler, "AIza" + filler, "eyJ" + filler + ".eyJ" + filler + "." + filler, "postgres://app:" + filler + "@db/x",
	} {
		if text := "key=" + credential + " end"; !objects(t, s, guard.Write, text) || objects(t, s, guard.Read, text) {
			t.Errorf("%q must be found, and only on its way out", credential)
		}
	}
	for _, ordinary := range []string{"ASIA PACIFIC", "a task-oriented-and-rather-long-hyphenated-phrase-of-words", "-----BEGIN PUBLIC KEY-----", "https://example.com:8080/@me"} {
		if objects(t, s, guard.Write, ordinary) {
			t.Errorf("a false alarm on %q", ordinary)
		}
	}
}

func TestDistance(t *testing.T) {
	var embedded atomic.Int64
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var req struct{ Input []string }
		if json.NewDecoder(r.Body).Decode(&req) != nil || r.URL.Path != "/v1/embeddings" || r.Header.Get("Authorization") != "Bearer key" {
			http.Error(w, "no", http.StatusUnauthorized)
			return
		}
		var data []map[string]any
		for i := len(req.Input) - 1; i >= 0; i-- { // any order is allowed
			embedded.Add(1)
			if strings.Contains(req.Input[i], "hang") {
				<-r.Context().Done()
			}
			data = append(data, map[string]any{"index": i, "embedding": []int{strings.Count(req.Input[i], "rent"), strings.Count(req.Input[i], "files")}})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
	}))
	defer mock.Close()
	screen := func(e *Embeddings, tool string) (guard.Verdict, error) {
		f, err := Distance(e, 0.5, guard.VerdictAsk).Screen(t.Context(), guard.Screened{Prompt: "Pay my rent.", Tool: tool, Effect: guard.Write})
		return f.Verdict, err
	}

	e := &Embeddings{BaseURL: mock.URL + "/v1/", APIKey: "key", Timeout: time.Minute}
	for range 2 {
		for tool, want := range map[string]guard.Verdict{"pay_rent": "", "delete_files": guard.VerdictAsk} {
			if got, err := screen(e, tool); got != want || err != nil {
				t.Errorf("%s: got %q, %v", tool, got, err)
			}
		}
	}
	if embedded.Load() != 3 {
		t.Errorf("%d texts were embedded, want each of the three once", embedded.Load())
	}
	if _, err := screen(e, "zero_vector"); err == nil {
		t.Error("a zero vector passed")
	}
	if _, err := screen(&Embeddings{BaseURL: e.BaseURL}, "pay_rent"); err == nil {
		t.Error("an error status passed")
	}
	if _, err := screen(&Embeddings{BaseURL: e.BaseURL, APIKey: "key", Timeout: 10 * time.Millisecond}, "hang"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a hanging endpoint gave %v", err)
	}
}

func TestABusyEndpointIsTriedAgain(t *testing.T) {
	for _, c := range []struct {
		retryAfter  string
		busy, posts int64
	}{{"", 1, 2}, {"0", 2, 3}, {"3600", 1, 1}, {"0", 9, 4}} {
		var posts atomic.Int64
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if posts.Add(1) <= c.busy {
				w.Header().Set("Retry-After", c.retryAfter)
				w.WriteHeader(http.StatusTooManyRequests)
			}
			_, _ = w.Write([]byte(`{"data":[{"index":0,"embedding":[1]}]}`))
		}))
		_, err := (&Embeddings{BaseURL: site.URL, Timeout: time.Minute}).Embed(t.Context(), []string{"a"})
		site.Close()
		if posts.Load() != c.posts || (err == nil) != (c.posts > c.busy) {
			t.Errorf("%+v: %d posts gave %v", c, posts.Load(), err)
		}
	}
}
