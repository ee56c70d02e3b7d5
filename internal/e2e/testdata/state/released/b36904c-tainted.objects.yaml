apiVersion: v1
items:
- apiVersion: v1
  data:
    k: "1"
  kind: ConfigMap
  metadata:
    annotations:
      kubeyaml/bundle: b36904c-tainted
    creationTimestamp: "2026-12-30T09:52:31Z"
    labels:
      kubeyaml/id: o6hj4jkvgjfnutfxr67ryxxpng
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
      time: "2026-12-30T09:52:31Z"
    name: conf
    namespace: b36904c-tainted
    resourceVersion: "369"
    uid: 90c31fee-3e7e-460e-8011-080e0f3c59a5
- apiVersion: v1
  data:
    k: theirs
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-30T09:52:30Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:k: {}
      manager: outsider
      operation: Update
      time: "2026-12-30T09:52:30Z"
    name: theirs
    namespace: b36904c-tainted
    resourceVersion: "314"
    uid: a8d54980-1468-4752-bd4b-7f144c7bd78f
- apiVersion: v1
  data:
    password: Y2FuYXJ5
  kind: Secret
  metadata:
    annotations:
      kubeyaml/bundle: b36904c-tainted
    creationTimestamp: "2026-12-30T09:52:31Z"
    labels:
      kubeyaml/id: o6hj4jkvgjfnutfxr67ryxxpng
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
    namespace: b36904c-tainted
    resourceVersion: "368"
    uid: 7cbbf49f-2cb4-4fc8-b248-c2383eed7435
  type: Opaque
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
      kubeyaml/bundle: b36904c-tainted
    creationTimestamp: "2026-12-30T09:52:31Z"
    generation: 1
    labels:
      kubeyaml/id: o6hj4jkvgjfnutfxr67ryxxpng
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
    namespace: b36904c-tainted
    resourceVersion: "375"
    uid: b6138318-69fd-49dc-9f3f-a6d8a3abc746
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
