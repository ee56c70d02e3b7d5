# Copies a Secret's value to another namespace. It reaches neither state nor a saved plan.
ephemeral "kubeyaml_object" "database" {
  api_version = "v1"
  kind        = "Secret"
  namespace   = "kube-system"
  name        = "database"
  required    = true
}

resource "kubeyaml_bundle" "copy" {
  name                 = "database-copy"
  yaml_body_wo_version = 1
  yaml_body_wo = provider::kubeyaml::encode({
    apiVersion = "v1"
    kind       = "Secret"
    metadata   = { name = "database" }
    stringData = { password = ephemeral.kubeyaml_object.database.secret_data.password }
  })
}
