package rawprovider

import (
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/query"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/tfvalue"
)

var objectsSource = dataSource{
	block: block{
		doc: "Lists the objects of any kind. A kind that is not served has none.",
		attributes: slices.Concat(kindAttributes, []attribute{
			{"namespace", tftypes.String, optional, nil,
				"The namespace to list. Without it, all are."},
			{"label_selector", tftypes.String, optional, nil,
				"A label selector, such as `app=web,tier in (a,b)`."},
			{"field_selector", tftypes.String, optional, nil,
				"A field selector, such as `status.phase=Running`."},
			{"limit", tftypes.Number, optional, nil,
				"Return at most this many: the first in the server's order."},

			{"objects", tftypes.DynamicPseudoType, computed, nil,
				"The objects, sorted by namespace and name, without `managedFields` and Secrets' values."},
			{"yaml", tftypes.String, computed, nil,
				"The objects as a `yaml_body`, without their status and what the server wrote. " +
					"Secrets are left out, and so are objects that a bundle masks."},
		}),
	},
	prepare: func(a *arguments) reader {
		q := a.query()
		q.Filter = kube.Filter{
			Labels: a.text("label_selector"),
			Fields: a.text("field_selector"),
			Limit:  a.count("limit"),
		}
		_, err := labels.Parse(q.Filter.Labels)
		a.check(report.Argument{Name: "label_selector"}, err)
		_, err = fields.ParseSelector(q.Filter.Fields)
		a.check(report.Argument{Name: "field_selector"}, err)

		return func(c *call, r query.Reader) (values, error) {
			answer, err := r.List(c.ctx, q, &c.warnings)
			objects := make([]any, len(answer.Objects))
			for i, object := range answer.Objects {
				objects[i] = object
			}
			return values{
				"objects": tfvalue.Typed(objects, &openapi.Schema{Items: answer.Schema}),
				"yaml":    textValue(answer.YAML),
			}, err
		}
	},
}
