package standin

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"
)

// plan is what an apply starts from.
type plan struct {
	config    config
	refreshed state
	// changes holds what is planned for each resource that changes.
	changes map[address]instance
}

// each runs a step for all resources side by side, since none can depend on another.
func each(addresses []address, step func(address) error) error {
	errs := make([]error, len(addresses))
	var running sync.WaitGroup
	for i, a := range addresses {
		running.Go(func() { errs[i] = step(a) })
	}
	running.Wait()
	return errors.Join(errs...)
}

func (c *command) load() (config, state, error) {
	config, configErr := readConfig(c.dir)
	prior, stateErr := readState(c.dir)
	return config, prior, errors.Join(configErr, stateErr)
}

func (c *command) plan() (*plan, error) {
	config, prior, err := c.load()
	if err != nil {
		return nil, err
	}
	if !c.destroy {
		return c.walk(config, prior, c.options, &c.out)
	}
	if c.refresh && len(prior) > 0 {
		// Terraform refreshes for a destroy by making a whole plan, which it shows only if that fails.
		var out transcript
		p, err := c.walk(config, prior, options{refresh: true}, &out)
		if err != nil {
			c.out.printf("%s", out.String())
			return nil, err
		}
		prior = p.refreshed
	}
	config.resources = nil
	return c.walk(config, prior, options{}, &c.out)
}

// walk plans every resource in one provider.
func (c *command) walk(config config, prior state, o options, out *transcript) (*plan, error) {
	provider, err := startProvider(c.ctx, config.provider)
	defer provider.report(out)
	if err != nil {
		return nil, err
	}
	addresses := slices.Concat(slices.Collect(maps.Keys(config.resources)), slices.Collect(maps.Keys(prior)))
	slices.Sort(addresses)

	p := &plan{config: config, refreshed: state{}, changes: map[address]instance{}}
	var mu sync.Mutex
	return p, each(slices.Compact(addresses), func(a address) error {
		current, planned, err := provider.refreshAndPlan(a, config.of(a), prior, o)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		p.refreshed.put(a, current)
		if !o.refreshOnly && !planned.value.RawEquals(current.value) {
			p.changes[a] = planned
			describe(out, a, current, planned.value)
		}
		return nil
	})
}

// of returns null for a resource that is not declared.
func (c config) of(a address) cty.Value {
	if value, isDeclared := c.resources[a]; isDeclared {
		return value
	}
	return a.null()
}

func (p *provider) refreshAndPlan(
	a address, config cty.Value, prior state, o options,
) (current, planned instance, err error) {
	if !config.IsNull() {
		err = p.validate(a, config)
	}
	if err == nil {
		current, err = p.open(a, prior)
	}
	if err == nil && o.refresh {
		current, err = p.read(a, current)
	}
	switch {
	case err != nil, o.refreshOnly:
	case current.status == tainted && !config.IsNull():
		planned, err = p.plan(a, config, instance{value: a.null()})
	default:
		planned, err = p.plan(a, config, current)
	}
	return current, planned, err
}

func (c *command) apply(p *plan) error {
	provider, err := startProvider(c.ctx, p.config.provider)
	defer provider.report(&c.out)
	if err != nil {
		return err
	}
	next := maps.Clone(p.refreshed)
	var mu sync.Mutex
	err = each(slices.Collect(maps.Keys(p.changes)), func(a address) error {
		prior, err := provider.open(a, p.refreshed)
		if err != nil {
			return err
		}
		applied, err := provider.change(a, p.config.of(a), prior, p.changes[a])
		mu.Lock()
		defer mu.Unlock()
		next.put(a, applied)
		return err
	})
	return errors.Join(err, next.write(c.dir))
}

// change carries out what is planned for one resource. It returns what the state is to hold, also after an error.
func (p *provider) change(a address, config cty.Value, prior, planned instance) (instance, error) {
	if config.IsNull() || prior.status == tainted {
		// The delete of a tainted resource gets the private state that was planned for the create after it.
		left, err := p.apply(a, a.null(), prior, instance{value: a.null(), private: planned.private})
		if err != nil || config.IsNull() {
			return left, err
		}
		prior = instance{value: a.null()}
	}

	replanned, err := p.plan(a, config, prior) // Terraform plans again, without the first plan's private state
	if err == nil {
		err = keepsPromise("the second plan", planned.value, replanned.value)
	}
	if err != nil {
		return prior, err
	}
	return p.apply(a, config, prior, replanned)
}

func (c *command) importResource(name, id string) error {
	config, current, err := c.load()
	if err != nil {
		return err
	}
	a := address(name)
	if _, exists := current[a]; exists {
		return fmt.Errorf("%s is in state already", a)
	}
	provider, err := startProvider(c.ctx, config.provider)
	defer provider.report(&c.out)
	if err != nil {
		return err
	}
	imported, err := provider.importID(a, id)
	if err != nil {
		return err
	}
	current.put(a, imported)
	return current.write(c.dir)
}
