apiVersion: v1
items:
- apiVersion: v1
  data:
    k: "1"
  kind: ConfigMap
  metadata:
    annotations:
      kubeyaml/bundle: saved-finished
    creationTimestamp: "2026-12-26T08:33:15Z"
    labels:
      kubeyaml/id: u7dge36xyzkpuhwfspch4wujhl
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
      time: "2026-12-26T08:33:15Z"
    name: conf
    namespace: saved-finished
    resourceVersion: "201"
    uid: 6c0c738e-94a4-47c0-adb4-444cc558b592
- apiVersion: v1
  data:
    password: eA==
  kind: Secret
  metadata:
    annotations:
      kubeyaml/bundle: saved-finished
    creationTimestamp: "2026-12-26T08:33:15Z"
    labels:
      kubeyaml/id: u7dge36xyzkpuhwfspch4wujhl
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
      time: "2026-12-26T08:33:15Z"
    name: login
    namespace: saved-finished
    resourceVersion: "202"
    uid: fb37d5a9-a23f-4ac1-ad4d-97f63aae1a10
  type: Opaque
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      kubeyaml/bundle: saved-finished
    creationTimestamp: "2026-12-26T08:33:15Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      kubeyaml/id: u7dge36xyzkpuhwfspch4wujhl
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
      time: "2026-12-26T08:33:15Z"
    name: data
    namespace: saved-finished
    resourceVersion: "203"
    uid: 5d9ff76f-eb40-4c77-b207-2203446d4a5d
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
      kubeyaml/bundle: saved-finished
    creationTimestamp: "2026-12-26T08:33:15Z"
    generation: 1
    labels:
      kubeyaml/id: u7dge36xyzkpuhwfspch4wujhl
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
      time: "2026-12-26T08:33:15Z"
    name: web
    namespace: saved-finished
    resourceVersion: "204"
    uid: 5d26a1d4-4100-4099-bb6b-3b48ad3c1fad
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
