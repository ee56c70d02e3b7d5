// Package standin stands in for Terraform in tests of what the provider does to a cluster. It reads a root module
// and calls the provider in this process, in the order in which Terraform does, at a fraction of the cost.
//
// It knows the provider block and kubeyaml's resources, with literal arguments and the function file. Anything else
// is an error: references, count, lifecycle, data sources and the other providers need the real CLI.
package standin

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/hashicorp/terraform-plugin-log/tflogtest"
)

// Terraform runs commands in one root module. Its state is in terraform.tfstate, in Terraform's format.
type Terraform struct {
	dir   string
	saved map[string]*plan // by the name given to -out
	log   transcript
}

// New returns the stand-in for the root module in dir.
func New(dir string) *Terraform { return &Terraform{dir: dir, saved: map[string]*plan{}} }

// Log returns what the provider has logged so far. A command may be running.
func (tf *Terraform) Log() string { return tf.log.String() }

// ClearLog forgets what the provider has logged.
func (tf *Terraform) ClearLog() { tf.log.reset() }

// Run takes the arguments of terraform plan, apply, destroy or import. It returns the values that
// the plan changes, and the provider's warnings and errors. The provider's calls get ctx and its values.
func (tf *Terraform) Run(ctx context.Context, args ...string) (string, error) {
	c := &command{Terraform: tf, ctx: tflogtest.RootLogger(ctx, &tf.log)}
	err := c.run(args[0], args[1:])
	if err != nil && !errors.Is(err, errReported) {
		c.out.printf("\nError: %v\n", err)
	}
	return c.out.String(), err
}

// command is one call of Run.
type command struct {
	*Terraform
	options
	ctx context.Context
	out transcript
}

type options struct {
	destroy, refresh, refreshOnly bool
}

func (c *command) run(verb string, args []string) error {
	flags := flag.NewFlagSet(verb, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.BoolVar(&c.destroy, "destroy", verb == "destroy", "")
	flags.BoolVar(&c.refresh, "refresh", true, "")
	flags.BoolVar(&c.refreshOnly, "refresh-only", false, "")
	flags.Bool("auto-approve", false, "")
	saveAs, mustBeEmpty := flags.String("out", "", ""), flags.Bool("detailed-exitcode", false, "")
	if err := flags.Parse(args); err != nil {
		return err
	}

	switch {
	case verb == "import":
		return c.importResource(flags.Arg(0), flags.Arg(1))
	case verb == "apply" && c.saved[flags.Arg(0)] != nil:
		return c.apply(c.saved[flags.Arg(0)])
	case flags.NArg() > 0:
		return fmt.Errorf("no plan was saved as %q", flags.Arg(0))
	case verb != "plan" && verb != "apply" && verb != "destroy":
		return fmt.Errorf("the command %s needs the real CLI", verb)
	}

	p, err := c.plan()
	switch {
	case err != nil:
		return err
	case verb != "plan":
		return c.apply(p)
	case *mustBeEmpty && len(p.changes) > 0:
		return errors.New("the plan has changes")
	case *saveAs != "":
		c.saved[*saveAs] = p
	}
	return nil
}

// transcript is a text that may be written and read concurrently.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(text)
}

func (t *transcript) printf(format string, args ...any) { _, _ = fmt.Fprintf(t, format, args...) }

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

func (t *transcript) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text.Reset()
}
