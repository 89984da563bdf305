//go:build !unix

package gateway

import "os/exec"

// killWithChildren leaves the default, which kills only the process itself.
func killWithChildren(*exec.Cmd) {}
