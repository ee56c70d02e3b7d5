package plan

import (
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/loss"
)

func finalizedBy(name string) fact {
	return func(o *Object, _ *Run) { o.Live.Meta.Finalizers = append(o.Live.Meta.Finalizers, name) }
}

func TestFinalizedObjectsGoWhileTheirControllerRuns(t *testing.T) {
	const (
		front  = "Service/prod/front"
		data   = "PersistentVolumeClaim/prod/data"
		disk   = "PersistentVolume/disk"
		user   = "Deployment.apps/prod/user"
		set    = "StatefulSet.apps/prod/db"
		mounts = "spec: {template: {spec: {volumes: [{persistentVolumeClaim: {claimName: data}}]}}}"
	)
	held := both(removed, finalizedBy("example.com/hold"))
	protected := both(removed, finalizedBy("kubernetes.io/pvc-protection"))
	mounting := object(user, removed, withStored, wasDeclared(mounts))
	bound := func(claim string, owners ...string) *loss.Survey {
		live := dependent(claim, exists, owners...)
		return &loss.Survey{
			Objects: holding(live).Objects,
			Volumes: []loss.Volume{{Observation: dependent(disk, ours), Claim: live.UID()}},
		}
	}
	for _, c := range []struct {
		what    string
		objects bundle
		survey  *loss.Survey
		want    string
	}{
		{"no finalizer", bundle{object(front, removed)}, nil, "front controller, rights"},
		{"a Service", bundle{object(front, held)}, nil, "front, controller, rights"},
		{"a cloud's load balancer",
			bundle{object(front, removed, finalizedBy("service.kubernetes.io/load-balancer-cleanup"))}, nil,
			"front, controller, rights"},
		{"a finalizer of the garbage collector", bundle{object(front, removed, finalizedBy("foregroundDeletion"))}, nil,
			"front controller, rights"},
		{"a webhook, which may call the Service", bundle{object(front, held), object(webhookConfiguration, removed)},
			nil, "guard, front, controller, rights"},
		{"what may stop a controller", bundle{
			object("ServiceAccount/prod/account", held), object(user, held),
			object("Secret/prod/key", held), object(front, held),
		}, nil, "front, key, user, account, controller, rights"},
		{"a Namespace", bundle{object("Namespace/tenant", held), object("Secret/tenant/key", removed)}, nil,
			"key, tenant, controller, rights"},
		{"a custom resource that a workload depends on",
			bundle{object(widget, held), object(user, removed, dependsOn(widget))}, nil,
			"user, app, controller, rights"},

		{"a claim that only Kubernetes protects", bundle{object(data, protected), mounting}, nil,
			"user controller, data rights"},
		{"a claim", bundle{object(data, held), mounting}, nil, "user, data, controller, rights"},
		{"a claim beside a workload with no stored document", bundle{object(data, held), object(user, removed)}, nil,
			"user, data, controller, rights"},
		{"a claim of a StatefulSet's template",
			bundle{object("PersistentVolumeClaim/prod/data-db-0", held), object(set, removed, withStored)}, nil,
			"db, data-db-0, controller, rights"},
		{"a free volume", bundle{object(disk, held)}, nil, "disk, controller, rights"},
		{"a bound volume", bundle{object(disk, held), object(data, protected), mounting}, bound(data),
			"user, data, disk, controller, rights"},
		{"a volume whose claim goes with its owner", bundle{object(disk, held), object(set, removed, withStored)},
			bound(data, set), "db, disk, controller, rights"},
	} {
		controller := bundle{
			object("Deployment.apps/prod/controller", removed, withStored, destroying, forceDestroy),
			object("ClusterRoleBinding.rbac.authorization.k8s.io/rights", removed),
		}
		expect(t, c.what, names(guarded(c.survey, append(c.objects, controller...)...)), c.want)
	}
}

func TestTerminatingVolumeIsAwaitedFirstOnlyIfItIsFree(t *testing.T) {
	for finalizer, want := range map[string]string{
		"kubernetes.io/pv-protection": "Delete Deployment/app...AwaitGone PersistentVolume/...",
		"example.com/attached":        "AwaitGone PersistentVolume/...Delete Deployment/app...",
	} {
		p := planOf(
			object(volume, removed, finalizedBy("example.com/hold"), finalizedBy(finalizer), isTerminating),
			object(deployment, removed, destroying))
		expect(t, finalizer, printed(p.Schedule), want)
	}
}
