package testcluster

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync/atomic"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tools"
)

type process struct {
	command *exec.Cmd
	log     string
	exited  chan struct{}
}

func (c *Cluster) start(name string, args ...string) error {
	path, err := tools.Path(name)
	if err != nil {
		return err
	}
	log := c.file(fmt.Sprintf("%d-%s.log", len(c.processes), name)) // a program may run more than once
	p := &process{command: exec.Command(path, args...), log: log, exited: make(chan struct{})}
	output, err := os.Create(p.log)
	if err != nil {
		return err
	}
	defer func() { _ = output.Close() }()
	p.command.Stdout, p.command.Stderr = output, output
	p.command.Env = []string{"HOME=" + c.dir, "ETCD_UNSUPPORTED_ARCH=" + runtime.GOARCH}
	p.command.Env = append(p.command.Env, "GOGC=300") // tests are shorter of CPU than of memory
	dieWithParent(p.command)
	if err := p.command.Start(); err != nil {
		return err
	}
	c.processes = append(c.processes, p)
	go func() {
		_ = p.command.Wait()
		close(p.exited)
	}()
	return nil
}

func (p *process) stop() {
	_ = p.command.Process.Kill()
	<-p.exited
}

// failure returns the end of the log if the process has exited.
func (p *process) failure() error {
	select {
	case <-p.exited:
		output, _ := os.ReadFile(p.log)
		return fmt.Errorf("%s exited:\n%s", p.command.Path, output[max(len(output)-2000, 0):])
	default:
		return nil
	}
}

var lastPort atomic.Int32

// freePorts picks below the range that the kernel gives to outgoing connections,
// one of which could otherwise take a port before its server has started.
func freePorts(count int) ([]string, error) {
	const first, span = 12000, 20000
	var ports []string
	for range span {
		port := strconv.Itoa(first + (os.Getpid()*101+int(lastPort.Add(1)))%span)
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil && listener.Close() == nil {
			if ports = append(ports, port); len(ports) == count {
				return ports, nil
			}
		}
	}
	return nil, errors.New("no free port on 127.0.0.1")
}
