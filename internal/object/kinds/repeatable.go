package kinds

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// RepeatableList is a list in which the API takes a key twice and server-side apply does not.
type RepeatableList struct {
	Path fieldpath.Path
	Of   ListEntryType
}

// ListEntryType says what a RepeatableList holds, which decides its key and how package diff merges two entries.
type ListEntryType int

// The types of entry.
const (
	EnvVars          ListEntryType = iota // by name; the container sees the last value
	ContainerPorts                        // by number and protocol
	SecretReferences                      // by name
	HostAliases                           // by ip; the hostnames of all entries count
)

// RepeatableLists holds each kind's repeatable lists.
var RepeatableLists = listRepeatableLists()

func listRepeatableLists() map[schema.GroupKind][]RepeatableList {
	lists := map[schema.GroupKind][]RepeatableList{}
	add := func(kind schema.GroupKind, path string, of ListEntryType) {
		lists[kind] = append(lists[kind], RepeatableList{fieldpath.MustParse(path), of})
	}
	add(ServiceAccount, "secrets", SecretReferences) // naming a Secret twice does no harm
	for kind, spec := range PodSpecs {
		for _, container := range Containers(kind) {
			add(kind, container+".env", EnvVars) // charts append a variable to override it
		}
		for _, container := range Containers(kind) {
			add(kind, container+".ports", ContainerPorts) // one port may be given two names
		}
		add(kind, spec+".imagePullSecrets", SecretReferences) // charts join a global list and their own
		add(kind, spec+".hostAliases", HostAliases)           // /etc/hosts may have several lines for an address
	}
	return lists
}
