terraform {
  required_providers {
    kubeyaml = { source = "terraform.local/kubeyaml/kubeyaml" }
  }
}

# Set KUBE_CONFIG_PATH, or config_path here.
provider "kubeyaml" {}

variable "kubegres_yaml" {
  description = "The path of kubegres.yaml, from a release at https://github.com/reactive-tech/kubegres."
  type        = string
}

variable "password" {
  description = "The database's password. It is stored in state; see the secrets guide for how to avoid that."
  type        = string
  sensitive   = true
}

variable "image" {
  description = "The database's image."
  type        = string
  default     = "postgres:17.2"
}

resource "kubeyaml_bundle" "kubegres" {
  name      = "kubegres"
  yaml_body = file(var.kubegres_yaml)
}

# A bundle of its own, so that the operator cannot be destroyed while the database exists.
resource "kubeyaml_bundle" "database" {
  name       = "orders-database"
  depends_on = [kubeyaml_bundle.kubegres]

  yaml_body = <<-EOT
    apiVersion: v1
    kind: Secret
    metadata: {name: orders}
    stringData:
      password: ${jsonencode(var.password)}
    ---
    apiVersion: kubegres.reactive-tech.io/v1
    kind: Kubegres
    metadata: {name: orders}
    spec:
      replicas: 3
      image: ${jsonencode(var.image)}
      database: {size: 1Gi}
      env:
      - name: POSTGRES_PASSWORD
        valueFrom: {secretKeyRef: {name: orders, key: password}}
      - name: POSTGRES_REPLICATION_PASSWORD
        valueFrom: {secretKeyRef: {name: orders, key: password}}
  EOT

  # The apply returns when all three replicas are ready and have this image.
  # Kubegres starts and updates one after another.
  timeouts {
    create = "20m"
    update = "20m"
  }
}
