// Package helm reads a release from the record that Helm keeps in the cluster.
// A record holds the release's values and Secrets, so no message quotes it.
package helm

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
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

// Object is a document of a release, and the live object. The document names a namespace if its kind has them.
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
	_ = observe(ctx, cluster, release.Hooks, namespace) // Hooks are only named in messages, so an error does no harm.
	return release, observe(ctx, cluster, release.Objects, namespace)
}

func releaseIn(record map[string]any) (release Release, err error) {
	content, err := decode(record)
	if err != nil {
		return Release{}, err
	}
	release.Objects, err = objectsIn(content.Manifest)
	if err != nil {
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
		objects[i] = Object{document, live}
		if live.Err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", ident.Of(document), live.Err))
		}
	}
	return errors.Join(errs...)
}

// revision is the part of a record's content that is read. The release's values are never decoded.
type revision struct {
	Manifest string
	Hooks    []struct{ Manifest string }
	Chart    struct{ Files []struct{ Name string } }
}

// errUnreadable stands for every decoder's error, since those may quote the record.
var errUnreadable = errors.New("it is not in the format of Helm 3 or 4")

// largestRevision bounds what a record of at most 1 MiB may unpack to.
const largestRevision = 128 << 20

// decode reads JSON that is gzipped, then in base64, and in a Secret in base64 once more.
func decode(object map[string]any) (revision, error) {
	packed, err := base64.StdEncoding.DecodeString(fieldpath.Text(object, "data", "release"))
	if err == nil && ident.Of(object).GroupKind() == kinds.Secret {
		packed, err = base64.StdEncoding.DecodeString(string(packed))
	}
	if err != nil {
		return revision{}, errUnreadable
	}
	var text io.Reader = bytes.NewReader(packed)
	if unzipped, err := gzip.NewReader(bytes.NewReader(packed)); err == nil { // Helm reads plain JSON too
		text = unzipped
	}
	var content revision
	if json.NewDecoder(io.LimitReader(text, largestRevision)).Decode(&content) != nil {
		return revision{}, errUnreadable
	}
	return content, nil
}
