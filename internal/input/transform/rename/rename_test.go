package rename

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/yamlsplit"
)

// object reads "apiVersion Kind" and more fields.
func object(t *testing.T, kind, fields string) map[string]any {
	t.Helper()
	apiVersion, kind, _ := strings.Cut(kind, " ")
	value, err := yamlsplit.Value(fmt.Sprintf("{apiVersion: %s, kind: %s, %s}", apiVersion, kind, fields))
	if err != nil {
		t.Fatal(err)
	}
	return fieldpath.Map(value)
}

const (
	rbac      = "rbac.authorization.k8s.io/v1 "
	admission = "admissionregistration.k8s.io/v1 "
	gateway   = "gateway.networking.k8s.io/v1 "
	custom    = "example.com/v1 Widget"
	byName    = "{matchLabels: {kubernetes.io/metadata.name: NS, name: old}, matchExpressions: [" +
		"{key: kubernetes.io/metadata.name, values: [other, NS]}, {key: team, values: [old]}]}"
)

// In each case, NS must be renamed, and "old" must not.
func TestReferencesAreFollowedOnce(t *testing.T) {
	for _, c := range []struct{ kind, fields string }{
		{"v1 Namespace", "metadata: {name: NS, labels: {kubernetes.io/metadata.name: NS, name: old}}"},
		{"v1 ConfigMap", "metadata: {name: old, namespace: NS}, data: {namespace: old}"},
		{"v1 ConfigMap", `metadata: {annotations: {config.kubernetes.io/depends-on: "/namespaces/NS/Secret/old, ` +
			`apps/namespaces/NS/Deployment/a,/Namespace/NS,/namespaces/old-2/Secret/a,example.com/Namespace/old"}}`},
		{admission + "MutatingWebhookConfiguration", "webhooks: [{namespaceSelector: " + byName + "}], metadata: " +
			"{annotations: {cert-manager.io/inject-ca-from: NS/old, cert-manager.io/inject-ca-from-secret: NS/old}}"},
		{rbac + "ClusterRoleBinding", `subjects: [{kind: ServiceAccount, name: old, namespace: NS},
			{kind: User, name: "system:serviceaccount:NS:old"}, {kind: Group, name: "system:serviceaccounts:NS"},
			{kind: User, name: old}, {kind: Group, name: "system:serviceaccounts:old-2"}]`},
		{rbac + "ClusterRole", `rules: [
			{apiGroups: [""], resources: [namespaces, namespaces/finalize], resourceNames: [NS]},
			{apiGroups: [""], resources: [namespaces, secrets], resourceNames: [old]},
			{apiGroups: [example.com], resources: [namespaces], resourceNames: [old]},
			{apiGroups: [""], resources: [groups], resourceNames: ["system:serviceaccounts:NS"]}]`},
		{admission + "ValidatingAdmissionPolicy", `spec: {matchConstraints: {namespaceSelector: ` + byName + `,
			excludeResourceRules: [{apiGroups: ["*"], resources: [namespaces], resourceNames: [NS]}]}}`},
		{"apiextensions.k8s.io/v1 CustomResourceDefinition",
			"spec: {conversion: {webhook: {clientConfig: {service: {name: old, namespace: NS}}}}}"},
		{"apiregistration.k8s.io/v1 APIService", "spec: {service: {name: old, namespace: NS}}"},
		{"networking.k8s.io/v1 NetworkPolicy", "spec: {egress: [{to: [{namespaceSelector: " + byName + "}]}]}"},
		{"flowcontrol.apiserver.k8s.io/v1 FlowSchema", `spec: {rules: [{subjects: [
			{user: {name: "system:serviceaccount:NS:a"}}, {group: {name: "system:serviceaccounts:NS"}}]}]}`},
		{"storage.k8s.io/v1 StorageClass", "parameters: {csi.storage.k8s.io/node-stage-secret-namespace: NS, " +
			"csi.storage.k8s.io/node-stage-secret-name: old, adminSecretNamespace: NS, clusterID: old}"},
		{gateway + "HTTPRoute", `spec: {parentRefs: [{name: old, namespace: NS}], rules: [
			{backendRefs: [{namespace: NS, filters: [{requestMirror: {backendRef: {namespace: NS}}}]}]}]}`},
		{gateway + "Gateway", "spec: {infrastructure: {labels: {namespace: old}}, listeners: [{tls: " +
			"{certificateRefs: [{namespace: NS}]}, allowedRoutes: {namespaces: {selector: " + byName + "}}}]}"},
		{gateway + "ReferenceGrant", "spec: {from: [{namespace: NS}], to: [{name: old}]}"},
		{custom, "spec: {namespace: old, backendRef: {namespace: old}, watch: " + byName + ", affinity: " +
			"{podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{namespaces: [NS]}]}}}"},
		// Malformed objects are for others to refuse.
		{rbac + "RoleBinding", "metadata: {namespace: NS, annotations: [old]}, subjects: [old, null, {namespace: 1}]"},
		{rbac + "Role", "metadata: {namespace: NS}, rules: {a: {resources: old, resourceNames: {b: old}}}"},
	} {
		in := func(name string) map[string]any { return object(t, c.kind, strings.ReplaceAll(c.fields, "NS", name)) }
		for _, names := range []Namespaces{{"old": "new"}, {"old": "new", "new": "old"}, {"old": "new", "new": "c"}} {
			original := in("old")
			got, matched := names.Apply(original, "default")
			if !reflect.DeepEqual(got, in("new")) || !slices.Equal(slices.Compact(matched), []string{"old"}) {
				t.Errorf("%v matches %v and gives\n%v, want\n%v", names, matched, got, in("new"))
			}
			if !reflect.DeepEqual(original, in("old")) {
				t.Errorf("%s was changed in place", c.kind)
			}
		}
	}
}

func TestTheBindingOfKubeSystemsOwnRoleStays(t *testing.T) {
	binding := func(metadata, role, subject string) map[string]any {
		return object(t, rbac+"RoleBinding", fmt.Sprintf(
			"metadata: {%s}, roleRef: {kind: Role, name: %s}, subjects: [{kind: ServiceAccount, %s}]",
			metadata, role, subject))
	}
	const reader, system, moved = "extension-apiserver-authentication-reader", "namespace: kube-system", "namespace: b"
	for _, c := range []struct{ in, want map[string]any }{
		{binding(system, reader, system), binding(system, reader, moved)},
		{binding("", reader, ""), binding(system, reader, moved)},
		{binding(system, "own", system), binding(moved, "own", moved)},
	} {
		if got, _ := (Namespaces{"kube-system": "b"}).Apply(c.in, "kube-system"); !reflect.DeepEqual(got, c.want) {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
}

func TestANameIsMentionedAsAWordOrADNSLabel(t *testing.T) {
	for want, texts := range map[bool][]string{
		true: {
			"old", "--namespace=old", "-n old", "a,old,b", "http://db.old:80", "db.old.svc.cluster.local",
			"*.old.svc", "old.svc.example.com", "db.old.example.com", "old/secret", `up{namespace=\"old\"}`,
			"/api/v1/namespaces/old/pods", "${NS:-old}", `a\nold`, "ns%3Dold", "older old", "http://broker/old/a",
		},
		false: {
			"", "older", "bold", "old-server", "my-old", "old_total", "OLD", "old.coreos.com/v1", "/home/old",
			"cp /usr/local/bin/old /var/run/old/old",
		},
	} {
		for _, text := range texts {
			if mentions(text, "old") != want {
				t.Errorf("%q: want %v", text, want)
			}
		}
	}
}

func TestWhatRemainsIsFound(t *testing.T) {
	for _, c := range []struct{ kind, fields, want string }{
		{"v1 Pod", `metadata: {name: old, namespace: old, labels: {app: old}}, spec: {serviceAccountName: old,
			containers: [{name: old, image: a/old, args: [a, --in=old]}]}`, "spec.containers[0].args[1]"},
		{"v1 Service", "spec: {selector: {app: old}, externalName: db.old.svc}", "spec.externalName"},
		{"v1 Secret", "data: {url: ZGIub2xk}", "data.url"},
		{"v1 ConfigMap", "data: {name: old, key: old}", "data.key data.name"},
		{rbac + "ClusterRole", "rules: [{resources: [secrets], resourceNames: [old]}, " +
			"{resources: [secrets, namespaces], resourceNames: [old]}]", "rules[1].resourceNames[0]"},
		{custom, "spec: {namespaceSelector: {matchLabels: {name: old}}}", "spec.namespaceSelector.matchLabels.name"},
		{custom, "spec: {matchExpressions: [{key: pod.namespace, values: [old]}]}",
			"spec.matchExpressions[0].values[0]"},
		{custom, "a: {kind: Namespace, name: old}, b: {kind: Secret, name: old}", "a.name"},
		{custom, `a: {name: "system:serviceaccount:old:a"}, b: {secretName: old/tls}`, "a.name b.secretName"},
		// After the swap, this field has "old" and is right.
		{rbac + "RoleBinding", "subjects: [{namespace: new}]", ""},
	} {
		names := Namespaces{"old": "new", "new": "old"}
		renamed, _ := names.Apply(object(t, c.kind, c.fields), "default")
		if got := fmt.Sprint(names.Remaining(renamed)["old"]); got != "["+c.want+"]" {
			t.Errorf("%s: got %s, want %s", c.fields, got, c.want)
		}
	}
	if got := (Namespaces{"old": "old"}).Remaining(object(t, custom, "in: old")); len(got) > 0 {
		t.Errorf("a name that stays is reported: %v", got)
	}
}
