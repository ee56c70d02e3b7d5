apiVersion: v1
items:
- apiVersion: v1
  data:
    k: "1"
  kind: ConfigMap
  metadata:
    annotations:
      kubeyaml/bundle: b241afc-tainted
    creationTimestamp: "2026-12-30T09:52:31Z"
    labels:
      kubeyaml/id: 6bih6xehv2a5jwvrhdler3cl6z
      kubeyaml/unfinished-6bih6xehv2a5jwvrhdler3cl6z: "true"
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
            f:kubeyaml/unfinished-6bih6xehv2a5jwvrhdler3cl6z: {}
      manager: kubeyaml
      operation: Apply
      time: "2026-12-30T09:52:31Z"
    name: conf
    namespace: b241afc-tainted
    resourceVersion: "377"
    uid: c12c2d34-976e-46b9-b582-2662b6bb6aab
- apiVersion: v1
  data:
    k: ours
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-30T09:52:31Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:k: {}
      manager: kubeyaml-patch/v1/p
      operation: Apply
      time: "2026-12-30T09:52:31Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data: {}
      manager: outsider
      operation: Update
      time: "2026-12-30T09:52:31Z"
    name: theirs
    namespace: b241afc-tainted
    resourceVersion: "376"
    uid: 7ded5698-d5a0-44c6-b9e1-8cdc23d018a6
- apiVersion: v1
  data:
    password: Y2FuYXJ5
  kind: Secret
  metadata:
    annotations:
      kubeyaml/bundle: b241afc-tainted
    creationTimestamp: "2026-12-30T09:52:31Z"
    labels:
      kubeyaml/id: 6bih6xehv2a5jwvrhdler3cl6z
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
      time: "2026-12-30T09:52:31Z"
    name: login
    namespace: b241afc-tainted
    resourceVersion: "378"
    uid: a75028eb-128c-46fc-9bed-3ed63a12f4e3
  type: Opaque
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
      kubeyaml/bundle: b241afc-tainted
    creationTimestamp: "2026-12-30T09:52:31Z"
    generation: 1
    labels:
      kubeyaml/id: 6bih6xehv2a5jwvrhdler3cl6z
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
      time: "2026-12-30T09:52:31Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:deployment.kubernetes.io/revision: {}
        f:status:
          f:conditions:
            .: {}
            k:{"type":"Available"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Progressing"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:observedGeneration: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-30T09:52:31Z"
    name: web
    namespace: b241afc-tainted
    resourceVersion: "383"
    uid: 06a063cd-4b4e-4b60-a5cf-44d616595fae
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
  status:
    conditions:
    - lastTransitionTime: "2026-12-30T09:52:31Z"
      lastUpdateTime: "2026-12-30T09:52:31Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-30T09:52:31Z"
      lastUpdateTime: "2026-12-30T09:52:31Z"
      message: ReplicaSet "web-79b8b98774" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 1
kind: List
metadata:
  resourceVersion: ""
