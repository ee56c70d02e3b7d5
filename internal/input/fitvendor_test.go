package input

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// These tests judge the result by its text alone, and use none of the tables in kinds.

func vendorFolder(t *testing.T) string {
	folder := os.Getenv("KUBEYAML_BUNDLES")
	if folder == "" || testing.Short() {
		t.Skip("set KUBEYAML_BUNDLES to a folder of vendor bundles, and leave out -short")
	}
	return folder
}

func vendorSource(t *testing.T, file string) Source {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return Source{Body: new(string(text)), Namespace: "default"}
}

// vendorTexts returns an object's texts, with a Secret's decoded, and without a CRD's schemas.
func vendorTexts(o *Object) (texts []fieldpath.Found) {
	content := fieldpath.MustParse("spec.versions[*].schema").Without(o.Content)
	for _, leaf := range fieldpath.Leaves(fieldpath.Found{Value: content}) {
		if o.Key.Kind == "Secret" && leaf.Path[0].Name == "data" {
			decoded, _ := base64.StdEncoding.DecodeString(fieldpath.Text(leaf.Value))
			leaf.Value = string(decoded)
		}
		if fieldpath.Text(leaf.Value) != "" {
			texts = append(texts, leaf)
		}
	}
	return texts
}

var (
	anyIndex = regexp.MustCompile(`\[(\d+|name=[^\]]+)\]`)
	// What vendors call after their product: labels, objects, APIs, images and folders.
	productNames = regexp.MustCompile(`([lL]abels|\.selector)[.\[]|` +
		`\b(name|serviceAccountName|apiVersion|group|image|controller|key|mountPath|workingDir)$|` +
		`\b(apiGroups|categories|resourceNames)\[\d+\]$`)
)

func TestNoVendorsNamespaceStaysBehindUnannounced(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(vendorFolder(t), "*.yaml"))
	if err != nil || len(files) == 0 {
		t.Fatal("KUBEYAML_BUNDLES holds no .yaml file", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			s := vendorSource(t, file)
			names := map[string]string{"default": "moved0"}
			for _, o := range mustFit(t, s, Fit{}).Objects {
				for _, leaf := range vendorTexts(o) {
					if name := fieldpath.Text(leaf.Value); strings.HasSuffix("."+leaf.Path.String(), ".namespace") {
						names[name] = "moved-" + name
					}
				}
			}
			s.WrittenNamespace, s.Namespace = "default", "moved0"
			if len(names) > 1 { // the word is common, so it is renamed only where the vendor has no other
				delete(names, "default")
				s.Namespace = "default"
			}
			b := mustFit(t, s, Fit{RenameNamespaces: names})
			t.Log(names, "\n"+strings.Join(warningLines(b), "\n"))
			if len(b.Warnings) > 20 {
				t.Errorf("%d lines of warnings are too many to read", len(b.Warnings))
			}
			for old := range names {
				for _, o := range b.Objects {
					checkAnnounced(t, b, o, old)
				}
			}
		})
	}
}

func checkAnnounced(t *testing.T, b *Bundle, o *Object, old string) {
	word := regexp.MustCompile(`(^|[^\w-])` + old + `($|[^\w-])`)
	folderOrGroup := regexp.MustCompile(`/(bin|run)/` + old + `(/` + old + `)?|"` + old + `\.\w+\.io/`)
	for _, leaf := range vendorTexts(o) {
		text, path := fieldpath.Text(leaf.Value), leaf.Path.String()
		if !strings.Contains(text, old) || !word.MatchString(folderOrGroup.ReplaceAllString(text, "")) {
			continue
		}
		isOwnName := o.Key.Kind == "Namespace" && path == "metadata.name"
		isAboutNamespaces := isOwnName || (strings.Contains(path, "amespace") && !strings.HasSuffix(path, ".key"))
		isProductName := productNames.MatchString(path) && !isAboutNamespaces
		isSystemBinding := path == "metadata.namespace" && old == "kube-system" &&
			fieldpath.Text(o.Content, "roleRef", "name") == "extension-apiserver-authentication-reader"
		if isProductName || isSystemBinding {
			continue
		}
		isVendorsOwn := strings.HasSuffix(o.Key.Group, ".com") || o.Key.Kind == "ConfigMap"
		if isAboutNamespaces && !isVendorsOwn {
			t.Errorf("%s: %s was not renamed", o, path)
		}
		announces := func(line string) bool {
			return strings.HasPrefix(line, o.String()+": ") &&
				strings.Contains(anyIndex.ReplaceAllString(line, "[*]"), anyIndex.ReplaceAllString(path, "[*]"))
		}
		if !slices.ContainsFunc(warningLines(b), announces) {
			t.Errorf("%s: %s has %q unannounced", o, path, old)
		}
	}
}

func TestFourPrefixesMoveAllImagesOfKubePrometheus(t *testing.T) {
	b := mustFit(t, vendorSource(t, filepath.Join(vendorFolder(t), "kube-prometheus.yaml")), Fit{
		Images: map[string]string{
			"quay.io/": "mirror.example/quay/", "ghcr.io/": "mirror.example/ghcr/",
			"registry.k8s.io/": "mirror.example/k8s/", "docker.io/": "mirror.example/hub/",
		},
	})
	moved, old := 0, regexp.MustCompile(`(quay|ghcr|registry\.k8s|docker)\.io/`)
	for _, o := range b.Objects {
		for _, leaf := range vendorTexts(o) {
			text := fieldpath.Text(leaf.Value)
			moved += strings.Count(text, "mirror.example/")
			isImage := strings.HasSuffix(leaf.Path.String(), ".image")
			if old.MatchString(text) || (isImage && !strings.HasPrefix(text, "mirror.example/")) {
				t.Errorf("%s: %s stays", o, leaf.Path)
			}
		}
	}
	if moved != 15 || len(b.Warnings) > 0 {
		t.Errorf("%d images moved, with the warnings %v", moved, warningLines(b))
	}
}

func TestEveryNamespaceFieldOfTheGatewayAPIIsFollowed(t *testing.T) {
	fields := 0
	for _, crd := range mustFit(t, vendorSource(t, filepath.Join(vendorFolder(t), "gateway-api.yaml")), Fit{}).Objects {
		for _, version := range fieldpath.List(crd.Content, "spec", "versions") {
			document, err := json.Marshal(map[string]any{
				"apiVersion": fieldpath.Text(crd.Content, "spec", "group") + "/" + fieldpath.Text(version, "name"),
				"kind":       fieldpath.Text(crd.Content, "spec", "names", "kind"),
				"metadata":   map[string]any{"name": "a"},
				"spec":       instanceOf(fieldpath.Map(version, "schema", "openAPIV3Schema", "properties", "spec"), ""),
			})
			if err != nil {
				t.Fatal(err)
			}
			fields += strings.Count(string(document), `"old"`)
			b := mustFit(t, source(t, string(document)), Fit{RenameNamespaces: map[string]string{"old": "new"}})
			for _, leaf := range vendorTexts(b.Objects[0]) {
				if leaf.Value == "old" {
					t.Errorf("%s: %s is not followed", b.Objects[0], leaf.Path)
				}
			}
		}
	}
	if fields < 20 {
		t.Errorf("only %d fields were checked", fields)
	}
}

// instanceOf returns a value that has every field of a schema, with "old" in those that are called namespace.
func instanceOf(schema map[string]any, name string) any {
	switch {
	case schema["type"] == "array":
		return []any{instanceOf(fieldpath.Map(schema, "items"), name)}
	case schema["type"] == "string" && strings.Contains(strings.ToLower(name), "namespace"):
		return "old"
	}
	fields := map[string]any{}
	for name, property := range fieldpath.Map(schema, "properties") {
		fields[name] = instanceOf(fieldpath.Map(property), name)
	}
	return fields
}
