package operations

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/guardgen/guardgen/internal/integration/operations/desk"
	"github.com/guardgen/guardgen/internal/testenv"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/guardtest"
	"github.com/guardgen/guardgen/runtime/operate"
)

func start(t *testing.T, stderr io.Writer, args ...string) ([]guard.Option, func() error, error) {
	fs := flag.NewFlagSet("desk", flag.PanicOnError)
	config := operate.Flags(fs)
	check(fs.Parse(args))
	config.Stderr = stderr
	return config.Start(t.Context())
}

// receiver is a webhook's other end, which fails once and checks signatures with
// the Standard Webhooks library.
func receiver(t *testing.T) <-chan string {
	const secret = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="
	verifier, bodies := must(webhooks.NewWebhook(secret)), make(chan string, 10)
	var tried atomic.Bool
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		if verifier.Verify(body, r.Header) != nil || verifier.Verify(append(body, ' '), r.Header) == nil {
			t.Errorf("the signature does not cover %s", body)
		}
		if !tried.Swap(true) {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		bodies <- string(body)
		_, _ = io.WriteString(w, `{"approved":true}`) // which answers nothing
	}))
	t.Cleanup(site.Close)
	t.Setenv("GUARDGEN_WEBHOOK_URL", site.URL)
	t.Setenv("GUARDGEN_WEBHOOK_SECRET", secret)
	return bodies
}

// A command runs guardgen, requires an exit code and some output, and returns all output.
type command func(code int, want string, args ...string) string

func commandIn(t *testing.T, program string) command {
	return func(code int, want string, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), program, args...)
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != code || !strings.Contains(string(out), want) || strings.Contains(string(out), "s3cret") {
			t.Fatalf("guardgen %q: want exit %d and %q, but got %v:\n%s", args, code, want, cmd.ProcessState, out)
		}
		return string(out)
	}
}

func TestFlagsAndCommands(t *testing.T) {
	program := filepath.Join(t.TempDir(), "guardgen")
	testenv.Command(t, testenv.Root(), "go", "build", "-o", program, "./cmd/guardgen")
	t.Run("approvals and the log", func(t *testing.T) { testApprovalCommands(t, commandIn(t, program)) })
	t.Run("two replicas", func(t *testing.T) { testCommandsOnReplicas(t, commandIn(t, program)) })
}

// testCommandsOnReplicas changes things through one replica's console, and makes calls on the other.
func testCommandsOnReplicas(t *testing.T, guardgen command) {
	dir := t.TempDir()
	keys, log := filepath.Join(dir, "audit.keys"), filepath.Join(dir, "audit.jsonl")
	guardgen(0, "added the key", "audit", "keygen", keys)
	var stderr strings.Builder
	replica := func(stderr io.Writer, args ...string) *desk.Tools {
		opts, stop, err := start(t, stderr, append(args, "--store=sqlite", "--store-dsn="+filepath.Join(dir, "guard.db"))...)
		check(err)
		tools := open(&desk.Desk{}, opts...)
		t.Cleanup(func() { check(errors.Join(tools.Close(), stop())) })
		return tools
	}
	replica(&stderr, "--approver=none", "--console=127.0.0.1:0", "--audit="+log, "--audit-keys-file="+keys)
	t.Setenv("GUARDGEN_CONSOLE", regexp.MustCompile(`http://\S+`).FindString(stderr.String()))
	other := replica(io.Discard, "--approver=pending")
	refund := func(tools *desk.Tools, amount float64) (string, error) {
		result, err := tools.Call(chat(t, tools, "ann", "1"), "refund", fmt.Appendf(nil, `{"order":"A-1","amount":%v,"pin":"s3cret"}`, amount))
		return string(result), err
	}
	becomes := func(disabled bool) {
		t.Helper()
		eventually(t, func() error {
			if _, err := refund(other, 1); strings.Contains(fmt.Sprint(err), "(disabled") != disabled {
				return fmt.Errorf("the other replica's call ends with %w", err)
			}
			return nil
		})
	}

	guardgen(0, "Nothing is disabled.", "disable", "--list")
	guardgen(2, `the nearest is "refund"`, "disable", "refnd")
	guardgen(2, "give one of", "disable", "refund", "--all")
	guardgen(2, "needs a name", "disable", "--principal=")
	guardgen(2, "has no switch of its own", "enable", "refund")
	for _, target := range []string{"refund", "--tag=money", "--principal=ann", "--all"} {
		guardgen(0, "Incident 412", "disable", target, "--reason=Incident 412")
		becomes(true)
		_, err := refund(replica(io.Discard), 1) // as after a restart
		guardtest.Refused(t, err, guard.CodeDisabled, "")
		guardgen(0, `"by":"operator"`, "enable", "--list", "--format=json")
		guardgen(0, "Nothing is disabled.", "enable", target)
		becomes(false)
	}

	ask := func() string {
		_, err := refund(other, 480)
		return guardtest.Refused(t, err, guard.CodeApprovalPending, "").ApprovalID
	}
	id := ask()
	guardgen(2, `"pin" cannot be corrected`, "approvals", "approve", id, `--correct={"pin":"1"}`)
	guardgen(2, "takes a JSON object", "approvals", "approve", id, "--correct=amount=48")
	guardgen(0, `corrected to {"amount":48}`, "approvals", "approve", id, `--correct={"amount":48}`)
	if got := must(refund(other, 480)); !strings.Contains(got, "A human corrected") || !strings.Contains(got, "Refunded 48.00") {
		t.Errorf("the corrected call gave %s", got)
	}
	guardgen(0, "approved by operator, remembered", "approvals", "approve", ask(), "--remember")
	must(refund(other, 480))
	must(refund(other, 900))
	_, grants, _ := strings.Cut(guardgen(0, `every call of refund with order "A-1"`, "approvals", "grants"), "\n")
	guardgen(0, "Revoked the yes of operator", "approvals", "revoke", strings.Fields(grants)[0])
	guardgen(1, "no such grant", "approvals", "revoke", strings.Fields(grants)[0])
	ask()

	for _, want := range []string{
		`disable   tag "money" by operator with the reason "Incident 412"`, "enable    everything by operator",
		`"amount":480,"pin":"[redacted]"} for ann, approved by operator, corrected to {"amount":48}`,
		"revoke    refund for ann by operator: the yes of operator to every call of refund",
	} {
		guardgen(0, want, "audit", "show", log, "--keys-file", keys)
	}
}

// testApprovalCommands runs everything at once, as an operator would.
func testApprovalCommands(t *testing.T, guardgen command) {
	dir := t.TempDir()
	keys, log := filepath.Join(dir, "audit.keys"), filepath.Join(dir, "audit.jsonl")
	guardgen(0, "added the key", "audit", "keygen", keys)
	guardgen(0, "added the key", "audit", "keygen", keys)

	var stderr strings.Builder
	announced := receiver(t)
	opts, stop, err := start(t, &stderr, "--approver=pending", "--console=127.0.0.1:0", "--webhook", "--store=sqlite", "--store-dsn="+filepath.Join(dir, "guard.db"),
		"--audit="+log, "--audit-keys-file="+keys, "--audit-encrypt", "--audit-results")
	check(err)
	if os.Getenv("GUARDGEN_WEBHOOK_SECRET") != "" {
		t.Error("a child process would inherit the secret")
	}
	address := regexp.MustCompile(`http://\S+`).FindString(stderr.String())
	t.Setenv("GUARDGEN_CONSOLE", address)
	tools := open(&desk.Desk{}, opts...)
	ctx, _ := guardtest.Begin(t, tools, guard.RunInfo{Principal: "ann"})
	refund := func(amount float64) error {
		_, err := tools.Refund(ctx, desk.RefundArgs{Order: hostile, Amount: amount, Pin: new("s3cret")})
		return err
	}
	guardgen(0, "No call is waiting.", "approvals", "list")
	id := guardtest.Refused(t, refund(480), guard.CodeApprovalPending, "").ApprovalID
	if body := <-announced; !strings.Contains(body, id+". A yes can be remembered") || strings.Contains(body, "s3cret") || strings.Contains(body, "\u202e") {
		t.Errorf("the webhook got %s", body)
	}
	guardtest.Refused(t, refund(480), guard.CodeApprovalPending, "")
	guardgen(0, id+"  refund  destructive  ann", "approvals", "list")
	guardgen(0, hostileShown, "approvals", "show", id)
	if shown := guardgen(0, `"status":"pending"`, "approvals", "show", id, "--format=json"); strings.Contains(shown, "\u202e") {
		t.Errorf("show printed %+q", shown)
	}
	guardgen(2, "token is wrong", "approvals", "approve", id, "--url="+address+"x")
	guardgen(1, "no such request", "approvals", "approve", id[1:])
	guardgen(0, "approved by operator: Checked.", "approvals", "approve", id, "--note=Checked.")
	guardgen(1, "already been answered", "approvals", "deny", id)
	guardgen(2, "unknown command", "approvals", "aprove", id)
	check(refund(480))
	guardgen(0, "denied by operator", "approvals", "deny", guardtest.Refused(t, refund(900), guard.CodeApprovalPending, "").ApprovalID)
	guardtest.Refused(t, refund(9000), guard.CodeRule, "ceiling")
	_, err = tools.Call(ctx, "read_ticket", []byte(`{"id":`))
	guardtest.Refused(t, err, guard.CodeInvalidArgs, "")
	check(stop())

	checkpoint := regexp.MustCompile(`checkpoint (\S+)\n$`).FindStringSubmatch(stderr.String())[1]
	guardgen(2, "--keys-file", "audit", "verify", log)
	guardgen(2, "--audit-keys-file", "report", "desk", "--audit", log)
	t.Setenv("GUARDGEN_AUDIT_KEYS", string(must(os.ReadFile(keys))))
	guardgen(0, "checkpoint "+checkpoint, "audit", "verify", log, "--checkpoint", checkpoint)
	if shown := guardgen(0, `approved by operator with the note "Checked."`, "audit", "show", log); !strings.Contains(shown, "denied by operator") || strings.ContainsAny(shown, "\x1b\u202e") {
		t.Errorf("show printed %q", shown)
	}
	if shown := guardgen(0, `\u202e`, "audit", "show", log, "--format=json") + guardgen(0, `\u202e`, "audit", "export", log); strings.Contains(shown, "\u202e") {
		t.Errorf("the JSON is %+q", shown)
	}
	traces := filepath.Join(dir, "traces.jsonl")
	check(os.WriteFile(traces, []byte(guardgen(0, `"result":"Refunded 480.00."`, "audit", "export", log)), 0o600))
	guardgen(0, "runs: 1, calls: 4, allow: 0, ask: 2, deny: 2", "replay", "--dir", "desk", traces)
	if page := guardgen(0, "| refund | deny | rule: ceiling | 1 |", "report", "desk", "--format=markdown", "--audit", log, "--audit-keys-file", keys); strings.Contains(page, "another policy") {
		t.Errorf("the report warns of its own policy's log; if desk is stale, generate it again:\n%s", page)
	}
	edited := strings.Replace(string(must(os.ReadFile("desk/guardgen.yaml"))), "> 5000", "> 6000", 1)
	check(os.WriteFile(filepath.Join(dir, "guardgen.yaml"), []byte(edited), 0o600))
	check(os.WriteFile(filepath.Join(dir, "desk.go"), []byte("package desk\n"), 0o600))
	guardgen(0, "decisions come from another policy", "report", dir, "--audit", log)
	guardgen(2, "need --audit", "report", "desk", "--audit-keys-file", keys)

	lines := strings.SplitAfter(string(must(os.ReadFile(log))), "\n")
	check(os.WriteFile(log, []byte(strings.Join(lines[:3], "")), 0o600))
	guardgen(1, "audit.jsonl:4: the log ends at record 3", "audit", "verify", log, "--checkpoint", checkpoint)
	check(os.WriteFile(log, []byte(lines[0]+lines[2]), 0o600))
	guardgen(1, "audit.jsonl:2: this is record 3", "audit", "export", log)
	guardgen(1, "audit.jsonl:2: this is record 3", "report", "desk", "--audit", log)
}

func TestFlagsThatCannotWork(t *testing.T) {
	t.Chdir(t.TempDir())
	check(errors.Join(os.WriteFile("url", []byte("http://chat.example/s3cret"), 0o600), os.WriteFile("tokens", []byte("s3cret"), 0o600)))
	const page = "--console=127.0.0.1:0 "
	for args, want := range map[string]string{
		"--approver=qeue":                     "use one of",
		"--approver=queue":                    "nobody could answer",
		page + "--approver=elicit --webhook":  "need --approver queue",
		page + "--console-forbid-self":        "needs their names",
		page + "--console-tokens-file=tokens": "line 1",
		page + "--webhook":                    "$GUARDGEN_WEBHOOK_URL",
		page + "--webhook --webhook-url-file=url --webhook-secret-file=url": "must be https",
		"--audit-encrypt": "need --audit",
		"--audit=log":     "$GUARDGEN_AUDIT_KEYS",
		"--store=mysql":   "not among this program's drivers",
		"--store=sqlite":  "$GUARDGEN_STORE_DSN",
		"--store=sqlite --store-dsn=file://ann:s3cret@db/x": "holds a password",
		"--store=sqlite --store-dsn=no/such/folder.db":      "unable to open",
	} {
		if _, _, err := start(t, io.Discard, strings.Fields(args)...); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func TestConsoleOverTLS(t *testing.T) {
	t.Chdir(t.TempDir())
	site := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer site.Close()
	pair := site.TLS.Certificates[0]
	check(os.WriteFile("tls.pem", append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))})...), 0o600))
	t.Setenv("GUARDGEN_CONSOLE_TOKENS", "ann anns-own-long-token\nbob bobs-own-long-token")
	var stderr strings.Builder
	_, stop, err := start(t, &stderr, "--console=127.0.0.1:0", "--console-tls-cert=tls.pem", "--console-tls-key=tls.pem")
	check(err)
	req := must(http.NewRequest(http.MethodGet, regexp.MustCompile(`https://\S+`).FindString(stderr.String())+"api/requests", nil))
	req.Header.Set("Authorization", "Bearer bobs-own-long-token")
	resp, err := site.Client().Do(req)
	check(err)
	defer resp.Body.Close()
	if body := string(must(io.ReadAll(resp.Body))); !strings.Contains(body, `"you":"bob"`) {
		t.Errorf("got %s", body)
	}
	check(stop())
}
