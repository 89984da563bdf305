package manual

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/internal/conformance/tenants"
	"github.com/guardgen/guardgen/internal/testenv"
	"github.com/guardgen/guardgen/runtime/mask"
)

// shapes describe each format. <a36> stands for 36 random characters of alphabet a.
var shapes = []string{
	"AKIA<B16>", "ASIA<B16>", "ghp_<a36>", "gho_<a36>", "ghs_<a36>", "github_pat_<a22>_<a59>", "glpat-<a20>",
	"xoxb-<d12>-<d13>-<a24>", "xoxp-<d12>-<d12>-<d13>-<a32>", "https://hooks.slack.com/services/T<B8>/B<B10>/<a24>",
	"sk_live_<a24>", "rk_live_<a99>", "sk-<a20>T3BlbkFJ<a20>", "sk-proj-<u74>T3BlbkFJ<u74>", "sk-ant-api03-<u93>AA",
	"AIza<u34><a1>", "npm_<a36>", "pypi-AgEIcHlwaS5vcmc<u90>", "hf_<l34>", "<a14>.atlasv1.<a67>", "hvs.<u94><a1>",
	"SG.<u22>.<u42><a1>", "eyJ<a33>.eyJ<a80>.<u43>", "aws_secret_access_key = <a40>", "postgres://app:<a20>@db/app",
	"-----<BEGIN> RSA PRIVATE KEY-----\n<a64>\n<a64>\n<a40>==\n-----END RSA PRIVATE KEY-----",
}

const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

var (
	alphabets = map[byte]string{'l': letters, 'a': letters + "0123456789", 'u': letters + "0123456789_-", 'B': letters[:26] + "234567", 'd': "123456789"}
	slot      = regexp.MustCompile(`<[lauBd]\d+>`)
	settings  = []string{"%s\n", "export VALUE=%s\n", "The value is %s and it works.\n", "value: '%s'\n", "call(\"%s\")\n"}
)

// draw returns a credential, and its last long random part.
func draw(r *rand.Rand, shape string) (text, secret string) {
	text = slot.ReplaceAllStringFunc(strings.Replace(shape, "<BEGIN>", "BEGIN", 1), func(slot string) string {
		length, _ := strconv.Atoi(slot[2 : len(slot)-1])
		part, alphabet := make([]byte, length), alphabets[slot[1]]
		for i := range part {
			part[i] = alphabet[r.IntN(len(alphabet))]
		}
		if length >= 16 {
			secret = string(part)
		}
		return string(part)
	})
	return text, secret
}

// flagged returns the files of a folder in which gitleaks finds something.
func flagged(t *testing.T, dir string) map[string]bool {
	program := filepath.Join(testenv.Root(), "bin", "gitleaks")
	if _, err := exec.LookPath(program); err != nil {
		program = testenv.Program(t, "gitleaks", "run make bin/gitleaks")
	}
	report := filepath.Join(t.TempDir(), "report.json")
	testenv.Command(t, dir, program, "dir", "--exit-code=0", "--report-format=json", "--report-path="+report, ".")
	var findings []struct{ File string }
	tenants.Must(0, json.Unmarshal(tenants.Must(os.ReadFile(report)), &findings))
	files := map[string]bool{}
	for _, finding := range findings {
		files[filepath.Base(finding.File)] = true
	}
	return files
}

var credentials = mask.Kinds{mask.Credentials()}

func TestRecallAgainstGitleaks(t *testing.T) {
	const each = 20
	r, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	for i, shape := range shapes {
		for n := range each {
			credential, secret := draw(r, shape)
			text := fmt.Sprintf(settings[n%len(settings)], credential)
			tenants.Must(0, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%d-%d.txt", i, n)), []byte(text), 0o600))
			asText, _ := credentials.Text(text)
			asJSON, _ := credentials.JSON(tenants.Must(json.Marshal([]string{text})))
			if both := asText + string(asJSON); strings.Contains(both, secret[:8]) || strings.Contains(both, secret[len(secret)-8:]) {
				t.Errorf("a sample of %q became %q and %s", shape, asText, asJSON)
			}
		}
	}
	found, confirmed := flagged(t, dir), 0
	for i, shape := range shapes {
		agreed := 0
		for n := range each {
			if found[fmt.Sprintf("%d-%d.txt", i, n)] {
				agreed++
			}
		}
		confirmed += agreed
		if agreed < each*3/4 && !strings.HasPrefix(shape, "postgres") { // for which gitleaks has no rule
			t.Errorf("gitleaks takes only %d of %d samples of %q for credentials", agreed, each, shape)
		}
	}
	t.Logf("%d samples of %d shapes, of which gitleaks flags %d", each*len(shapes), len(shapes), confirmed)
}

func TestFalseAlarmsAgainstGitleaks(t *testing.T) {
	goRoot := strings.TrimSpace(testenv.Command(t, ".", "go", "env", "GOROOT"))
	paths := tenants.Must(filepath.Glob(filepath.Join(goRoot, "src", "testdata", "Isaac.Newton-Opticks.txt")))
	for _, pkg := range []string{"net/http", "net/url", "crypto/tls", "crypto/x509", "encoding/*", "go/*", "os"} {
		paths = append(paths, tenants.Must(filepath.Glob(filepath.Join(goRoot, "src", pkg, "*.go")))...)
	}
	dir, lines, alarms := t.TempDir(), 0, 0
	for i, path := range paths {
		if strings.HasSuffix(path, "_test.go") { // these hold real keys
			continue
		}
		text := tenants.Must(os.ReadFile(path))
		tenants.Must(0, os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".txt")), text, 0o600))
		lines += strings.Count(string(text), "\n")
		if _, count := credentials.Text(string(text)); count > 0 {
			alarms++
			t.Log("masked in", path)
		}
	}
	theirs := len(flagged(t, dir))
	t.Logf("in %d lines, files with an alarm: %d, and for gitleaks %d", lines, alarms, theirs)
	if lines < 100_000 || alarms > max(theirs, 2) {
		t.Fail()
	}
}
