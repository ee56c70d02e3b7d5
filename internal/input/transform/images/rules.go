// Package images points the images of objects at other repositories. It is pure.
package images

import (
	"errors"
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

// Rules is the images argument: from a repository, or a prefix that ends in "/", to what replaces it.
type Rules map[string]string

func isPrefix(key string) bool { return strings.HasSuffix(key, "/") }

// FullName returns what a key stands for. Two keys with one full name match the same images.
func FullName(key string) string {
	if isPrefix(key) {
		return withRegistry(key)
	}
	return fullRepository(key)
}

// CheckKey says what is wrong with a key.
func CheckKey(key string) error {
	ref, isReference := parse(key)
	switch {
	case prefixForm.MatchString(key):
		return nil
	case strings.Contains(key, ".") && prefixForm.MatchString(key+"/") && !strings.Contains(key, "/"):
		return errors.New(`it looks like a registry; end it in "/" to match all of that registry's images`)
	case !isReference:
		return errors.New(`it is neither a repository, such as "quay.io/argoproj/argocd", ` +
			`nor a prefix, such as "quay.io/"; write it without a scheme or wildcards, and its path in lower case`)
	case ref.version != "":
		return errors.New("a key matches every tag and digest of its repository, so leave them out; " +
			`if it is a registry with a port, end it in "/"`)
	default:
		return nil
	}
}

// CheckValue says what is wrong with the value of a key.
func CheckValue(key, value string) error {
	_, isReference := parse(value)
	switch {
	case isPrefix(key) && !prefixForm.MatchString(value):
		return errors.New(`the value for a prefix must be a prefix too, such as "mirror.example.com/quay/": ` +
			`no scheme, no tag, and "/" at its end`)
	case !isPrefix(key) && !isReference:
		return errors.New(`the value for a repository must be an image, such as "mirror.example.com/app" or ` +
			`"mirror.example.com/app:1.2"; to replace a prefix, end both the key and the value in "/"`)
	default:
		return nil
	}
}

// matching returns the keys that match a repository, and the one whose full name is longest, or "".
func (r Rules) matching(repository string) (keys []string, longest string) {
	length := 0
	for key := range r {
		name := FullName(key)
		if name != repository && (!isPrefix(key) || !strings.HasPrefix(repository, name)) {
			continue
		}
		keys = append(keys, key)
		if len(name) > length {
			longest, length = key, len(name)
		}
	}
	return keys, longest
}

// replacement returns what an image becomes under a key that matches it.
func (r Rules) replacement(key string, image reference) string {
	value := r[key]
	if isPrefix(key) {
		return value + strings.TrimPrefix(image.repository, FullName(key)) + image.version
	}
	if pinned, _ := parse(value); pinned.version != "" { // an old digest would override a new tag
		return value
	}
	return value + image.version
}
