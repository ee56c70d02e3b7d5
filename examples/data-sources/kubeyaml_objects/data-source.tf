data "kubeyaml_objects" "nodes" {
  api_version    = "v1"
  kind           = "Node"
  label_selector = "kubernetes.io/os=linux"
}

# A field that the schema declares and a Node omits is null, so no try() is needed.
output "untainted" {
  value = [for n in data.kubeyaml_objects.nodes.objects : n.metadata.name if n.spec.taints == null]
}
