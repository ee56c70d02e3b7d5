# Two documents, in which "yes" and "0644" are quoted.
output "body" {
  value = provider::kubeyaml::encode([
    for name in ["a", "b"] : {
      apiVersion = "v1"
      kind       = "ConfigMap"
      metadata   = { name = name }
      data       = { enabled = "yes", mode = "0644" }
    }
  ])
}
