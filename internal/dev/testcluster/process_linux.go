package testcluster

import (
	"os/exec"
	"syscall"
)

// dieWithParent cleans up even after a test binary that was killed.
func dieWithParent(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
