package kinds

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// NamespaceLabel is the label that the API server sets to a Namespace's name.
const NamespaceLabel = "kubernetes.io/metadata.name"

// NamespaceField is a field that is sure to name a namespace.
type NamespaceField struct {
	Path fieldpath.Path
	// Anywhere is true if Path may start at any depth.
	Anywhere bool
	// Form matches the field's text. Its one group is a namespace's name.
	Form *regexp.Regexp
	// When, if it is set, must hold for the map that has the field.
	When func(holder map[string]any) bool
}

var (
	bareForm      = regexp.MustCompile(`^([a-z0-9-]+)$`)
	qualifiedForm = regexp.MustCompile(`^([a-z0-9-]+)/`) // NAMESPACE/name
	// The user system:serviceaccount:NAMESPACE:name, or the group system:serviceaccounts:NAMESPACE.
	serviceAccountForm = regexp.MustCompile(`^system:serviceaccounts?:([a-z0-9-]+)(?::|$)`)
	// A list of group/namespaces/NAMESPACE/Kind/name, in which a Namespace itself is /Namespace/NAMESPACE.
	dependsOnForm = regexp.MustCompile(`(?:^|,)\s*(?:[^/,]*/namespaces|/Namespace)/([a-z0-9-]+)`)
)

func fieldIn(form *regexp.Regexp, path string) NamespaceField {
	return NamespaceField{Path: fieldpath.MustParse(path), Form: form}
}

func field(path string) NamespaceField { return fieldIn(bareForm, path) }

func anywhere(path string) NamespaceField {
	f := field(path)
	f.Anywhere = true
	return f
}

// ruleNames is the resourceNames of some rules. A rule that has other resources too uses each name for all of them.
func ruleNames(rules string) NamespaceField {
	f := field(rules + "[*].resourceNames[*]")
	f.When = func(rule map[string]any) bool {
		isOther := func(resource any) bool { return !isNamespaces(resource) }
		resources, groups := fieldpath.List(rule, "resources"), fieldpath.List(rule, "apiGroups")
		isCore := slices.Contains(groups, "") || slices.Contains(groups, "*")
		return isCore && len(resources) > 0 && !slices.ContainsFunc(resources, isOther)
	}
	return f
}

func isNamespaces(resource any) bool {
	name, _, _ := strings.Cut(fieldpath.Text(resource), "/")
	return name == "namespaces"
}

var inEveryKind = []NamespaceField{
	field("metadata.namespace"),
	// The order of an apply, as kpt and Config Sync write it.
	fieldIn(dependsOnForm, `metadata.annotations["config.kubernetes.io/depends-on"]`),
	// The Certificate or the Secret from which cert-manager fills a caBundle.
	fieldIn(qualifiedForm, `metadata.annotations["cert-manager.io/inject-ca-from"]`),
	fieldIn(qualifiedForm, `metadata.annotations["cert-manager.io/inject-ca-from-secret"]`),
	// Only Namespaces have this label, so any selector that tests it selects them, in a custom resource too.
	anywhere(`matchLabels["` + NamespaceLabel + `"]`),
	anywhere(`matchExpressions[key=` + NamespaceLabel + `].values[*]`),
	// Where the Pods are that a Pod is to be near, or far from. Custom resources embed these types as they are.
	anywhere("requiredDuringSchedulingIgnoredDuringExecution[*].namespaces[*]"),
	anywhere("podAffinityTerm.namespaces[*]"),
	// What fills a PersistentVolumeClaim, or one that is made from a template.
	anywhere("dataSourceRef.namespace"),
}

var (
	inBindings = []NamespaceField{
		field("subjects[*].namespace"),                           // a ServiceAccount
		fieldIn(serviceAccountForm, "subjects[kind=User].name"),  // one, by the name that it authenticates as
		fieldIn(serviceAccountForm, "subjects[kind=Group].name"), // all those of a namespace
	}
	inRoles = []NamespaceField{
		ruleNames("rules"), // rights on a Namespace itself
		fieldIn(serviceAccountForm, "rules[*].resourceNames[*]"), // the right to impersonate a ServiceAccount
	}
	inWebhooks = []NamespaceField{field("webhooks[*].clientConfig.service.namespace")} // the Service to call
	// The Namespaces that a policy judges, or does not.
	inPolicies = []NamespaceField{
		ruleNames("spec.matchConstraints.resourceRules"),
		ruleNames("spec.matchConstraints.excludeResourceRules"),
	}
	inPolicyBindings = []NamespaceField{
		field("spec.paramRef.namespace"),               // the policy's parameters
		ruleNames("spec.matchResources.resourceRules"), // as in a policy
		ruleNames("spec.matchResources.excludeResourceRules"),
	}
)

const snapshotGroup = "snapshot.storage.k8s.io"

var namespaceFields = map[schema.GroupKind][]NamespaceField{
	Namespace: {field("metadata.name"), field(`metadata.labels["` + NamespaceLabel + `"]`)},

	RoleBinding:        inBindings,
	ClusterRoleBinding: inBindings,
	Role:               inRoles,
	ClusterRole:        inRoles,
	ServiceAccount:     {field("secrets[*].namespace")}, // its own, where it is spelled out

	MutatingWebhook:   inWebhooks,
	ValidatingWebhook: inWebhooks,
	CRD:               {field("spec.conversion.webhook.clientConfig.service.namespace")}, // the Service that converts
	APIService:        {field("spec.service.namespace")},                                 // the Service that serves it

	{Group: admissionGroup, Kind: "MutatingAdmissionPolicy"}:          inPolicies,
	{Group: admissionGroup, Kind: "ValidatingAdmissionPolicy"}:        inPolicies,
	{Group: admissionGroup, Kind: "MutatingAdmissionPolicyBinding"}:   inPolicyBindings,
	{Group: admissionGroup, Kind: "ValidatingAdmissionPolicyBinding"}: inPolicyBindings,

	{Group: "flowcontrol.apiserver.k8s.io", Kind: "FlowSchema"}: {
		field("spec.rules[*].subjects[*].serviceAccount.namespace"), // who asks, in the three forms of a binding
		fieldIn(serviceAccountForm, "spec.rules[*].subjects[*].user.name"),
		fieldIn(serviceAccountForm, "spec.rules[*].subjects[*].group.name"),
		field("spec.rules[*].resourceRules[*].namespaces[*]"), // what is asked for
	},

	PersistentVolume: {
		field("spec.claimRef.namespace"),                       // the claim that it is reserved for
		field("spec.csi.controllerPublishSecretRef.namespace"), // the Secrets that a CSI driver is given for each call
		field("spec.csi.controllerExpandSecretRef.namespace"),
		field("spec.csi.nodeStageSecretRef.namespace"),
		field("spec.csi.nodePublishSecretRef.namespace"),
		field("spec.csi.nodeExpandSecretRef.namespace"),
		field("spec.*.secretRef.namespace"),        // the Secret of a driver that is part of Kubernetes
		field("spec.azureFile.secretNamespace"),    // the same
		field("spec.glusterfs.endpointsNamespace"), // the Endpoints of its servers
	},
	StorageClass: { // the Secrets that a driver is given for each call
		field(`parameters["csi.storage.k8s.io/provisioner-secret-namespace"]`),
		field(`parameters["csi.storage.k8s.io/controller-publish-secret-namespace"]`),
		field(`parameters["csi.storage.k8s.io/controller-expand-secret-namespace"]`),
		field(`parameters["csi.storage.k8s.io/controller-modify-secret-namespace"]`),
		field(`parameters["csi.storage.k8s.io/node-stage-secret-namespace"]`),
		field(`parameters["csi.storage.k8s.io/node-publish-secret-namespace"]`),
		field(`parameters["csi.storage.k8s.io/node-expand-secret-namespace"]`),
		field(`parameters["csi.storage.k8s.io/secret-namespace"]`), // for all calls
		// The same, for the drivers that are part of Kubernetes.
		field("parameters.secretNamespace"),
		field("parameters.adminSecretNamespace"),
		field("parameters.userSecretNamespace"),
	},
	{Group: snapshotGroup, Kind: "VolumeSnapshotClass"}: { // as in a StorageClass
		field(`parameters["csi.storage.k8s.io/snapshotter-secret-namespace"]`),
		field(`parameters["csi.storage.k8s.io/snapshotter-list-secret-namespace"]`),
	},
	{Group: snapshotGroup, Kind: "VolumeSnapshotContent"}: {field("spec.volumeSnapshotRef.namespace")}, // its claim

	Endpoints: { // the Pod behind an address
		field("subsets[*].addresses[*].targetRef.namespace"),
		field("subsets[*].notReadyAddresses[*].targetRef.namespace"),
	},
	endpointSlice: {field("endpoints[*].targetRef.namespace")}, // the same
	{Group: "networking.k8s.io", Kind: "IngressClass"}: {field("spec.parameters.namespace")}, // its settings
	{Group: "networking.k8s.io", Kind: "IPAddress"}:    {field("spec.parentRef.namespace")},  // its Service
}

// gatewayGroups are those of the Gateway API, whose kinds share their types of reference.
var gatewayGroups = []string{"gateway.networking.k8s.io", "gateway.networking.x-k8s.io"}

var inGatewayAPI = []NamespaceField{
	field("spec.parentRefs[*].namespace"),      // a route's Gateway
	field("spec.parentRef.namespace"),          // a ListenerSet's
	field("spec.parametersRef.namespace"),      // a class's configuration
	field("spec.from[*].namespace"),            // whom a ReferenceGrant trusts
	anywhere("backendRefs[*].namespace"),       // where a route leads
	anywhere("backendRef.namespace"),           // where a filter mirrors to, or asks
	anywhere("certificateRefs[*].namespace"),   // what a listener presents
	anywhere("caCertificateRefs[*].namespace"), // what clients are checked against
	anywhere("clientCertificateRef.namespace"), // what a Gateway presents to backends
}

// NamespaceFields returns the fields of a kind that name a namespace.
func NamespaceFields(kind schema.GroupKind) []NamespaceField {
	if slices.Contains(gatewayGroups, kind.Group) {
		return slices.Concat(inEveryKind, inGatewayAPI)
	}
	return slices.Concat(inEveryKind, namespaceFields[kind])
}

// BindsSystemRole reports whether an object of kube-system binds the Role that the API server keeps there for
// extension API servers. A RoleBinding finds its Role in its own namespace, so anywhere else it would grant nothing.
func BindsSystemRole(kind schema.GroupKind, object map[string]any) bool {
	return kind == RoleBinding && fieldpath.Text(object, "roleRef", "kind") == Role.Kind &&
		fieldpath.Text(object, "roleRef", "name") == "extension-apiserver-authentication-reader"
}

// labelMaps are the fields that hold labels, or select by them.
var labelMaps = []string{"labels", "matchLabels", "matchExpressions", "selector", "nodeSelector"}

// otherNames are the fields that name something else. Vendors often give these and the namespace one name.
var otherNames = []string{
	"apiVersion", "kind", "group", "apiGroup", "apiGroups", "categories", // an API
	"name", "generateName", "serviceName", "secretName", "claimName", // an object
	"serviceAccount", "serviceAccountName", // a Pod's ServiceAccount, which is in its own namespace
	"priorityClassName", "ingressClassName", "storageClassName", "controller", // a class, or what implements it
	"plural", "singular", "shortNames", "resources", // a resource
	"image",                              // an image
	"mountPath", "subPath", "workingDir", // a file
}

// MayNameNamespace reports whether a namespace's name in a field of an object could refer to that namespace.
func MayNameNamespace(object map[string]any, path fieldpath.Path) bool {
	holder, name := path.Holder(object)
	isAboutNamespaces := slices.ContainsFunc(path, func(step fieldpath.Step) bool {
		return strings.Contains(strings.ToLower(step.Name), "namespace")
	})
	switch {
	case path.Passes("data", "parameters", "annotations"): // any key may be anything
		return true
	case name == "key": // of a label, a taint or an entry of a ConfigMap
		return false
	case isAboutNamespaces, strings.Contains(fieldpath.Text(holder, "key"), "namespace"):
		return true
	case name == "name" && holder["kind"] == Namespace.Kind:
		return true
	case name == "resourceNames":
		resources := fieldpath.List(holder, "resources")
		return slices.ContainsFunc(resources, isNamespaces) || slices.Contains(resources, "*")
	default:
		return !path.Passes(labelMaps...) && !slices.Contains(otherNames, name)
	}
}

var crdVersions = fieldpath.MustParse("spec.versions")

// WithoutSchemas returns an object less a CRD's versions, which are large, and describe fields without holding any.
func WithoutSchemas(kind schema.GroupKind, object map[string]any) map[string]any {
	if kind != CRD {
		return object
	}
	return crdVersions.Without(object)
}
