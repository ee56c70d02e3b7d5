package patch

import (
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

func textOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func TestCheck(t *testing.T) {
	for want, config := range map[string]Config{
		"":                                 configOf(t, "ConfigMap", ours, "data.other"),
		"a patch cannot write status":      configOf(t, "Service", "status: {a: b}"),
		"data.k is null":                   configOf(t, "ConfigMap", "data: {k: null}"),
		"a field under stringData is null": configOf(t, "Secret", "stringData: {k: canary, rest}"),
		"is also in remove_fields":         configOf(t, "ConfigMap", ours, "data.k"),
	} {
		b, err := config.Build()
		must(t, err)
		_, err = config.Check(b)
		expectText(t, textOf(err), want)
	}
}

func TestCheckRemoval(t *testing.T) {
	for path, want := range map[string]string{
		"metadata.labels":               "",
		"spec.containers[name=app].env": "",
		"metadata":                      "names the object",
		"metadata.name":                 "names the object",
		"metadata.uid":                  "written by the cluster",
		"status.phase":                  "written by the cluster",
		"spec.containers[0]":            "by its position",
	} {
		expectText(t, textOf(CheckRemoval(fieldpath.MustParse(path))), want)
	}
}
