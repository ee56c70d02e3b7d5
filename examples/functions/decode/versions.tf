terraform {
  required_providers {
    kubeyaml = { source = "terraform.local/kubeyaml/kubeyaml" }
  }
}
