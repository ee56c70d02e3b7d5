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

# ["Namespace", "ConfigMap"]
output "kinds" {
  value = [for object in provider::kubeyaml::decode(local.body) : object.kind]
}
