apiVersion: v1
items:
- apiVersion: v1
  data:
    k: "1"
  kind: ConfigMap
  metadata:
    annotations:
      kubeyaml/bundle: saved-deposed
    creationTimestamp: "2026-12-26T08:33:17Z"
    labels:
      kubeyaml/id: lzvokwxwh7ogx4ujr26k5tkg2a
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
      time: "2026-12-26T08:33:18Z"
    name: conf
    namespace: saved-deposed
    resourceVersion: "216"
    uid: 0400d2be-35a1-4b77-b12f-5805ad837370
- apiVersion: v1
  data:
    password: eA==
  kind: Secret
  metadata:
    annotations:
      kubeyaml/bundle: saved-deposed
    creationTimestamp: "2026-12-26T08:33:17Z"
    labels:
      kubeyaml/id: lzvokwxwh7ogx4ujr26k5tkg2a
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
      time: "2026-12-26T08:33:18Z"
    name: login
    namespace: saved-deposed
    resourceVersion: "217"
    uid: 0add3171-a7e1-48b3-bc54-4204754b6cdf
  type: Opaque
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      kubeyaml/bundle: saved-deposed
    creationTimestamp: "2026-12-26T08:33:17Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      kubeyaml/id: lzvokwxwh7ogx4ujr26k5tkg2a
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
      time: "2026-12-26T08:33:18Z"
    name: data
    namespace: saved-deposed
    resourceVersion: "218"
    uid: 804f25bf-15ae-4fbf-a7ff-81fa5c096bef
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
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      kubeyaml/bundle: saved-deposed
    creationTimestamp: "2026-12-26T08:33:17Z"
    generation: 1
    labels:
      kubeyaml/id: exhq25knmjdmszhhyzovzv56oj
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:kubeyaml/bundle: {}
          f:labels:
            f:kubeyaml/id: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                f:app: {}
            f:spec:
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:image: {}
                  f:name: {}
      manager: kubeyaml
      operation: Apply
      time: "2026-12-26T08:33:17Z"
    name: web
    namespace: saved-deposed
    resourceVersion: "215"
    uid: 9c93ee81-412f-44c5-a4e3-2bf0fafdbd74
  spec:
    progressDeadlineSeconds: 600
    replicas: 0
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: web
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - image: web:1
          imagePullPolicy: IfNotPresent
          name: app
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status: {}
kind: List
metadata:
  resourceVersion: ""
