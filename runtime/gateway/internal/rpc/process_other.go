//go:build !unix

package rpc

import "os/exec"

// Isolate leaves cmd.Cancel as it is, which kills only the process itself.
func Isolate(*exec.Cmd) {}

func terminate(*exec.Cmd) {}
