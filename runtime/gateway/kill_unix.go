//go:build unix

package gateway

import (
	"os/exec"
	"syscall"
)

// killWithChildren gives cmd a process group of its own, so that a server that
// runs under a launcher such as npx ends with it.
func killWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
