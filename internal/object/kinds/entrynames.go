package kinds

// EntryNames are the fields by which people know the entries of a list. The first that tells them all apart counts.
var EntryNames = []string{
	"mountPath",     // a volume may be mounted several times, so a mount's name is not its own
	"name",          // containers, variables, volumes, ports, webhooks, and most lists of custom resources
	"containerPort", // a container's ports need no name
	"port",          // nor do a NetworkPolicy's
	"host",          // an Ingress's rules
	"path",          // their paths, and the files of a volume
	"key",           // tolerations and matchExpressions
	"ip",            // hostAliases
}
