// Package images points the images of objects at other repositories. It is pure.
package images

import (
	"regexp"
	"slices"
	"strings"
)

const (
	hostForm    = `(?:[a-zA-Z0-9](?:[a-zA-Z0-9.-]*[a-zA-Z0-9])?|\[[0-9a-fA-F:]+\])(?::\d+)?`
	partForm    = `[a-z0-9]+(?:[._-]+[a-z0-9]+)*`
	versionForm = `(?::\w[\w.-]*)?(?:@[a-z0-9+._-]+:[0-9a-fA-F]+)?`

	dockerHub = "docker.io"
)

var (
	referenceForm = regexp.MustCompile(
		`^((?:` + hostForm + `/)?` + partForm + `(?:/` + partForm + `)*)(` + versionForm + `)$`)
	prefixForm = regexp.MustCompile(`^(?:` + hostForm + `|` + partForm + `)/(?:` + partForm + `/)*$`)

	dockerHubAliases = []string{"index.docker.io", "registry-1.docker.io"}
)

// reference is an image's name.
type reference struct {
	repository  string // in full: nginx is docker.io/library/nginx
	version     string // the tag and the digest, with their ":" and "@"
	hasRegistry bool   // as it was written
}

func parse(text string) (ref reference, ok bool) {
	match := referenceForm.FindStringSubmatch(text)
	if match == nil {
		return ref, false
	}
	return reference{fullRepository(match[1]), match[2], hasRegistry(match[1])}, true
}

// hasRegistry tells a registry from a user of Docker Hub the way container runtimes do.
func hasRegistry(name string) bool {
	first, _, found := strings.Cut(name, "/")
	return found && (strings.ContainsAny(first, ".:") || first == "localhost" || first != strings.ToLower(first))
}

// withRegistry returns a repository or a prefix with the one spelling of its registry.
func withRegistry(name string) string {
	if !hasRegistry(name) {
		return dockerHub + "/" + name
	}
	registry, path, _ := strings.Cut(name, "/")
	registry = strings.ToLower(registry)
	if slices.Contains(dockerHubAliases, registry) {
		registry = dockerHub
	}
	return registry + "/" + path
}

func fullRepository(name string) string {
	name = withRegistry(name)
	if path, isOnHub := strings.CutPrefix(name, dockerHub+"/"); isOnHub && !strings.Contains(path, "/") {
		return dockerHub + "/library/" + path
	}
	return name
}
