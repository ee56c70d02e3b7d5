apiVersion: v1
items:
- apiVersion: v1
  data:
    k: "1"
  kind: ConfigMap
  metadata:
    annotations:
      kubeyaml/bundle: b241afc-refused
    creationTimestamp: "2026-12-30T09:52:29Z"
    labels:
      kubeyaml/id: zqunojxeaftuugmt7fkyfy7u37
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
      time: "2026-12-30T09:52:29Z"
    name: dropped
    namespace: b241afc-refused
    resourceVersion: "282"
    uid: df0b2fc4-f7b5-4c87-8eae-017ce1a97d7d
- apiVersion: v1
  data:
    k: http://host?a=b
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-30T09:52:27Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:k: {}
      manager: kubeyaml-patch/v1/p
      operation: Apply
      time: "2026-12-30T09:52:28Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data: {}
      manager: outsider
      operation: Update
      time: "2026-12-30T09:52:27Z"
    name: theirs
    namespace: b241afc-refused
    resourceVersion: "269"
    uid: ae6a28c3-8076-426b-acea-1fc37c995637
- apiVersion: v1
  data:
    password: Y2FuYXJ5
  kind: Secret
  metadata:
    annotations:
      kubeyaml/bundle: b241afc-refused
    creationTimestamp: "2026-12-30T09:52:29Z"
    labels:
      kubeyaml/id: zqunojxeaftuugmt7fkyfy7u37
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
      time: "2026-12-30T09:52:29Z"
    name: login
    namespace: b241afc-refused
    resourceVersion: "283"
    uid: cdbd4c57-ada5-40a8-bd65-ce3184f158c8
  type: Opaque
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
      kubeyaml/bundle: b241afc-refused
    creationTimestamp: "2026-12-30T09:52:29Z"
    generation: 1
    labels:
      kubeyaml/id: zqunojxeaftuugmt7fkyfy7u37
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
                  f:args: {}
                  f:envFrom: {}
                  f:image: {}
                  f:name: {}
      manager: kubeyaml
      operation: Apply
      time: "2026-12-30T09:52:29Z"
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
      time: "2026-12-30T09:52:29Z"
    name: web
    namespace: b241afc-refused
    resourceVersion: "288"
    uid: db2ae974-0b33-44d3-a249-7fdb1cde9f57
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
        - args:
          - http://host?a=b
          envFrom:
          - secretRef:
              name: login
          image: web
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
  status:
    conditions:
    - lastTransitionTime: "2026-12-30T09:52:29Z"
      lastUpdateTime: "2026-12-30T09:52:29Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-30T09:52:29Z"
      lastUpdateTime: "2026-12-30T09:52:29Z"
      message: ReplicaSet "web-7464947557" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 1
- apiVersion: batch/v1
  kind: Job
  metadata:
    annotations:
      helm.sh/hook: pre-install,pre-upgrade
      helm.sh/hook-weight: "0"
      kubeyaml/bundle: b241afc-refused
    creationTimestamp: "2026-12-30T09:52:28Z"
    generation: 1
    labels:
      batch.kubernetes.io/job-name: migrate
      job-name: migrate
      kubeyaml/id: zqunojxeaftuugmt7fkyfy7u37
    managedFields:
    - apiVersion: batch/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:helm.sh/hook: {}
            f:helm.sh/hook-weight: {}
            f:kubeyaml/bundle: {}
          f:labels:
            f:batch.kubernetes.io/job-name: {}
            f:job-name: {}
            f:kubeyaml/id: {}
        f:spec:
          f:backoffLimit: {}
          f:template:
            f:spec:
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:args: {}
                  f:image: {}
                  f:name: {}
              f:restartPolicy: {}
      manager: kubeyaml
      operation: Apply
      time: "2026-12-30T09:52:28Z"
    - apiVersion: batch/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:completionTime: {}
          f:conditions: {}
          f:ready: {}
          f:startTime: {}
          f:succeeded: {}
          f:terminating: {}
          f:uncountedTerminatedPods: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-30T09:52:29Z"
    name: migrate
    namespace: b241afc-refused
    resourceVersion: "308"
    uid: bd5227e5-067e-42ee-a427-db24cbe5ddf6
  spec:
    backoffLimit: 0
    completionMode: NonIndexed
    completions: 1
    manualSelector: false
    parallelism: 1
    podReplacementPolicy: TerminatingOrFailed
    selector:
      matchLabels:
        batch.kubernetes.io/controller-uid: bd5227e5-067e-42ee-a427-db24cbe5ddf6
    suspend: false
    template:
      metadata:
        labels:
          batch.kubernetes.io/controller-uid: bd5227e5-067e-42ee-a427-db24cbe5ddf6
          batch.kubernetes.io/job-name: migrate
          controller-uid: bd5227e5-067e-42ee-a427-db24cbe5ddf6
          job-name: migrate
      spec:
        containers:
        - args:
          - http://host?a=b
          image: migrate
          imagePullPolicy: Always
          name: app
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Never
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    completionTime: "2026-12-30T09:52:29Z"
    conditions:
    - lastProbeTime: "2026-12-30T09:52:29Z"
      lastTransitionTime: "2026-12-30T09:52:29Z"
      message: Reached expected number of succeeded pods
      reason: CompletionsReached
      status: "True"
      type: SuccessCriteriaMet
    - lastProbeTime: "2026-12-30T09:52:29Z"
      lastTransitionTime: "2026-12-30T09:52:29Z"
      message: Reached expected number of succeeded pods
      reason: CompletionsReached
      status: "True"
      type: Complete
    ready: 0
    startTime: "2026-12-30T09:52:28Z"
    succeeded: 1
    terminating: 0
    uncountedTerminatedPods: {}
- apiVersion: batch/v1
  kind: Job
  metadata:
    annotations:
      helm.sh/hook: post-install
      helm.sh/hook-weight: "0"
      kubeyaml/bundle: b241afc-refused
      kubeyaml/masked: "true"
    creationTimestamp: "2026-12-30T09:52:29Z"
    generation: 1
    labels:
      batch.kubernetes.io/job-name: seed
      job-name: seed
      kubeyaml/id: zqunojxeaftuugmt7fkyfy7u37
    managedFields:
    - apiVersion: batch/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:helm.sh/hook: {}
            f:helm.sh/hook-weight: {}
            f:kubeyaml/bundle: {}
            f:kubeyaml/masked: {}
          f:labels:
            f:batch.kubernetes.io/job-name: {}
            f:job-name: {}
            f:kubeyaml/id: {}
        f:spec:
          f:backoffLimit: {}
          f:template:
            f:spec:
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:env:
                    k:{"name":"TOKEN"}:
                      .: {}
                      f:name: {}
                      f:value: {}
                  f:image: {}
                  f:name: {}
              f:restartPolicy: {}
      manager: kubeyaml
      operation: Apply
      time: "2026-12-30T09:52:29Z"
    - apiVersion: batch/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:completionTime: {}
          f:conditions: {}
          f:ready: {}
          f:startTime: {}
          f:succeeded: {}
          f:terminating: {}
          f:uncountedTerminatedPods: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-30T09:52:30Z"
    name: seed
    namespace: b241afc-refused
    resourceVersion: "306"
    uid: 895b1f9b-18b0-4efc-8983-d44794ef25dd
  spec:
    backoffLimit: 0
    completionMode: NonIndexed
    completions: 1
    manualSelector: false
    parallelism: 1
    podReplacementPolicy: TerminatingOrFailed
    selector:
      matchLabels:
        batch.kubernetes.io/controller-uid: 895b1f9b-18b0-4efc-8983-d44794ef25dd
    suspend: false
    template:
      metadata:
        labels:
          batch.kubernetes.io/controller-uid: 895b1f9b-18b0-4efc-8983-d44794ef25dd
          batch.kubernetes.io/job-name: seed
          controller-uid: 895b1f9b-18b0-4efc-8983-d44794ef25dd
          job-name: seed
      spec:
        containers:
        - env:
          - name: TOKEN
            value: canary
          image: seed
          imagePullPolicy: Always
          name: app
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Never
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    completionTime: "2026-12-30T09:52:30Z"
    conditions:
    - lastProbeTime: "2026-12-30T09:52:30Z"
      lastTransitionTime: "2026-12-30T09:52:30Z"
      message: Reached expected number of succeeded pods
      reason: CompletionsReached
      status: "True"
      type: SuccessCriteriaMet
    - lastProbeTime: "2026-12-30T09:52:30Z"
      lastTransitionTime: "2026-12-30T09:52:30Z"
      message: Reached expected number of succeeded pods
      reason: CompletionsReached
      status: "True"
      type: Complete
    ready: 0
    startTime: "2026-12-30T09:52:29Z"
    succeeded: 1
    terminating: 0
    uncountedTerminatedPods: {}
kind: List
metadata:
  resourceVersion: ""
