apiVersion: v1
items:
- apiVersion: v1
  data:
    k: "1"
  kind: ConfigMap
  metadata:
    annotations:
      kubeyaml/bundle: saved-tainted
    creationTimestamp: "2026-12-26T08:33:16Z"
    labels:
      kubeyaml/id: zraix5ig7ugej3rbke5d7xc6n4
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:k: {}
        f:metadata:
          f:annotations:
            f:kubeyaml/bundle: {}
          f:labels:
            f:kubeyaml/id: {}
      manager: kubeyaml
      operation: Apply
      time: "2026-12-26T08:33:16Z"
    name: conf
    namespace: saved-tainted
    resourceVersion: "209"
    uid: 0c89c8bd-d929-4b3b-81dc-4bf6bbae5d09
- apiVersion: v1
  data:
    password: eA==
  kind: Secret
  metadata:
    annotations:
      kubeyaml/bundle: saved-tainted
    creationTimestamp: "2026-12-26T08:33:16Z"
    labels:
      kubeyaml/id: zraix5ig7ugej3rbke5d7xc6n4
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:password: {}
        f:metadata:
          f:annotations:
            f:kubeyaml/bundle: {}
          f:labels:
            f:kubeyaml/id: {}
      manager: kubeyaml
      operation: Apply
      time: "2026-12-26T08:33:16Z"
    name: login
    namespace: saved-tainted
    resourceVersion: "208"
    uid: f3947bd4-14ac-4b9b-973a-6df5de41d658
  type: Opaque
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      kubeyaml/bundle: saved-tainted
    creationTimestamp: "2026-12-26T08:33:16Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      kubeyaml/id: zraix5ig7ugej3rbke5d7xc6n4
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:kubeyaml/bundle: {}
          f:labels:
            f:kubeyaml/id: {}
        f:spec:
          f:accessModes: {}
          f:resources:
            f:requests:
              f:storage: {}
          f:storageClassName: {}
      manager: kubeyaml
      operation: Apply
      time: "2026-12-26T08:33:16Z"
    name: data
    namespace: saved-tainted
    resourceVersion: "207"
    uid: c79b4aac-d425-4d83-a986-64b6dbc81f21
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: ""
    volumeMode: Filesystem
  status:
    phase: Pending
kind: List
metadata:
  resourceVersion: ""
