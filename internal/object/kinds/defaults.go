package kinds

import (
	"reflect"
	"regexp"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// Default is a field that the API server fills in when a document leaves it out.
type Default struct {
	// Parent leads to the mappings that have the field.
	Parent fieldpath.Path
	Name   string
	// Value returns what the server would fill in, given the field's mapping and the whole object.
	// It returns nil if that is nothing, or cannot be told.
	Value defaultValue
}

type defaultValue func(parent, object map[string]any) any

// Defaults holds the defaults of the built-in kinds, which their schemas do not give. The rows are meant to be taken
// out in order: one about a whole mapping comes after those about its fields, and sees what they have left.
// It is made on first use, which spares every start of the provider some 10 ms.
var Defaults = sync.OnceValue(listDefaults)

type mapping = map[string]any

func fixed(path string, value any) Default {
	if number, isInt := value.(int); isInt {
		value = int64(number)
	}
	return derived(path, func(_, _ mapping) any { return value })
}

// empty is a mapping that the server writes whether or not it holds anything.
func empty(path string) Default { return fixed(path, mapping{}) }

// copyOf is a field that defaults to another of the same mapping.
func copyOf(path, original string) Default {
	return derived(path, func(parent, _ mapping) any { return parent[original] })
}

func derived(path string, value defaultValue) Default {
	steps := fieldpath.MustParse(path)
	return Default{Parent: steps[:len(steps)-1], Name: steps[len(steps)-1].Name, Value: value}
}

func listDefaults() map[schema.GroupKind][]Default {
	all := map[schema.GroupKind][]Default{
		Deployment: {
			fixed("spec.replicas", 1),
			fixed("spec.revisionHistoryLimit", 10),
			fixed("spec.progressDeadlineSeconds", 600),
			fixed("spec.strategy.type", "RollingUpdate"),
			fixed("spec.strategy.rollingUpdate.maxSurge", "25%"),
			fixed("spec.strategy.rollingUpdate.maxUnavailable", "25%"),
			empty("spec.strategy.rollingUpdate"),
			empty("spec.strategy"),
		},
		DaemonSet: {
			fixed("spec.revisionHistoryLimit", 10),
			fixed("spec.updateStrategy.type", "RollingUpdate"),
			fixed("spec.updateStrategy.rollingUpdate.maxSurge", 0),
			fixed("spec.updateStrategy.rollingUpdate.maxUnavailable", 1),
			empty("spec.updateStrategy.rollingUpdate"),
			empty("spec.updateStrategy"),
		},
		StatefulSet:             statefulSetDefaults(),
		ReplicaSet:              {fixed("spec.replicas", 1)},
		ReplicationController:   {fixed("spec.replicas", 1)},
		Job:                     jobDefaults(),
		Service:                 serviceDefaults(),
		HorizontalPodAutoscaler: autoscalerDefaults(),
		// The server fills in a Job's own defaults only in the Jobs that this makes.
		CronJob: {
			fixed("spec.concurrencyPolicy", "Allow"),
			fixed("spec.suspend", false),
			fixed("spec.successfulJobsHistoryLimit", 3),
			fixed("spec.failedJobsHistoryLimit", 1),
			empty("spec.jobTemplate.metadata"),
		},
		// A Pod gets these, and a template does not.
		Pod: {
			fixed("spec.enableServiceLinks", true),
			fixed("spec.serviceAccountName", "default"),
			fixed("spec.serviceAccount", "default"),
			fixed("spec.preemptionPolicy", "PreemptLowerPriority"),
		},
		Secret: {fixed("type", "Opaque")},
		// storageClassName stays: the cluster's default class may have changed since it was filled in.
		PersistentVolumeClaim: {fixed("spec.volumeMode", "Filesystem"), copyOf("spec.dataSourceRef", "dataSource")},
		PersistentVolume: {
			fixed("spec.volumeMode", "Filesystem"),
			fixed("spec.persistentVolumeReclaimPolicy", "Retain"),
			fixed("spec.hostPath.type", ""),
		},
		StorageClass: {fixed("reclaimPolicy", "Delete"), fixed("volumeBindingMode", "Immediate")},
		NetworkPolicy: {
			fixed("spec.ingress[*].ports[*].protocol", DefaultProtocol),
			fixed("spec.egress[*].ports[*].protocol", DefaultProtocol),
			derived("spec.policyTypes", func(spec, _ mapping) any { return DefaultPolicyTypes(spec) }),
		},
		Endpoints:     {fixed("subsets[*].ports[*].protocol", DefaultProtocol)},
		endpointSlice: {fixed("ports[*].protocol", DefaultProtocol), fixed("ports[*].name", "")},
		{Kind: "LimitRange"}: {
			derived("spec.limits[*].defaultRequest", containerLimit("default")),
			derived("spec.limits[*].default", containerLimit("max")),
		},
		priorityClass: {fixed("preemptionPolicy", "PreemptLowerPriority")},

		CRD: {
			fixed("spec.conversion", mapping{"strategy": "None"}),
			fixed("spec.conversion.webhook.clientConfig.service.port", 443),
			derived("spec.names.listKind", func(names, _ mapping) any {
				return fieldpath.Text(names, "kind") + "List"
			}),
		},
		APIService:        {fixed("spec.service.port", 443)},
		ValidatingWebhook: webhookDefaults(),
		MutatingWebhook:   append(webhookDefaults(), fixed("webhooks[*].reinvocationPolicy", "Never")),
	}
	for kind := range PodSpecs {
		all[kind] = append(all[kind], podDefaults(kind)...)
	}
	return all
}

func statefulSetDefaults() []Default {
	const claims = "spec.volumeClaimTemplates[*]"
	return []Default{
		fixed("spec.replicas", 1),
		fixed("spec.revisionHistoryLimit", 10),
		fixed("spec.podManagementPolicy", "OrderedReady"),
		fixed("spec.serviceName", ""),
		fixed("spec.persistentVolumeClaimRetentionPolicy.whenDeleted", "Retain"),
		fixed("spec.persistentVolumeClaimRetentionPolicy.whenScaled", "Retain"),
		empty("spec.persistentVolumeClaimRetentionPolicy"),
		// The strategy goes whole or not at all: one that names its type gets no rollingUpdate.
		fixed("spec.updateStrategy.rollingUpdate.maxUnavailable", 1),
		fixed("spec.updateStrategy", mapping{"type": "RollingUpdate", "rollingUpdate": mapping{"partition": int64(0)}}),
		fixed(claims+".apiVersion", "v1"),
		fixed(claims+".kind", PersistentVolumeClaim.Kind),
		fixed(claims+".spec.volumeMode", "Filesystem"),
		fixed(claims+".status", mapping{"phase": "Pending"}),
	}
}

// jobDefaults has no row for the template's labels, which the server copies only to a Job that has none at all.
// A bundle gives each object a label.
func jobDefaults() []Default {
	// The two counts default to 1 together. A Job that has only parallelism is a work queue, with no completions.
	completions := func(spec, _ mapping) any { return onlyIf(spec["parallelism"] == int64(1), int64(1)) }
	parallelism := func(_, job mapping) any {
		return onlyIf(fieldpath.Get(job, "spec", "completions") != nil, int64(1))
	}
	return []Default{
		derived("spec.completions", completions),
		derived("spec.parallelism", parallelism),
		derived("spec.backoffLimit", func(spec, _ mapping) any {
			if spec["backoffLimitPerIndex"] != nil {
				return int64(1<<31 - 1)
			}
			return int64(6)
		}),
		derived("spec.podReplacementPolicy", func(spec, _ mapping) any {
			if spec["podFailurePolicy"] != nil {
				return "Failed"
			}
			return "TerminatingOrFailed"
		}),
		fixed("spec.completionMode", "NonIndexed"),
		fixed("spec.suspend", false),
		fixed("spec.manualSelector", false),
		fixed("spec.podFailurePolicy.rules[*].onPodConditions[*].status", "True"),
	}
}

func serviceDefaults() []Default {
	return []Default{
		fixed("spec.type", "ClusterIP"),
		fixed("spec.sessionAffinity", "None"),
		fixed("spec.sessionAffinityConfig", mapping{"clientIP": mapping{"timeoutSeconds": int64(10800)}}),
		fixed("spec.internalTrafficPolicy", "Cluster"),
		fixed("spec.externalTrafficPolicy", "Cluster"),
		fixed("spec.allocateLoadBalancerNodePorts", true),
		fixed("spec.ports[*].protocol", DefaultProtocol),
		copyOf("spec.ports[*].targetPort", "port"),
		derived("spec.clusterIPs", func(spec, _ mapping) any { return []any{spec["clusterIP"]} }),
		derived("spec.ipFamilyPolicy", func(spec, _ mapping) any {
			if spec["clusterIP"] == "None" && spec["selector"] == nil {
				return "RequireDualStack"
			}
			return "SingleStack"
		}),
	}
}

func autoscalerDefaults() []Default {
	policy := func(unit string, value int64) any {
		return mapping{"type": unit, "value": value, "periodSeconds": int64(15)}
	}
	cpu := mapping{"name": "cpu", "target": mapping{"type": "Utilization", "averageUtilization": int64(80)}}
	return []Default{
		fixed("spec.minReplicas", 1),
		fixed("spec.metrics", []any{mapping{"type": "Resource", "resource": cpu}}),
		// An empty behavior stays: without one, the server fills in none of these.
		fixed("spec.behavior.scaleUp.stabilizationWindowSeconds", 0),
		fixed("spec.behavior.scaleUp.selectPolicy", "Max"),
		fixed("spec.behavior.scaleUp.policies", []any{policy("Pods", 4), policy("Percent", 100)}),
		empty("spec.behavior.scaleUp"),
		fixed("spec.behavior.scaleDown.selectPolicy", "Max"),
		fixed("spec.behavior.scaleDown.policies", []any{policy("Percent", 100)}),
		empty("spec.behavior.scaleDown"),
	}
}

func webhookDefaults() []Default {
	return []Default{
		fixed("webhooks[*].failurePolicy", "Fail"),
		fixed("webhooks[*].matchPolicy", "Equivalent"),
		fixed("webhooks[*].timeoutSeconds", 10),
		fixed("webhooks[*].rules[*].scope", "*"),
		fixed("webhooks[*].clientConfig.service.port", 443),
		empty("webhooks[*].namespaceSelector"),
		empty("webhooks[*].objectSelector"),
	}
}

func podDefaults(kind schema.GroupKind) []Default {
	const readableByAll = 0o644
	spec := PodSpecs[kind]
	volume := spec + ".volumes[*]"
	rows := []Default{
		fixed(spec+".dnsPolicy", "ClusterFirst"),
		fixed(spec+".restartPolicy", "Always"),
		fixed(spec+".schedulerName", "default-scheduler"),
		fixed(spec+".terminationGracePeriodSeconds", 30),
		empty(spec + ".securityContext"),
		copyOf(spec+".serviceAccount", "serviceAccountName"),

		fixed(volume+".configMap.defaultMode", readableByAll),
		fixed(volume+".secret.defaultMode", readableByAll),
		fixed(volume+".downwardAPI.defaultMode", readableByAll),
		fixed(volume+".projected.defaultMode", readableByAll),
		fixed(volume+".projected.sources[*].serviceAccountToken.expirationSeconds", 3600),
		fixed(volume+".hostPath.type", ""),
		fixed(volume+".ephemeral.volumeClaimTemplate.spec.volumeMode", "Filesystem"),
		empty(volume + ".ephemeral.volumeClaimTemplate.metadata"),
		derived(volume+".image.pullPolicy", pullPolicyOf("reference")),
	}
	rows = append(rows, downwardDefaults(volume+".downwardAPI.items[*]")...)
	rows = append(rows, downwardDefaults(volume+".projected.sources[*].downwardAPI.items[*]")...)
	for _, container := range Containers(kind) {
		rows = append(rows, containerDefaults(container)...)
	}
	if template, isTemplate := strings.CutSuffix(spec, ".spec"); isTemplate {
		rows = append(rows, empty(template+".metadata.labels"), empty(template+".metadata"))
	}
	return rows
}

func containerDefaults(container string) []Default {
	rows := append(downwardDefaults(container+".env[*].valueFrom"),
		derived(container+".imagePullPolicy", pullPolicyOf("image")),
		fixed(container+".terminationMessagePath", "/dev/termination-log"),
		fixed(container+".terminationMessagePolicy", "File"),
		fixed(container+".ports[*].protocol", DefaultProtocol),
		empty(container+".resources"),
	)
	handlers := []string{container + ".lifecycle.postStart", container + ".lifecycle.preStop"}
	for _, name := range []string{"livenessProbe", "readinessProbe", "startupProbe"} {
		probe := container + "." + name
		handlers = append(handlers, probe)
		rows = append(rows,
			fixed(probe+".timeoutSeconds", 1),
			fixed(probe+".periodSeconds", 10),
			fixed(probe+".successThreshold", 1),
			fixed(probe+".failureThreshold", 3),
			fixed(probe+".grpc.service", ""))
	}
	for _, handler := range handlers {
		rows = append(rows, fixed(handler+".httpGet.scheme", "HTTP"), fixed(handler+".httpGet.path", "/"))
	}
	return rows
}

// downwardDefaults are those of a variable or a file that holds one of the Pod's own fields.
func downwardDefaults(source string) []Default {
	return []Default{fixed(source+".fieldRef.apiVersion", "v1"), fixed(source+".resourceFieldRef.divisor", "0")}
}

// imageReference captures the tag and the digest. It takes no more than the server does,
// which treats a reference that it cannot parse as one with a fixed tag.
var imageReference = regexp.MustCompile(
	`^(?:[a-z0-9]+(?:[.-][a-z0-9]+)*:\d+/)?[a-z0-9]+(?:(?:[._/]|__|-+)[a-z0-9]+)*` +
		`(?::(\w[\w.-]{0,127}))?(@sha256:[a-f0-9]{64})?$`)

func pullPolicyOf(imageField string) defaultValue {
	return func(parent, _ mapping) any {
		match := imageReference.FindStringSubmatch(fieldpath.Text(parent, imageField))
		if match == nil {
			return nil
		}
		if tag, digest := match[1], match[2]; tag == "latest" || (tag == "" && digest == "") {
			return "Always"
		}
		return "IfNotPresent"
	}
}

// DefaultPolicyTypes returns the policyTypes of a NetworkPolicy whose spec names none.
func DefaultPolicyTypes(spec map[string]any) []any {
	if len(fieldpath.List(spec, "egress")) > 0 {
		return []any{"Ingress", "Egress"}
	}
	return []any{"Ingress"}
}

func containerLimit(original string) defaultValue {
	return func(limit, _ mapping) any { return onlyIf(limit["type"] == "Container", limit[original]) }
}

func onlyIf(condition bool, value any) any {
	if !condition {
		return nil
	}
	return value
}

// HeldBy reports whether a mapping of an object has the field with the very value that the server would give it.
func (d Default) HeldBy(parent, object map[string]any) bool {
	return parent[d.Name] != nil && reflect.DeepEqual(parent[d.Name], d.Value(parent, object))
}
