data "kubeyaml_cluster" "this" {}

output "has_sidecar_containers" {
  value = data.kubeyaml_cluster.this.minor >= 29
}

output "has_gateway_api" {
  value = contains(data.kubeyaml_cluster.this.api_versions, "gateway.networking.k8s.io/v1")
}
