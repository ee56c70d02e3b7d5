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

var objectSource = dataSource{
	block: block{
		doc: "Reads one object of any kind. An object that is absent, or whose kind is not served, is no error.",
		attributes: slices.Concat(kindAttributes, []attribute{
			{"name", tftypes.String, required, nil,
				"The object's name."},
			{"namespace", tftypes.String, optional, nil,
				"Its namespace, if its kind has one. Defaults to `default`."},
			{"required", tftypes.Bool, optional, false,
				"Make an absent object an error."},

			{"exists", tftypes.Bool, computed, nil,
				"Whether there is such an object."},
			{"object", tftypes.DynamicPseudoType, computed, nil,
				"The object, without `managedFields` and a Secret's values. Null if it is absent."},
			{"yaml", tftypes.String, computed, nil,
				"The object as a `yaml_body`, without its status and what the server wrote. " +
					"An empty List for a Secret, and null if it is absent. " +
					"In the data source, also an empty List for an object that a bundle masks, " +
					"or that holds what looks like a credential."},
			{"secret_data", stringMap, computed | sensitive, nil,
				"A Secret's values, decoded. " +
					"One that a Terraform string would alter (it is not UTF-8, or not NFC) stays in base64, with a " +
					"warning. " +
					"Null for other kinds."},
		}),
		blocks: []block{
			{
				name: "wait_for", repeated: true,
				doc:        "Wait for the object to appear and to reach this state.",
				attributes: goalAttributes,
			},
			timeoutsBlock("read"),
		},
	},
	prepare: prepareObject(false),
}

func prepareObject(isEphemeral bool) func(*arguments) reader {
	return func(a *arguments) reader {
		q := a.query()
		q.Ephemeral = isEphemeral
		q.Name, q.Required, q.Timeout = a.nonEmpty("name"), a.flag("required"), a.timeout("read")
		for i, nested := range a.blocks("wait_for") {
			if goal, ok := a.goal(i, nested); ok {
				q.Goals = append(q.Goals, goal)
			}
		}
		return func(c *call, r query.Reader) (values, error) {
			answer, err := r.Get(c.ctx, q, &c.warnings)
			results := values{
				"exists":      tftypes.NewValue(tftypes.Bool, len(answer.Objects) > 0),
				"secret_data": textMapValue(answer.SecretData),
			}
			if err == nil && len(answer.Objects) > 0 {
				results["object"] = tfvalue.Typed(answer.Objects[0], answer.Schema)
				results["yaml"] = textValue(answer.YAML)
			}
			return results, err
		}
	}
}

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
					"Secrets are left out, and so are objects that a bundle masks " +
					"or that hold what looks like a credential."},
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
