package rawprovider

import (
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/resource/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/foreign"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

var badImportID = report.Topic{
	Summary: "Invalid import ID",
	Advice: `Give comma-separated keys, such as "Namespace/prod,Deployment.apps/prod/web", ` +
		`or "name=NAME" for a bundle whose state was lost, optionally after "namespace=NS;". ` +
		`For a Helm release, give "helm=NAMESPACE/RELEASE", and for a namespace, the import_id of a kubeyaml_export. ` +
		`For a whole file, use a local value of join(",", keys(provider::kubeyaml::split(file("x.yaml")))).`,
}

func importBundle(c *call, with *provider, id string) (instance, error) {
	if namespace, name, found := foreign.ParseNameID(id); found {
		return importWith(values{"name": textValue(name)}, namespace, func(config input.Config) (bundle.State, error) {
			return with.bundles.ImportByName(c.ctx, config, &c.warnings)
		})
	}
	if namespace, release, found, err := foreign.ParseHelmID(id); err != nil {
		return instance{}, badImportID.Errorf("%w", err)
	} else if found {
		return importWith(values{}, namespace, func(config input.Config) (bundle.State, error) {
			return with.bundles.ImportRelease(c.ctx, config, release, &c.warnings)
		})
	}
	namespace, entries, err := foreign.ParseID(id)
	if err != nil {
		return instance{}, badImportID.Errorf("%s", strings.ReplaceAll(err.Error(), "\n", "\n  "))
	}
	return importWith(values{}, namespace, func(config input.Config) (bundle.State, error) {
		return with.bundles.Import(c.ctx, config, entries)
	})
}

// importWith stores the arguments that an import ID gives, beside the state that find returns for them.
func importWith(stored values, namespace string, find func(input.Config) (bundle.State, error)) (instance, error) {
	if namespace != "" {
		stored["namespace"] = textValue(namespace)
	}
	config, err := readBundle(stored)
	if err != nil {
		return instance{}, err
	}
	state, err := find(config)
	if err != nil {
		return instance{}, err
	}
	return writeState(stored, state)
}

func moveToBundle(sourceType string, sourceState []byte) (instance, error) {
	entry, err := foreign.FromState(sourceType, sourceState)
	if err != nil {
		return instance{}, err
	}
	return writeState(values{}, bundle.Inherit(input.Config{}, []inventory.Entry{entry}))
}
