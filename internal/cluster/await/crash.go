package await

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/pods"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/secret"
)

// linesRead is more than a message shows, so that a secret of many lines is found whole.
const linesRead = 200

// crashOf returns how a Pod's container has ended and what it has printed, or nil if none has ended badly.
func crashOf(ctx context.Context, cluster *kube.Client, pod map[string]any) *plan.Crash {
	exit, found := pods.LastExit(pod)
	if !found {
		return nil
	}
	id := ident.Of(pod)
	crash := &plan.Crash{Exit: exit, Namespace: id.Namespace, Pod: id.Name}
	crash.Secrets, crash.NoSecrets = secretsOf(ctx, cluster, pod, max(exit.Started, createdAt(pod)))
	if crash.NoSecrets != "" {
		return crash
	}
	log, err := cluster.Log(ctx, kube.Pods.In(id.Namespace).Named(id.Name), exit.Container, exit.IsPrevious, linesRead)
	if crash.Log = log; err != nil {
		crash.NoLog = briefly(err)
	}
	return crash
}

// secretsOf returns the values of a Pod's Secrets, and the credentials in its own spec.
// missing, if set, says why a container that started at some time may have had other values.
func secretsOf(
	ctx context.Context, cluster *kube.Client, pod map[string]any, started string,
) (values []string, missing string) {
	values = new(secret.Detector).Values(pod)
	isRequired := pods.Secrets(pod)
	for _, name := range slices.Sorted(maps.Keys(isRequired)) {
		object, err := cluster.Get(ctx, kube.Secrets.In(ident.Of(pod).Namespace).Named(name))
		switch {
		case err != nil:
			missing = fmt.Sprintf("its Secret %s could not be read: %s", name, briefly(err))
		case object != nil:
			values = append(values, secret.Rules{}.Values(object)...)
			if dataWrittenAt(object) > started {
				missing = fmt.Sprintf("its Secret %s has changed since the container started", name)
			}
		case isRequired[name]:
			missing = fmt.Sprintf("its Secret %s has gone", name)
		}
	}
	return values, missing
}

// dataWrittenAt returns when a manager of a Secret's data last changed it, in whole seconds of UTC, which sort as text.
func dataWrittenAt(object map[string]any) (last string) {
	for _, entry := range fieldpath.List(object, "metadata", "managedFields") {
		if fields := fieldpath.Map(entry, "fieldsV1"); fields["f:data"] != nil || fields["f:stringData"] != nil {
			last = max(last, fieldpath.Text(entry, "time"))
		}
	}
	return last
}

// briefly names a request's failure, and quotes nothing that the server has said.
func briefly(err error) string {
	switch code := api.StatusOf(err).Code; {
	case errors.Is(err, kube.ErrLogTooLong):
		return err.Error()
	case code == 0:
		return "no answer"
	default:
		return http.StatusText(int(code))
	}
}
