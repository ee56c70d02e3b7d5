package rawprovider

import (
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/engine"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/foreign"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/inventory"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

var badImportID = report.Topic{
	Summary: "Invalid import ID",
	Advice: `Give comma-separated keys, such as "Namespace/prod,Deployment.apps/prod/web", ` +
		`or "name=NAME" for a bundle whose state was lost, optionally after "namespace=NS;". ` +
		`For a whole file, use a local value of join(",", keys(provider::kubeyaml::split(file("x.yaml")))).`,
}

func importBundle(c *call, e *engine.Engine, id string) (instance, error) {
	stored := values{}
	var entries []inventory.Entry
	namespace, name, byName := foreign.ParseNameID(id)
	if byName {
		stored["name"] = textValue(name)
	} else {
		var err error
		if namespace, entries, err = foreign.ParseID(id); err != nil {
			return instance{}, badImportID.Errorf("%s", strings.ReplaceAll(err.Error(), "\n", "\n  "))
		}
	}
	if namespace != "" {
		stored["namespace"] = textValue(namespace)
	}
	config, err := readBundle(stored)
	if err != nil {
		return instance{}, err
	}

	var state engine.State
	if byName {
		state, err = e.ImportByName(c.ctx, config)
	} else {
		state, err = e.Import(c.ctx, config, entries)
	}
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
	return writeState(values{}, engine.Inherit(bundle.Config{}, []inventory.Entry{entry}))
}
