# Stands in for the vendor's file where KUBEYAML_BUNDLES is not set: a CRD of the same name that takes any spec.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kubegres.kubegres.reactive-tech.io}
spec:
  group: kubegres.reactive-tech.io
  scope: Namespaced
  names: {kind: Kubegres, plural: kubegres}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
