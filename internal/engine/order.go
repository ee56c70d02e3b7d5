package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
)

type stage int

const (
	containers    stage = iota // everything else lives in these, or is of their kinds
	referents                  // a binding is checked against its role, and a token Secret without its account is deleted
	configuration              // Pods read these when they start
	workloads                  // and every built-in kind that is not listed
	custom                     // their operator should be running
	interceptors               // until their backends run, these would refuse the rest of the bundle
)

var stages = map[string]stage{
	"CustomResourceDefinition": containers, "Namespace": containers,

	"ServiceAccount": referents, "Role": referents, "ClusterRole": referents, "ResourceQuota": referents, "LimitRange": referents,
	"PriorityClass": referents, "RuntimeClass": referents, "IngressClass": referents, "StorageClass": referents,
	"CSIDriver": referents, "PersistentVolume": referents,

	"RoleBinding": configuration, "ClusterRoleBinding": configuration, "ConfigMap": configuration, "Secret": configuration,
	"PersistentVolumeClaim": configuration, "NetworkPolicy": configuration,

	"APIService": interceptors, "MutatingWebhookConfiguration": interceptors, "ValidatingWebhookConfiguration": interceptors,
	"ValidatingAdmissionPolicy": interceptors, "ValidatingAdmissionPolicyBinding": interceptors,
	"MutatingAdmissionPolicy": interceptors, "MutatingAdmissionPolicyBinding": interceptors,
}

func stageOf(it *item) stage {
	if !kinds.BuiltIn(it.id.Group) {
		return custom
	}
	if s, listed := stages[it.id.Kind]; listed {
		return s
	}
	return workloads
}

// applyOrder groups the declared objects into waves, each of which is applied in parallel.
func (r *run) applyOrder() ([][]*item, error) {
	after := map[*item][]*item{}
	for _, it := range r.declared {
		after[it] = filter(append(r.dependenciesOf(it), r.namespaceOf(it), r.definerOf(it)), func(it *item) bool { return it != nil })
	}
	return waves(r.declared, stageOf, after)
}

func (r *run) dependenciesOf(it *item) []*item {
	var found []*item
	for _, key := range it.object.DependsOn {
		if dependency := r.find(key); dependency != nil {
			found = append(found, dependency)
		}
	}
	return found
}

// deleteOrder is applyOrder backwards, except that custom resources go first,
// while their operator and its webhooks still run.
func (r *run) deleteOrder(items []*item) [][]*item {
	byID := map[ident.Key]*item{}
	for _, it := range items {
		byID[it.id] = it
	}
	after := map[*item][]*item{}
	for _, it := range items {
		for _, key := range slices.Concat(it.entry.DependsOn, holdersOf(it)) {
			if needed := cmp.Or(byID[key], byID[key.In(r.config.Namespace)]); needed != nil {
				after[needed] = append(after[needed], it)
			}
		}
	}
	// Entries of different ages can form a cycle that no body had. Any order of it will do.
	order, _ := waves(items, func(it *item) stage {
		switch {
		case stageOf(it) == custom:
			return -interceptors - 1
		case isAggregated(it): // losing a role that it gathers has its controller apply it, which could create it anew
			return -configuration
		default:
			return -stageOf(it)
		}
	}, after)
	return order
}

func isAggregated(it *item) bool {
	return it.id.Kind == "ClusterRole" && it.live != nil && !fieldset.Of(it.live.ManagedFields...).Field("aggregationRule").Empty()
}

// holdersOf returns the Namespace and the CRD whose deletion would take the item with it.
func holdersOf(it *item) []ident.Key {
	var holders []ident.Key
	if it.id.Namespace != "" {
		holders = append(holders, ident.Key{Kind: kinds.Namespace.Kind, Name: it.id.Namespace})
	}
	if it.served && !kinds.BuiltIn(it.id.Group) {
		holders = append(holders, ident.Key{Group: kinds.CRD.Group, Kind: kinds.CRD.Kind, Name: it.ref.Plural + "." + it.id.Group})
	}
	return holders
}

// rank is a stage, and how many waves into it.
type rank struct {
	stage stage
	depth int
}

func (a rank) compare(b rank) int {
	return cmp.Or(cmp.Compare(a.stage, b.stage), cmp.Compare(a.depth, b.depth))
}

// waves puts each item in its stage, or just after the last item that it must follow.
func waves(items []*item, stageOf func(*item) stage, after map[*item][]*item) (order [][]*item, cycle error) {
	ranks := map[*item]rank{}
	var path []*item
	var visit func(*item) rank
	visit = func(it *item) rank {
		own, known := ranks[it]
		if known {
			return own
		}
		own = rank{stage: stageOf(it)}
		if start := slices.Index(path, it); start >= 0 {
			cycle = cmp.Or(cycle, describeCycle(append(slices.Clone(path[start:]), it)))
			return own
		}
		path = append(path, it)
		for _, earlier := range after[it] {
			if theirs := visit(earlier); theirs.compare(own) >= 0 {
				own = rank{theirs.stage, theirs.depth + 1}
			}
		}
		path, ranks[it] = path[:len(path)-1], own
		return own
	}

	groups := map[rank][]*item{}
	for _, it := range items {
		own := visit(it)
		groups[own] = append(groups[own], it)
	}
	for _, key := range slices.SortedFunc(maps.Keys(groups), rank.compare) {
		order = append(order, groups[key])
	}
	return order, cycle
}

func describeCycle(items []*item) error {
	names := make([]string, len(items))
	for i, it := range items {
		names[i] = it.String()
	}
	return cyclic.Errorf("%s", strings.Join(names, "\n  -> needs "))
}
