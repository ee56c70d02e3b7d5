package kinds

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWhoIsBehindAFieldManager(t *testing.T) {
	type who struct{ isPerson, isController, isReplacedInTakeover bool }
	for want, managers := range map[who]string{
		{isPerson: true, isReplacedInTakeover: true}: "kubectl kubectl.exe kubectl-edit kubectl-client-side-apply " +
			"kubectl1.34",
		{isPerson: true}: "oc oc.exe k9s k9s.exe Lens OpenLens Freelens node-fetch dashboard dashboard-api " +
			"headlamp headlamp-server Mozilla GoogleCloudConsole",
		{isController: true}: "dashboard-operator dashboards-controller lenses-operator headlamp-operator " +
			"k9s-controller mozilla-sops-operator kubectl-controller TerraformController " +
			"manager kube-controller-manager kubelet cainjector kubeyaml-patch/v1/kubectl",
		{isReplacedInTakeover: true}: "helm before-first-apply HashiCorp Terraform terraform-provider-kubectl_v2.1.3 " +
			"k8sconnect",
		{}: "dashboard-sync dashboardd lenses lens-agent node-fetcher ocm-agent velero helmfile kubeyaml",
	} {
		for manager := range strings.FieldsSeq(managers) {
			entry := metav1.ManagedFieldsEntry{Manager: manager}
			if got := (who{IsPeoplesTool(manager), IsController(entry), IsReplacedInTakeover(manager)}); got != want {
				t.Errorf("%s: got %+v, want %+v", manager, got, want)
			}
		}
	}
}
