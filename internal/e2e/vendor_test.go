package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/yamlsplit"
)

// vendorBundles returns the folder of real vendors' files. They are not part of this project, so a plain run has none.
func vendorBundles(t *testing.T) string {
	folder := os.Getenv("KUBEYAML_BUNDLES")
	if folder == "" {
		t.Skip("set KUBEYAML_BUNDLES to a folder of vendor bundles")
	}
	return folder
}

// vendor declares a vendor's file, byte for byte. It skips the test if the file needs a newer Kubernetes.
func (s *scene) vendor(file string, arguments ...string) {
	if file == "gateway-api.yaml" {
		s.SkipBeforeKubernetes("1.31") // for the function isIP in its CRDs' rules
	}
	s.Bundle("", append(arguments, fmt.Sprintf("yaml_body = file(%q)", filepath.Join(vendorBundles(s.T), file)))...)
}

// paths returns where the objects of a body are, or would be.
func (s *scene) paths(body string) []string {
	s.T.Helper()
	documents, _, err := yamlsplit.Split(body)
	Must(s.T, err)
	var paths []string
	for _, document := range documents {
		key, prefix := ident.Of(document.Object).In(s.Name), "/apis/"+fieldpath.Text(document.Object, "apiVersion")
		if key.Group == "" {
			prefix = "/api/v1"
		}
		for _, resource := range fieldpath.List(s.Get(prefix), "resources") {
			plural := fieldpath.Text(resource, "name")
			if At(resource, "kind") == key.Kind && !strings.Contains(plural, "/") {
				if At(resource, "namespaced") == true {
					prefix += "/namespaces/" + key.Namespace
				}
				paths = append(paths, prefix+"/"+plural+"/"+key.Name)
			}
		}
	}
	s.Equal("the number of objects that are served", len(paths), len(documents))
	return paths
}

func TestKubegresInstallsUpgradesAndIsRemoved(t *testing.T) {
	folder := vendorBundles(t)
	t.Parallel()
	cluster := OwnCluster(t, testcluster.Nodes)
	for _, cli := range bothCLIs {
		s := sceneOn(t, cli, cluster)
		s.vendor("kubegres-1.13.yaml")
		if lines := s.Apply().Lines(); lines >= 2000 {
			t.Errorf("the first apply printed %d lines", lines)
		} else {
			t.Logf("the first apply with %s printed %d lines", cli, lines)
		}
		s.Expect("deploy/kubegres-system/kubegres-controller-manager", "status.readyReplicas", 1)
		s.Settled()
		old := s.paths(ReadFile(t, folder, "kubegres-1.13.yaml"))
		unchanged := s.UIDs("crd/kubegres.kubegres.reactive-tech.io")

		s.vendor("kubegres-1.19.yaml")
		current := s.paths(ReadFile(t, folder, "kubegres-1.19.yaml"))
		pruned := slices.DeleteFunc(old, func(path string) bool { return slices.Contains(current, path) })
		s.Equal("the number of old objects", len(pruned), 3)
		_, warning, _ := strings.Cut(s.Plan().Text, "Objects will be deleted")
		for _, path := range pruned {
			s.Output(warning).Says("/" + filepath.Base(path))
		}
		s.Apply()
		s.Absent(pruned...)
		unchanged()
		s.Settled()
		s.Destroy()
		s.Absent(current...)
	}
}

func TestEveryVendorBundleAppliesReadsAndIsRemoved(t *testing.T) {
	var read sync.Map
	forEachVendorBundle(t, func(s *scene, file string) {
		s.vendor(filepath.Base(file), "wait = false")
		s.Apply()
		paths := s.paths(ReadFile(s.T, file))
		s.Exist(paths...)
		s.Settled().Lacks(AddedByHand)

		if isSmall := len(ReadFile(s.T, file)) < 1<<20; isSmall || Thorough {
			// Forgetting the stamps has every object compared, as after a change by someone else.
			s.editPrivate(func(private string) string {
				return regexp.MustCompile(`"stamp":"\w*"`).ReplaceAllString(private, `"stamp":""`)
			})
			s.Settled()
			s.neighbour().readEveryKind(&read, paths)
		}
		s.Destroy()
		s.Absent(paths...)
	})
}

// forEachVendorBundle gives each file a cluster to itself for a time, since several declare the same objects.
// With only one cluster for all, the other tests would be over long before this one.
func forEachVendorBundle(t *testing.T, test func(s *scene, file string)) {
	const clusters = 3
	files, err := filepath.Glob(filepath.Join(vendorBundles(t), "*.yaml"))
	Must(t, err)
	if len(files) == 0 {
		t.Fatal("KUBEYAML_BUNDLES holds no .yaml file")
	}
	t.Parallel()
	free := make(chan *testcluster.Cluster, clusters)
	var running sync.WaitGroup
	defer running.Wait()
	for i, file := range files {
		if i < clusters {
			free <- OwnCluster(t, testcluster.Controllers)
		}
		cluster := <-free
		running.Go(func() {
			defer func() { free <- cluster }()
			t.Run(filepath.Base(file), func(t *testing.T) { test(sceneOn(t, defaultCLI, cluster), file) })
		})
	}
}

// readEveryKind compares the data source with the API, for the kinds that have not been read
// with objects yet or that hold one of the paths.
func (s *scene) readEveryKind(read *sync.Map, paths []string) {
	prefixes := []string{"/api/v1"}
	for _, version := range fieldpath.MustParse("groups[*].preferredVersion.groupVersion").Find(s.Get("/apis")) {
		service := s.Get("apiservice/" + apiServiceName(fieldpath.Text(version.Value)))
		if At(service, "spec.service") == nil {
			prefixes = append(prefixes, "/apis/"+fieldpath.Text(version.Value))
		}
	}
	var config strings.Builder
	collections := map[string]string{}
	for _, prefix := range prefixes {
		list := s.Get(prefix)
		for _, resource := range fieldpath.List(list, "resources") {
			plural := fieldpath.Text(resource, "name")
			// Listing componentstatuses has the server dial ports that are not this cluster's.
			listable := slices.Contains(fieldpath.List(resource, "verbs"), "list") && !strings.Contains(plural, "/") &&
				plural != "componentstatuses"
			holdsOne := slices.ContainsFunc(paths, func(path string) bool {
				return strings.HasPrefix(path, prefix) && strings.Contains(path, "/"+plural+"/")
			})
			_, wasRead := read.LoadOrStore(prefix+plural, true)
			if listable && (!wasRead || holdsOne) {
				label := fmt.Sprint("k", len(collections))
				collections[label] = prefix + "/" + plural
				config.WriteString(listSource(label, fieldpath.Text(list, "groupVersion"),
					fieldpath.Text(resource, "kind")))
			}
		}
	}
	s.WriteFile("main.tf", config.String())
	s.Apply()

	state, compared := s.State(), 0
	for label, collection := range collections {
		live := map[any]any{}
		for _, object := range fieldpath.List(s.Get(collection), "items") {
			live[At(object, "metadata.resourceVersion")] = object
		}
		objects := At(state, "resources[name="+label+"].instances[0].attributes.objects.value")
		for _, object := range fieldpath.List(objects) {
			want := fieldpath.Map(live[At(object, "metadata.resourceVersion")])
			if want == nil { // a controller has changed it since
				continue
			}
			want["apiVersion"], want["kind"] = At(object, "apiVersion"), At(object, "kind")
			if delete(fieldpath.Map(want, "metadata"), "managedFields"); want["kind"] == "Secret" {
				delete(want, "data")
			}
			s.Equal(fmt.Sprint(collection, " ", At(object, "metadata.name")), withoutNulls(object), withoutNulls(want))
			compared++
		}
	}
	if compared < len(paths) {
		s.T.Errorf("only %d objects were compared", compared)
	}
}

func apiServiceName(groupVersion string) string {
	group, version := ident.SplitAPIVersion(groupVersion)
	return version + "." + group
}

func withoutNulls(value any) any {
	maps.DeleteFunc(fieldpath.Map(value), func(_ string, field any) bool { return withoutNulls(field) == nil })
	for _, element := range fieldpath.List(value) {
		withoutNulls(element)
	}
	return value
}

func TestIngressNginxAppliesWithWaiting(t *testing.T) {
	vendorBundles(t)
	t.Parallel()
	s := sceneOn(t, defaultCLI, OwnCluster(t, testcluster.Nodes))
	s.vendor("ingress-nginx.yaml")
	finish := s.start()
	s.Await("svc/ingress-nginx/ingress-nginx-controller")
	s.SetStatus("svc/ingress-nginx/ingress-nginx-controller", `{"loadBalancer": {"ingress": [{"ip": "127.79.0.3"}]}}`)
	if out, err := finish(nil); err != nil {
		t.Fatal(out.Text)
	}
	Eventually(t, "the Jobs have gone", func() bool { return At(s.Get("job/ingress-nginx/"), "items[0]") == nil })
	s.Settled()
	s.Destroy()
}

func TestVendorInstallsAreTakenOver(t *testing.T) {
	folder := vendorBundles(t)
	t.Parallel()
	cluster := OwnCluster(t, testcluster.Controllers)
	for _, c := range []struct{ file, how, upgrade string }{
		{"kubegres-1.13.yaml", "--server-side=false", "kubegres-1.19.yaml"},
		{"kubegres-1.13.yaml", "--server-side", "kubegres-1.19.yaml"},
		{"argo-cd.yaml", "--server-side", ""}, // one of its CRDs is too large for the client-side annotation
	} {
		for _, way := range []string{"import", "adopt"} {
			t.Run(c.file+c.how+"/"+way, func(t *testing.T) {
				if isLarge := c.upgrade == ""; isLarge || (way == "import") == (c.how == "--server-side") {
					NeedsThorough(t)
				}
				s := sceneOn(t, defaultCLI, cluster)
				s.needs("1.8")
				body, place := ReadFile(t, folder, c.file), "--namespace=kubegres-system"
				if c.upgrade == "" {
					place = "--namespace=" + s.Name
				}
				s.Kubectl(body, "apply", c.how, place, "-f", "-")
				paths := s.paths(body)
				deployments := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
					return !strings.Contains(path, "/deployments/")
				})
				replicaSets := func() int {
					return len(fieldpath.List(s.Get("rs/"+strings.TrimPrefix(place, "--namespace=")+"/"), "items"))
				}
				Eventually(t, "each Deployment has a ReplicaSet", func() bool {
					return replicaSets() == len(deployments)
				})

				if s.vendor(c.file, "wait = false", `adopt = "unowned"`); way == "import" {
					s.vendor(c.file, "wait = false")
					keys := fmt.Sprintf("keys(provider::kubeyaml::split(file(%q)))", filepath.Join(folder, c.file))
					s.WriteFile("import.tf", HCL("locals", `keys = join(",", `+keys+`)`)+
						importBlock(`"namespace=SCENE;${local.keys}"`))
				}
				s.TakeOver(paths...)
				s.Equal("the ReplicaSets", replicaSets(), len(deployments))

				s.WriteFile("import.tf", "")
				if c.upgrade != "" {
					s.vendor(c.upgrade, "wait = false")
					s.Apply()
					s.Absent("cm/kubegres-system/kubegres-manager-config")
					s.Expect(deployments[0], "spec.template.spec.containers[name=kube-rbac-proxy]", nil)
				} else {
					s.vendor(c.file, "wait = false", `exclude = ["NetworkPolicy/*"]`,
						patchBlock("Deployment/argocd-server",
							"[{op: remove, path: /spec/template/spec/containers/0/livenessProbe}]"))
					s.Apply()
					s.Absent("/apis/networking.k8s.io/v1/namespaces/SCENE/networkpolicies/argocd-server-network-policy")
					s.Expect("deploy/argocd-server", "spec.template.spec.containers[0].livenessProbe", nil)
				}
				s.Settled().Lacks(AddedByHand)
				s.Destroy()
			})
		}
	}
}
