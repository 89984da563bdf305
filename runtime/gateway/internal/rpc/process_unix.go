//go:build unix

package rpc

import (
	"os/exec"
	"syscall"
)

// Isolate gives cmd a process group of its own, which cmd.Cancel kills, so that a
// server that runs under a launcher such as npx ends with it.
func Isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

func terminate(cmd *exec.Cmd) {
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) // it may have just exited
}
