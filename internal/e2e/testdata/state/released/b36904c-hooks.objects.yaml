apiVersion: v1
items:
- apiVersion: v1
  data:
    k: "1"
  kind: ConfigMap
  metadata:
    annotations:
      kubeyaml/bundle: b36904c-hooks
    creationTimestamp: "2026-12-30T09:52:33Z"
    labels:
      kubeyaml/id: cy23k5lopkbkunmxjjltef36ty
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
      time: "2026-12-30T09:52:33Z"
    name: conf
    namespace: b36904c-hooks
    resourceVersion: "448"
    uid: 2745f2b5-5348-40e1-aef7-7741be68dcc2
- apiVersion: v1
  data:
    password: Y2FuYXJ5
  kind: Secret
  metadata:
    annotations:
      helm.sh/hook: pre-delete
      helm.sh/hook-weight: "0"
      kubeyaml/bundle: b36904c-hooks
    creationTimestamp: "2026-12-30T09:52:33Z"
    labels:
      kubeyaml/id: cy23k5lopkbkunmxjjltef36ty
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:password: {}
        f:metadata:
          f:annotations:
            f:helm.sh/hook: {}
            f:helm.sh/hook-weight: {}
            f:kubeyaml/bundle: {}
          f:labels:
            f:kubeyaml/id: {}
      manager: kubeyaml
      operation: Apply
      time: "2026-12-30T09:52:33Z"
    name: wipe
    namespace: b36904c-hooks
    resourceVersion: "447"
    uid: bb885ee1-67cf-42c7-877f-51add77b599d
  type: Opaque
- apiVersion: batch/v1
  kind: Job
  metadata:
    annotations:
      helm.sh/hook: pre-install,pre-upgrade
      helm.sh/hook-weight: "0"
      kubeyaml/bundle: b36904c-hooks
    creationTimestamp: "2026-12-30T09:52:33Z"
    generation: 1
    labels:
      kubeyaml/id: cy23k5lopkbkunmxjjltef36ty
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
            f:kubeyaml/id: {}
        f:spec:
          f:backoffLimit: {}
          f:template:
            f:spec:
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:image: {}
                  f:name: {}
              f:restartPolicy: {}
      manager: kubeyaml
      operation: Apply
      time: "2026-12-30T09:52:33Z"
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
      time: "2026-12-30T09:52:34Z"
    name: migrate
    namespace: b36904c-hooks
    resourceVersion: "482"
    uid: 28e2ef99-5ced-43ba-9a51-cbe7ad025639
  spec:
    backoffLimit: 0
    completionMode: NonIndexed
    completions: 1
    manualSelector: false
    parallelism: 1
    podReplacementPolicy: TerminatingOrFailed
    selector:
      matchLabels:
        batch.kubernetes.io/controller-uid: 28e2ef99-5ced-43ba-9a51-cbe7ad025639
    suspend: false
    template:
      metadata:
        labels:
          batch.kubernetes.io/controller-uid: 28e2ef99-5ced-43ba-9a51-cbe7ad025639
          batch.kubernetes.io/job-name: migrate
          controller-uid: 28e2ef99-5ced-43ba-9a51-cbe7ad025639
          job-name: migrate
      spec:
        containers:
        - image: migrate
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
    completionTime: "2026-12-30T09:52:34Z"
    conditions:
    - lastProbeTime: "2026-12-30T09:52:34Z"
      lastTransitionTime: "2026-12-30T09:52:34Z"
      message: Reached expected number of succeeded pods
      reason: CompletionsReached
      status: "True"
      type: SuccessCriteriaMet
    - lastProbeTime: "2026-12-30T09:52:34Z"
      lastTransitionTime: "2026-12-30T09:52:34Z"
      message: Reached expected number of succeeded pods
      reason: CompletionsReached
      status: "True"
      type: Complete
    ready: 0
    startTime: "2026-12-30T09:52:33Z"
    succeeded: 1
    terminating: 0
    uncountedTerminatedPods: {}
- apiVersion: batch/v1
  kind: Job
  metadata:
    annotations:
      helm.sh/hook: post-install
      helm.sh/hook-weight: "0"
      kubeyaml/bundle: b36904c-hooks
    creationTimestamp: "2026-12-30T09:52:33Z"
    generation: 1
    labels:
      kubeyaml/id: cy23k5lopkbkunmxjjltef36ty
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
            f:kubeyaml/id: {}
        f:spec:
          f:backoffLimit: {}
          f:template:
            f:spec:
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:image: {}
                  f:name: {}
              f:restartPolicy: {}
      manager: kubeyaml
      operation: Apply
      time: "2026-12-30T09:52:33Z"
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
      time: "2026-12-30T09:52:34Z"
    name: seed
    namespace: b36904c-hooks
    resourceVersion: "478"
    uid: b32533f7-9e9d-4780-91f3-07cc0490a291
  spec:
    backoffLimit: 0
    completionMode: NonIndexed
    completions: 1
    manualSelector: false
    parallelism: 1
    podReplacementPolicy: TerminatingOrFailed
    selector:
      matchLabels:
        batch.kubernetes.io/controller-uid: b32533f7-9e9d-4780-91f3-07cc0490a291
    suspend: false
    template:
      metadata:
        labels:
          batch.kubernetes.io/controller-uid: b32533f7-9e9d-4780-91f3-07cc0490a291
          batch.kubernetes.io/job-name: seed
          controller-uid: b32533f7-9e9d-4780-91f3-07cc0490a291
          job-name: seed
      spec:
        containers:
        - image: seed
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
    completionTime: "2026-12-30T09:52:34Z"
    conditions:
    - lastProbeTime: "2026-12-30T09:52:34Z"
      lastTransitionTime: "2026-12-30T09:52:34Z"
      message: Reached expected number of succeeded pods
      reason: CompletionsReached
      status: "True"
      type: SuccessCriteriaMet
    - lastProbeTime: "2026-12-30T09:52:34Z"
      lastTransitionTime: "2026-12-30T09:52:34Z"
      message: Reached expected number of succeeded pods
      reason: CompletionsReached
      status: "True"
      type: Complete
    ready: 0
    startTime: "2026-12-30T09:52:33Z"
    succeeded: 1
    terminating: 0
    uncountedTerminatedPods: {}
- apiVersion: batch/v1
  kind: Job
  metadata:
    annotations:
      helm.sh/hook: test
      helm.sh/hook-weight: "0"
      kubeyaml/bundle: b36904c-hooks
    creationTimestamp: "2026-12-30T09:52:33Z"
    generation: 1
    labels:
      kubeyaml/id: cy23k5lopkbkunmxjjltef36ty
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
            f:kubeyaml/id: {}
        f:spec:
          f:backoffLimit: {}
          f:template:
            f:spec:
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:image: {}
                  f:name: {}
              f:restartPolicy: {}
      manager: kubeyaml
      operation: Apply
      time: "2026-12-30T09:52:33Z"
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
      time: "2026-12-30T09:52:34Z"
    name: smoke
    namespace: b36904c-hooks
    resourceVersion: "483"
    uid: 4c279ef2-4eed-4fa9-aa08-6397fcbafba4
  spec:
    backoffLimit: 0
    completionMode: NonIndexed
    completions: 1
    manualSelector: false
    parallelism: 1
    podReplacementPolicy: TerminatingOrFailed
    selector:
      matchLabels:
        batch.kubernetes.io/controller-uid: 4c279ef2-4eed-4fa9-aa08-6397fcbafba4
    suspend: false
    template:
      metadata:
        labels:
          batch.kubernetes.io/controller-uid: 4c279ef2-4eed-4fa9-aa08-6397fcbafba4
          batch.kubernetes.io/job-name: smoke
          controller-uid: 4c279ef2-4eed-4fa9-aa08-6397fcbafba4
          job-name: smoke
      spec:
        containers:
        - image: smoke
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
    completionTime: "2026-12-30T09:52:34Z"
    conditions:
    - lastProbeTime: "2026-12-30T09:52:34Z"
      lastTransitionTime: "2026-12-30T09:52:34Z"
      message: Reached expected number of succeeded pods
      reason: CompletionsReached
      status: "True"
      type: SuccessCriteriaMet
    - lastProbeTime: "2026-12-30T09:52:34Z"
      lastTransitionTime: "2026-12-30T09:52:34Z"
      message: Reached expected number of succeeded pods
      reason: CompletionsReached
      status: "True"
      type: Complete
    ready: 0
    startTime: "2026-12-30T09:52:33Z"
    succeeded: 1
    terminating: 0
    uncountedTerminatedPods: {}
kind: List
metadata:
  resourceVersion: ""
