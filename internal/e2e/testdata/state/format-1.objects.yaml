apiVersion: v1
items:
- apiVersion: v1
  data:
    k: v
  kind: ConfigMap
  metadata:
    annotations:
      kubeyaml/bundle: fixture
    creationTimestamp: "2026-12-25T11:26:11Z"
    labels:
      kubeyaml/id: glxo6x2q3mxkhlgpuu43epldfl
    name: kept
    namespace: fixture
    resourceVersion: "203"
    uid: 985f4251-3ec8-447b-80fa-f35e81be71b1
- apiVersion: v1
  data:
    password: bm90LWEtc2VjcmV0
  kind: Secret
  metadata:
    annotations:
      kubeyaml/bundle: fixture
    creationTimestamp: "2026-12-25T11:26:11Z"
    labels:
      kubeyaml/id: glxo6x2q3mxkhlgpuu43epldfl
    name: login
    namespace: fixture
    resourceVersion: "202"
    uid: c5c084a8-1b30-42f0-9e62-e42ffe959ec1
  type: Opaque
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      config.kubernetes.io/depends-on: /namespaces/fixture/Secret/login
      kubeyaml/bundle: fixture
    creationTimestamp: "2026-12-25T11:26:11Z"
    generation: 1
    labels:
      kubeyaml/id: glxo6x2q3mxkhlgpuu43epldfl
    name: web
    namespace: fixture
    resourceVersion: "205"
    uid: c178e84c-7c57-47ba-a06a-cd4662b4d42c
  spec:
    minReadySeconds: 1
    progressDeadlineSeconds: 600
    replicas: 2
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
        - image: web
          imagePullPolicy: Always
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
