locals {
  body = <<-EOT
    apiVersion: v1
    kind: Namespace
    metadata: {name: prod}
    ---
    apiVersion: v1
    kind: List
    items:
    - {apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: prod}}
  EOT
}

# "ConfigMap/prod/app,Namespace/prod"
output "import_id" {
  value = join(",", keys(provider::kubeyaml::split(local.body)))
}
