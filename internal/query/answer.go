package query

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/secret"
	"github.com/kubeyaml/terraform-provider-kubeyaml/yamlsplit"
)

// answer prepares objects for state. It changes them in place.
func (r Reader) answer(
	ctx context.Context, q Query, resource api.Resource, objects []map[string]any, warnings *report.Warnings,
) (Answer, error) {
	answer := Answer{Objects: objects}
	var declarations []map[string]any
	for _, object := range objects {
		isMasked := marks.WasMasked(object)
		switch { // YAML leaves such an object out whole, since applying it without its values would empty it.
		case resource.GroupKind() == kinds.Secret:
			removeValues(object)
		case isMasked && !q.Ephemeral:
			warnings.Addf(maskedObject, "%s", ident.Of(object))
		default:
			declared, _, err := diff.Normalize(object)
			if err != nil {
				return answer, fmt.Errorf("%s: %w", ident.Of(object), err)
			}
			if !q.Ephemeral && len(new(secret.Detector).Find(declared)) > 0 {
				warnings.Addf(holdsCredential, "%s", ident.Of(object))
			} else {
				declarations = append(declarations, declared)
			}
		}
		delete(fieldpath.Map(object, "metadata"), "managedFields")
	}
	var err error
	answer.YAML, err = yamlsplit.Join(declarations)
	if err == nil && len(objects) > 0 {
		answer.Schema, err = r.Cluster.Schema(ctx, resource)
	}
	return answer, err
}

// removeValues also removes the annotations in which kubectl and other tools keep a copy of the Secret.
func removeValues(object map[string]any) {
	maps.DeleteFunc(fieldpath.Map(object, "metadata", "annotations"), func(name string, value any) bool {
		return name == corev1.LastAppliedConfigAnnotation || secret.HoldsValues(value)
	})
	delete(object, "data")
}

func decodeSecret(secret map[string]any, warnings *report.Warnings) map[string]string {
	values := map[string]string{}
	for key, value := range fieldpath.Map(secret, "data") {
		values[key] = fieldpath.Text(value)
		decoded, err := base64.StdEncoding.DecodeString(values[key])
		if err == nil && utf8.Valid(decoded) && norm.NFC.IsNormal(decoded) {
			values[key] = string(decoded)
		} else {
			warnings.Addf(binaryValue, "%s: %s", ident.Of(secret), key)
		}
	}
	return values
}
