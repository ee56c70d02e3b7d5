package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"strconv"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// record is the Secret or the ConfigMap in which Helm keeps one revision of a release.
type record struct {
	ref             api.Ref
	release, status string
	revision        int
}

func recordOf(resource api.Resource, meta *api.Meta) record {
	revision, _ := strconv.Atoi(meta.Labels["version"]) // one that has no number counts as the oldest
	return record{resource.In(meta.Namespace).Named(meta.Name), meta.Labels["name"], meta.Labels["status"], revision}
}

// revision is the part of a record's content that is read. The release's values are never decoded.
type revision struct {
	Manifest string
	Hooks    []struct{ Manifest string }
	Chart    struct{ Files []struct{ Name string } }
}

// errUnreadable stands for every decoder's error, since those may quote the record.
var errUnreadable = errors.New("it is not in the format of Helm 3 or 4")

// largestRevision bounds what a record of at most 1 MiB may unpack to.
const largestRevision = 128 << 20

// decode reads JSON that is gzipped, then in base64, and in a Secret in base64 once more.
func decode(object map[string]any) (revision, error) {
	packed, err := base64.StdEncoding.DecodeString(fieldpath.Text(object, "data", "release"))
	if err == nil && ident.Of(object).GroupKind() == kinds.Secret {
		packed, err = base64.StdEncoding.DecodeString(string(packed))
	}
	if err != nil {
		return revision{}, errUnreadable
	}
	var text io.Reader = bytes.NewReader(packed)
	if unzipped, err := gzip.NewReader(bytes.NewReader(packed)); err == nil { // Helm reads plain JSON too
		text = unzipped
	}
	var content revision
	if json.NewDecoder(io.LimitReader(text, largestRevision)).Decode(&content) != nil {
		return revision{}, errUnreadable
	}
	return content, nil
}
