package kinds

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
)

const aggregateTo = rbacGroup + "/aggregate-to-"

// AggregatedBy holds the labels which, set to "true", add a ClusterRole's rules to one of Kubernetes' own.
var AggregatedBy = map[string][]string{
	"view":  {aggregateTo + "view"},
	"edit":  {aggregateTo + "view", aggregateTo + "edit"},                        // it aggregates view
	"admin": {aggregateTo + "view", aggregateTo + "edit", aggregateTo + "admin"}, // it aggregates edit
}

// Right is some verbs on some resources of one API group.
type Right struct {
	Group            string
	Resources, Verbs []string
}

var writeVerbs = []string{"create", "update", "patch"}

// EscalatingRights let their holder obtain rights that it was not given.
var EscalatingRights = []Right{
	// Secrets hold credentials, and a list or a watch returns their data too.
	{"", []string{"secrets"}, []string{"get", "list", "watch"}},
	// A token, or impersonation, makes the holder someone else.
	{"", []string{"serviceaccounts/token"}, []string{"create"}},
	{"", []string{"users", "groups", "serviceaccounts"}, []string{"impersonate"}},
	// These run commands in others' containers. Over a WebSocket, get is enough.
	{"", []string{"pods/exec", "pods/attach", "nodes/proxy"}, []string{"create", "get"}},
	// A Pod may run as any ServiceAccount of its namespace, and mount any Secret there.
	{"", []string{"pods"}, []string{"create"}},
	{"apps", []string{"deployments", "statefulsets", "daemonsets", "replicasets"}, writeVerbs},
	{"batch", []string{"jobs", "cronjobs"}, writeVerbs},
	// These lift the rule that nobody grants more than they have.
	{rbacGroup, []string{"roles", "clusterroles"}, []string{"bind", "escalate"}},
	// A webhook sees the objects that anyone writes, and a mutating one changes them.
	{admissionGroup, []string{"mutatingwebhookconfigurations", "validatingwebhookconfigurations"}, writeVerbs},
}

// AdminRole is the ClusterRole of Kubernetes' own that allows everything.
const AdminRole = "cluster-admin"

// IsRoleBinding reports whether a kind gives its subjects rights.
func IsRoleBinding(kind schema.GroupKind) bool {
	return kind.Group == rbacGroup && (kind.Kind == "RoleBinding" || kind.Kind == "ClusterRoleBinding")
}

// Binds reports whether a role binding has a user, or one of their groups, among its subjects.
// namespace is the binding's.
func Binds(binding map[string]any, namespace, user string, groups []string) bool {
	return slices.ContainsFunc(fieldpath.List(binding, "subjects"), func(subject any) bool {
		switch name := fieldpath.Text(subject, "name"); fieldpath.Text(subject, "kind") {
		case "Group":
			return slices.Contains(groups, name)
		case ServiceAccount.Kind:
			account, _ := UserOf(ident.Key{Namespace: fieldpath.Text(subject, "namespace"), Name: name}.In(namespace))
			return user == account
		default:
			return user == name
		}
	})
}

// UserOf returns the name that a ServiceAccount authenticates as, and the groups of ServiceAccounts that it is in.
func UserOf(account ident.Key) (user string, groups []string) {
	return "system:serviceaccount:" + account.Namespace + ":" + account.Name,
		[]string{"system:serviceaccounts", "system:serviceaccounts:" + account.Namespace}
}
