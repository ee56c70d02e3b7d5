//go:build !linux

package testcluster

import "os/exec"

func dieWithParent(*exec.Cmd) {}
