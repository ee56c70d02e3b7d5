# A small operator, packaged as vendors package theirs. Its images are made up.
apiVersion: v1
kind: Namespace
metadata:
  name: cache-system
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: caches.example.com
  creationTimestamp: null
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Cache, plural: caches}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              megabytes: {type: integer}
status:
  acceptedNames: {kind: "", plural: ""}
  conditions: []
  storedVersions: []
---
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: ServiceAccount
  metadata: {name: cache-operator, namespace: cache-system}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: cache-operator}
  rules:
  - {apiGroups: [example.com], resources: [caches], verbs: [get, list, watch]}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: {name: cache-operator}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cache-operator}
  subjects:
  - {kind: ServiceAccount, name: cache-operator, namespace: cache-system}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cache-operator-flags, namespace: cache-system}
data:
  verbosity: "2"
---
apiVersion: v1
kind: Secret
metadata: {name: cache-operator, namespace: cache-system}
stringData:
  licence: first-example-licence
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cache-operator, namespace: cache-system}
spec:
  replicas: 2
  selector:
    matchLabels: {app: cache-operator}
  template:
    metadata:
      labels: {app: cache-operator}
    spec:
      serviceAccountName: cache-operator
      containers:
      - name: manager
        image: registry.example.com/cache-operator:1.0.0
        resources:
          requests: {cpu: 0.1, memory: 64Mi}
---
apiVersion: example.com/v1
kind: Cache
metadata: {name: shared, namespace: cache-system}
spec:
  megabytes: 256
