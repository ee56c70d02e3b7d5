// Package helm reads a release from the record that Helm keeps in the cluster.
// A record holds the release's values and Secrets, so no message quotes it.
package helm

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/yamlsplit"
)

var unreadableRecord = report.Topic{
	Summary: "Helm's record cannot be read",
	Advice:  "Export the release's namespace instead, with a label_selector if it holds more than this release.",
}

// Release is the deployed revision of a release.
type Release struct {
	// Objects are those of its manifest.
	Objects []Object
	// Hooks, and the files in the chart's crds folder, are no part of the manifest.
	Hooks    []Object
	CRDFiles []string
	// ForgetCommand deletes all of the release's records, and none of its objects.
	ForgetCommand string
}

// Object is a document of a release, which names a namespace if its kind has them, and what the cluster has of it.
type Object struct {
	Document map[string]any
	Live     api.Observation
}

// Read finds a release and observes its objects.
func Read(
	ctx context.Context, cluster *kube.Client, namespace, name string, warnings *report.Warnings,
) (Release, error) {
	deployed, err := findDeployed(ctx, cluster, namespace, name, warnings)
	if err != nil {
		return Release{}, err
	}
	object, err := cluster.Get(ctx, deployed.ref)
	if err != nil {
		return Release{}, fmt.Errorf("%s: %w", deployed.ref.Identity(), err)
	}
	release, err := releaseIn(object)
	if err != nil {
		return Release{}, unreadableRecord.Errorf("%s: %s", deployed.ref.Identity(), err)
	}
	release.ForgetCommand = fmt.Sprintf("kubectl delete %s --namespace %s --selector owner=helm,name=%s",
		deployed.ref.Plural, namespace, name)
	_ = observe(ctx, cluster, release.Hooks, namespace) // they are only named in messages
	return release, observe(ctx, cluster, release.Objects, namespace)
}

func releaseIn(record map[string]any) (release Release, err error) {
	content, err := decode(record)
	if err != nil {
		return Release{}, err
	}
	if release.Objects, err = objectsIn(content.Manifest); err != nil {
		return Release{}, fmt.Errorf("in the output of helm get manifest: %w", err)
	}
	for _, hook := range content.Hooks {
		objects, _ := objectsIn(hook.Manifest) // a hook may have no name but a generated one
		release.Hooks = append(release.Hooks, objects...)
	}
	for _, file := range content.Chart.Files {
		if strings.HasPrefix(file.Name, "crds/") {
			release.CRDFiles = append(release.CRDFiles, file.Name)
		}
	}
	return release, nil
}

// contentLine is a line of YAML that is no comment and no separator.
var contentLine = regexp.MustCompile(`(?m)^[ \t]*[^#\s-]`)

func objectsIn(manifest string) ([]Object, error) {
	if !contentLine.MatchString(manifest) { // a chart may have only hooks or CRDs
		return nil, nil
	}
	documents, _, err := yamlsplit.Split(manifest)
	objects := make([]Object, len(documents))
	for i, document := range documents {
		objects[i].Document = document.Object
	}
	return objects, err
}

// observe fills in what the cluster has of each object, and gives its document the namespace that Helm gave it.
func observe(ctx context.Context, cluster *kube.Client, objects []Object, namespace string) error {
	targets := make([]api.Target, len(objects))
	for i, object := range objects {
		_, version := ident.SplitAPIVersion(fieldpath.Text(object.Document, "apiVersion"))
		targets[i] = api.Target{Key: ident.Of(object.Document).In(namespace), Version: version}
	}
	observed := cluster.Observe(ctx, targets...)
	var errs []error
	for i, target := range targets {
		live, document := observed[target], objects[i].Document
		if live.Served() && !live.Ref.Namespaced {
			document = ident.WithoutNamespace(document)
		} else {
			document = fieldpath.With(document, target.Key.Namespace, "metadata", "namespace")
		}
		if objects[i] = (Object{document, live}); live.Err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", ident.Of(document), live.Err))
		}
	}
	return errors.Join(errs...)
}
