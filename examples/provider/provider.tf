terraform {
  required_providers {
    kubeyaml = { source = "terraform.local/kubeyaml/kubeyaml" }
  }
}

provider "kubeyaml" {
  config_path = "~/.kube/config"
}

resource "kubeyaml_bundle" "hello" {
  name      = "hello"
  yaml_body = <<-EOT
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: hello}
    data: {greeting: hello}
  EOT
}
