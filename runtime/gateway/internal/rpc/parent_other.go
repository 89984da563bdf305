//go:build !linux

package rpc

import "os/exec"

func dieWithParent(*exec.Cmd) {}
