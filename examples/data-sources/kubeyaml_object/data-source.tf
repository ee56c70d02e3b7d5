# A CRD that may or may not be installed decides a count, in the same plan.
data "kubeyaml_object" "service_monitors" {
  api_version = "apiextensions.k8s.io/v1"
  kind        = "CustomResourceDefinition"
  name        = "servicemonitors.monitoring.coreos.com"
}

resource "kubeyaml_bundle" "monitor" {
  count     = data.kubeyaml_object.service_monitors.exists ? 1 : 0
  name      = "web-monitor"
  yaml_body = <<-EOT
    apiVersion: monitoring.coreos.com/v1
    kind: ServiceMonitor
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      endpoints: [{port: metrics}]
  EOT
}

# For a load balancer, wait for status.loadBalancer.ingress[0].ip.
data "kubeyaml_object" "api" {
  api_version = "v1"
  kind        = "Service"
  name        = "kubernetes"

  wait_for {
    field = "spec.clusterIP"
  }
}

output "address" {
  value = data.kubeyaml_object.api.object.spec.clusterIP
}
