package rawprovider

import (
	"sync"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// remaskBundle masks what the first release showed in the objects attribute. Terraform prints the old value of an
// attribute beside the new one, so a plan would be too late for that. The digest in private state then no longer fits,
// which makes a plan render the body again, to the same result.
func remaskBundle(stored values) values {
	isMasked := stored.isSet("manual_changes") // every later release stores this argument
	if isMasked || !stored.isSet("objects") {
		return stored
	}
	config, _ := readBundle(stored) // the next request reports what is wrong with the arguments
	stored["objects"] = textMapValue(config.Remask(stored.textMap("objects")))
	return stored
}

// bundleRedactor builds the bundles only if there is a message.
func bundleRedactor(versions ...values) func(string) string {
	bundles := sync.OnceValue(func() (built []*input.Bundle) {
		_ = parallel.Recover(func() error { // the message may be the report of this very panic
			for _, version := range versions {
				config, _ := readBundle(version) // with the arguments that can be read
				built = append(built, config.Stored())
			}
			return nil
		})
		return built
	})
	return func(message string) string { return input.Redact(message, bundles) }
}
