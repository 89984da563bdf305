package console_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/runtime/approval"
	"github.com/guardgen/guardgen/runtime/console"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/guardtest"
	"github.com/guardgen/guardgen/runtime/internal/fixture/till"
)

const yes = `{"approved":true,"note":"Fine."}`

// start returns a console with one request of Ann's, and the path that answers it.
func start(t *testing.T, opts console.Options) (*console.Console, string) {
	queue := approval.NewQueue(approval.QueueOptions{Pending: true})
	c, err := console.New(queue, opts)
	if err != nil {
		t.Fatal(err)
	}
	tools := till.Open(t, nil, guard.WithApprover(queue), guard.WithDecisionHook(c.Decided))
	ctx, _ := guardtest.Begin(t, tools, guard.RunInfo{Principal: "ann"})
	_, _ = tools.Look(ctx, till.LookArgs{Item: "\u202e"})
	_, err = tools.Pay(ctx, till.PayArgs{Item: "piano", Price: 900, Pin: new("s3cret")})
	return c, "/api/requests/" + guardtest.Refused(t, err, guard.CodeApprovalPending, "").ApprovalID + "/answer"
}

func send(t *testing.T, c *console.Console, path, body string, status int, header ...string) string {
	t.Helper()
	r := httptest.NewRequest(http.MethodGet, path, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	if body != "" {
		r.Method = http.MethodPost
	}
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	w := httptest.NewRecorder()
	c.ServeHTTP(w, r)
	if w.Code != status || strings.Contains(w.Body.String(), "s3cret") {
		t.Fatalf("%s %q %q: got %d %s, want %d", path, body, header, w.Code, w.Body, status)
	}
	if !strings.Contains(w.Header().Get("Content-Security-Policy"), "frame-ancestors 'none'") || w.Header().Get("X-Frame-Options") != "DENY" {
		t.Errorf("%s may be framed", path)
	}
	return w.Body.String()
}

func TestTokens(t *testing.T) {
	c, answer := start(t, console.Options{})
	send(t, c, "/", "", http.StatusOK)
	for _, wrong := range []string{"", "Bearer ", "Bearer " + c.Token()[1:], "Basic " + c.Token(), c.Token()} {
		for _, path := range []string{"/api/requests", "/api/decisions", strings.TrimSuffix(answer, "/answer")} {
			send(t, c, path+"?token="+c.Token(), "", http.StatusUnauthorized, "Authorization", wrong)
		}
		send(t, c, answer, yes, http.StatusUnauthorized, "Authorization", wrong)
	}
	signedIn := []string{"Authorization", "Bearer " + c.Token()}
	for _, body := range []string{`{}`, `{"approved":"yes"}`, `{"approved":true,"by":"boss"}`, yes + yes, `{"approved":true,"note":"` + strings.Repeat("x", 17<<10) + `"}`} {
		send(t, c, answer, body, http.StatusBadRequest, signedIn...)
	}
	send(t, c, "/api/requests/0000000000000000-000000000000/answer", yes, http.StatusNotFound, signedIn...)
	send(t, c, answer, yes, http.StatusOK, signedIn...)
	send(t, c, answer, yes, http.StatusConflict, signedIn...)

	for filter, want := range map[string]int{"": 2, "verdict=deny": 0, "tool=+PAY+": 1, "by=oper&verdict=approved": 1, "principal=bob": 0} {
		if got := send(t, c, "/api/decisions?"+filter, "", http.StatusOK, signedIn...); strings.Count(got, `"verdict"`) != want || strings.Contains(got, "\u202e") {
			t.Errorf("want %d decisions with %q, but got %s", want, filter, got)
		}
	}
}

func TestCookiesOfTheApplication(t *testing.T) {
	c, answer := start(t, console.Options{ForbidSelf: true, Authenticate: func(r *http.Request) (string, error) {
		cookie, err := r.Cookie("user")
		if err != nil {
			return "nobody", errors.New("s3cret")
		}
		return cookie.Value, nil
	}})
	send(t, c, answer, yes, http.StatusUnauthorized)
	send(t, c, answer, yes, http.StatusForbidden, "Cookie", "user=Ann")
	send(t, c, answer, yes, http.StatusForbidden, "Cookie", "user=bob", "Sec-Fetch-Site", "same-site")
	send(t, c, answer, yes, http.StatusForbidden, "Cookie", "user=bob", "Origin", "https://evil.example")
	send(t, c, answer, yes, http.StatusUnsupportedMediaType, "Cookie", "user=bob", "Content-Type", "text/plain")
	send(t, c, answer, "", http.StatusNotFound, "Cookie", "user=bob")
	if got := send(t, c, answer, yes, http.StatusOK, "Cookie", "user=bob", "Sec-Fetch-Site", "same-origin"); !strings.Contains(got, `"by":"bob","note":"Fine."`) {
		t.Errorf("the answer is %s", got)
	}
}

func TestOptionsThatWouldNotProtect(t *testing.T) {
	token := strings.Repeat("t", 16)
	for _, opts := range []console.Options{
		{ForbidSelf: true},
		{Tokens: map[string]string{"ann": "short"}},
		{Tokens: map[string]string{"": token}},
		{Tokens: map[string]string{"ann": token, "bob": token}},
	} {
		if _, err := console.New(approval.NewQueue(approval.QueueOptions{}), opts); err == nil {
			t.Errorf("%+v was accepted", opts)
		}
	}
}
