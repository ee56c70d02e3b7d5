terraform {
  required_providers {
    kubeyaml = { source = "terraform.local/kubeyaml/kubeyaml" }
  }
}

# Set KUBE_CONFIG_PATH, or config_path here.
provider "kubeyaml" {}

variable "file" {
  description = "The vendor's file. Change it to operator-v2.yaml to upgrade."
  default     = "operator-v1.yaml"
}

variable "wait" {
  description = "The example's image is made up, so only a simulated cluster can make it ready."
  default     = false
}

resource "kubeyaml_bundle" "operator" {
  name      = "operator"
  yaml_body = file(var.file)
  wait      = var.wait
}
