package rawprovider

import (
	"sync"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// redactor returns what takes the secrets of configurations and states out of a message. It reads a patch's
// arguments as a bundle's, and builds the bundles only if there is a message.
func redactor(versions ...values) func(string) string {
	bundles := sync.OnceValue(func() (built []*input.Bundle) {
		_ = parallel.Recover(func() error { // the message may be the report of this very panic
			for _, version := range versions {
				config, _ := readBundle(version) // after an error, the valid arguments still serve
				built = append(built, config.Stored())
			}
			return nil
		})
		return built
	})
	return func(message string) string { return input.Redact(message, bundles) }
}
