apiVersion: v1
items:
- apiVersion: v1
  data:
    k: v
  kind: ConfigMap
  metadata:
    annotations:
      kubeyaml/bundle: fixture
    creationTimestamp: "2026-12-25T12:07:43Z"
    labels:
      kubeyaml/id: j6kon5fkmnroxr6bdxbx7zogvi
    name: kept
    namespace: fixture
    resourceVersion: "202"
    uid: e84d4dc7-8653-4f2c-839a-d2cc86defb5a
- apiVersion: v1
  data:
    password: bm90LWEtc2VjcmV0
  kind: Secret
  metadata:
    annotations:
      kubeyaml/bundle: fixture
    creationTimestamp: "2026-12-25T12:07:43Z"
    labels:
      kubeyaml/id: j6kon5fkmnroxr6bdxbx7zogvi
    name: login
    namespace: fixture
    resourceVersion: "203"
    uid: 279622af-d805-4e65-b258-9811422ae399
  type: Opaque
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      config.kubernetes.io/depends-on: /namespaces/fixture/Secret/login
      kubeyaml/bundle: fixture
    creationTimestamp: "2026-12-25T12:07:43Z"
    generation: 1
    labels:
      kubeyaml/id: j6kon5fkmnroxr6bdxbx7zogvi
    name: web
    namespace: fixture
    resourceVersion: "205"
    uid: c8a8de14-ec40-40bb-98eb-c28125d6ab6d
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
