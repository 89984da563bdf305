package operations

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/guardgen/guardgen/internal/integration/operations/desk"
	"github.com/guardgen/guardgen/internal/testenv"
)

// A guide runs the shell samples of docs/production.md.
type guide struct {
	*testing.T
	bin    string
	unused map[string]bool // by sample
}

// sample returns the one that holds some text.
func (g guide) sample(holds string) string {
	g.Helper()
	for sample := range g.unused {
		if strings.Contains(sample, holds) {
			g.unused[sample] = false
			return sample
		}
	}
	g.Fatalf("the guide has no sample with %q", holds)
	return ""
}

func (g guide) shell(dir, script string) *exec.Cmd {
	cmd := exec.CommandContext(g.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "PATH="+g.bin+":"+os.Getenv("PATH"))
	return cmd
}

func (g guide) run(dir, script string, wants ...string) {
	g.Helper()
	out, err := g.shell(dir, script).CombinedOutput()
	for _, want := range append(wants, "") {
		if err != nil || !strings.Contains(string(out), want) {
			g.Fatalf("%s\nwant %q, but got %v:\n%s", script, want, err, out)
		}
	}
}

// A deskServer is a replica, with a copy of the secrets and a log of its own.
type deskServer struct {
	*mcp.ClientSession
	cmd          *exec.Cmd
	dir, console string
	stderr       *bufio.Reader
}

func (g guide) startServer(secrets string) deskServer {
	s := deskServer{dir: g.TempDir()}
	check(os.CopyFS(s.dir, os.DirFS(secrets)))
	s.cmd = g.shell(s.dir, "exec "+strings.NewReplacer(":8080", ":0", ":8484", ":0").Replace(g.sample("deskserver --http")))
	s.stderr = bufio.NewReader(must(s.cmd.StderrPipe()))
	check(s.cmd.Start())
	nextAddress := func() string {
		line, _ := s.stderr.ReadString('\n')
		_, address, found := strings.Cut(strings.TrimSpace(line), " at http://")
		if !found {
			g.Fatalf("the server printed %q", line)
		}
		return "http://" + address
	}
	s.console = nextAddress()
	s.ClientSession = connect(g.T, &mcp.StreamableClientTransport{Endpoint: nextAddress(), HTTPClient: &http.Client{Transport: asUser("ann")}}, newRevision, nil)
	return s
}

// stop returns the last checkpoint.
func (s deskServer) stop() string {
	check(s.cmd.Process.Signal(syscall.SIGTERM))
	rest := string(must(io.ReadAll(s.stderr)))
	check(s.cmd.Wait())
	return regexp.MustCompile(`audit checkpoint (\S+)\n$`).FindStringSubmatch(rest)[1]
}

func TestTheGuideToProduction(t *testing.T) {
	g := guide{t, t.TempDir(), map[string]bool{}}
	page := string(must(os.ReadFile(filepath.Join(testenv.Root(), "docs", "production.md"))))
	for _, sample := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(page, -1) {
		g.unused[sample[1]] = true
	}
	testenv.Command(t, testenv.Root(), "go", "build", "-o", g.bin, "./cmd/guardgen")
	testenv.Command(t, ".", "go", "build", "-o", g.bin, "./cmd/deskserver")

	secrets := t.TempDir()
	g.run(secrets, g.sample("keygen"))
	check(os.WriteFile(filepath.Join(secrets, "store.dsn"), []byte(startPostgres(t).dsn), 0o600))
	first, second := g.startServer(secrets), g.startServer(secrets)
	asBob := strings.Replace(g.sample("export GUARDGEN_CONSOLE"), "http://127.0.0.1:8484", second.console, 1)

	credits := &mcp.CallToolParams{Name: "grant_credit", Arguments: desk.GrantCreditArgs{Credits: 4000}}
	wantText(t, first.ClientSession, credits, "Granted")
	wantText(t, second.ClientSession, credits, "(budget")

	// The request outlasts the replica that made it.
	refund := &mcp.CallToolParams{Name: "refund", Arguments: desk.RefundArgs{Order: "A-1", Amount: 480, Pin: new("s3cret")}}
	wantText(t, first.ClientSession, refund, "(approval_pending")
	g.run(first.dir, "guardgen audit verify --keys-file audit.keys audit.jsonl --checkpoint "+first.stop(), "verifies")
	third := g.startServer(secrets)
	g.run(secrets, asBob+"ID=$(guardgen approvals list | awk 'NR == 2 {print $1}')\n"+g.sample("approvals approve"), "approved by bob: Checked")
	wantText(t, third.ClientSession, refund, "Refunded 480")

	// Package guard tests the bound of a second, on a clock of its own.
	await := func(s deskServer, tools int) {
		start := time.Now()
		eventually(t, func() error {
			if listed := must(s.ListTools(t.Context(), nil)).Tools; len(listed) != tools {
				return fmt.Errorf("%d tools are listed, want %d", len(listed), tools)
			}
			return nil
		})
		t.Log("another replica followed the switch after", time.Since(start))
	}
	small := &mcp.CallToolParams{Name: "refund", Arguments: desk.RefundArgs{Order: "A-2", Amount: 5}}
	g.run(secrets, asBob+g.sample("disable --tag"), `tag "money"`)
	await(third, 3)
	wantText(t, third.ClientSession, small, "(disabled")
	third.stop()
	fourth := g.startServer(secrets)
	wantText(t, fourth.ClientSession, small, "(disabled")
	g.run(secrets, asBob+g.sample("enable --tag"), "Incident 412.", "Nothing is disabled.")
	await(fourth, 4)
	wantText(t, fourth.ClientSession, small, "Refunded 5")

	g.run(second.dir, g.sample("audit show"), "verifies", "approved by bob", `disable   tag "money" by bob`, `enable    tag "money" by bob`)
	second.stop()
	fourth.stop()
	for sample, unused := range g.unused {
		if unused {
			t.Errorf("this sample was not run:\n%s", sample)
		}
	}
}
