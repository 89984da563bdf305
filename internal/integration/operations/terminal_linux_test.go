package operations

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardgen/guardgen/internal/integration/operations/desk"
	"github.com/guardgen/guardgen/runtime/approval"
	"github.com/guardgen/guardgen/runtime/guard"
)

const hostile = "<img src=x onerror=alert(1)>\x1b[2J\r\u202eexe.\u200b"

// hostileShown is how every approver must show it.
const hostileShown = `"<img src=x onerror=alert(1)>\u001b[2J\r\u202eexe.\u200b"`

// askOnTerminal makes a call for each timeout, and prints what became of it.
func askOnTerminal(t *testing.T) {
	for timeout := range strings.FieldsSeq(childInput) {
		tools := open(&desk.Desk{}, guard.WithApprover(approval.Terminal()), guard.WithApprovalTimeout(must(time.ParseDuration(timeout))))
		_, err := tools.Refund(chat(t, tools, "ann", "1"), desk.RefundArgs{Order: hostile, Amount: 480, Pin: new("s3cret")})
		if refusal, ok := errors.AsType[*guard.Refusal](err); ok {
			fmt.Println(refusal.Code, strings.HasSuffix(refusal.Reason, "Too much."))
		} else {
			fmt.Println("ran")
		}
	}
	fmt.Printf("%s", must(io.ReadAll(os.Stdin)))

	tools := open(&desk.Desk{}, guard.WithApprover(approval.Terminal()))
	for range 3 {
		result, _ := tools.Call(chat(t, tools, "ann", "1"), "refund", []byte(`{"order":"A-1","amount":480}`))
		_, refunded, _ := strings.Cut(string(result), "Refunded")
		fmt.Print(refunded)
	}
}

func TestTerminal(t *testing.T) {
	if childInput != "" {
		askOnTerminal(t)
		return
	}
	keyboard := must(os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0))
	defer keyboard.Close()
	check(unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	tty := must(os.OpenFile(fmt.Sprint("/dev/pts/", must(unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN))), os.O_RDWR|syscall.O_NOCTTY, 0))

	var stdout strings.Builder
	cmd := child(t, "1m 1s 1m")
	cmd.Stdin, cmd.Stdout, cmd.ExtraFiles = strings.NewReader("yes, from standard input\n"), &stdout, []*os.File{tty}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 3}
	check(cmd.Start())
	exited := make(chan error, 1)
	go func() { exited <- errors.Join(cmd.Wait(), tty.Close()) }()

	screen, prompt, shown := bufio.NewReader(keyboard), regexp.MustCompile(`"yes (\w+)", or else "no" and any note:$`), ""
	nextCode := func() string {
		for {
			shown += must(screen.ReadString(':'))
			if prompt.MatchString(shown) {
				return prompt.FindStringSubmatch(shown)[1]
			}
		}
	}
	first := nextCode()
	for _, wrong := range []string{"y", "yes", "", "yes zzzz"} {
		fmt.Fprintln(keyboard, wrong)
		if nextCode() != first {
			t.Fatalf("%q answered the request", wrong)
		}
	}
	fmt.Fprintln(keyboard, "yes", first)
	expired := nextCode()
	last := nextCode()
	for _, stale := range []string{first, expired} {
		if stale != last { // as it is by chance, once in 65,536
			fmt.Fprintln(keyboard, "yes", stale)
			nextCode()
		}
	}
	fmt.Fprintln(keyboard, "no Too much.")
	fmt.Fprintln(keyboard, "correct", nextCode(), `{"sum": 48}`)
	fmt.Fprintln(keyboard, "correct", nextCode(), `{"amount": 48}`)
	fmt.Fprintln(keyboard, "always", nextCode())
	check(<-exited)

	if want := "ran\napproval_unavailable false\napproval_denied true\nyes, from standard input\n" + ` 48.00." 480.00." 480.00."`; !strings.HasPrefix(stdout.String(), want) {
		t.Errorf("standard output is %q, want %q", stdout.String(), want)
	}
	if !strings.Contains(shown, hostileShown) || strings.ContainsAny(shown, "\x1b\u202e\u200b") || strings.Contains(shown, "s3cret") {
		t.Errorf("the terminal got %q", shown)
	}

	detached := child(t, "1m")
	detached.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if out := string(must(detached.Output())); !strings.HasPrefix(out, "approval_unavailable") {
		t.Errorf("with no terminal: %s", out)
	}
}
