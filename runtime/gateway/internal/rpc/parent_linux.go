package rpc

import (
	"os/exec"
	"syscall"
)

// dieWithParent ends the server even if the gateway itself is killed.
func dieWithParent(cmd *exec.Cmd) { cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL }
