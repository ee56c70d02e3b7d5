apiVersion: v1
items:
- apiVersion: v1
  data:
    k: "1"
  kind: ConfigMap
  metadata:
    annotations:
      kubeyaml/bundle: b241afc-hooks
    creationTimestamp: "2026-12-30T09:52:36Z"
    labels:
      kubeyaml/id: rjxqsbpunnyyjs2njb5sqzr5oz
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
      time: "2026-12-30T09:52:36Z"
    name: conf
    namespace: b241afc-hooks
    resourceVersion: "547"
    uid: 4bd194f1-0d21-4277-b3fb-d5f04ec32f0d
- apiVersion: batch/v1
  kind: Job
  metadata:
    annotations:
      helm.sh/hook: pre-install,pre-upgrade
      helm.sh/hook-weight: "0"
      kubeyaml/bundle: b241afc-hooks
    creationTimestamp: "2026-12-30T09:52:35Z"
    generation: 1
    labels:
      batch.kubernetes.io/job-name: migrate
      job-name: migrate
      kubeyaml/id: rjxqsbpunnyyjs2njb5sqzr5oz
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
                  f:image: {}
                  f:name: {}
              f:restartPolicy: {}
      manager: kubeyaml
      operation: Apply
      time: "2026-12-30T09:52:35Z"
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
      time: "2026-12-30T09:52:36Z"
    name: migrate
    namespace: b241afc-hooks
    resourceVersion: "622"
    uid: 38c1fc2f-5166-4e0f-b556-f3287ccf2768
  spec:
    backoffLimit: 0
    completionMode: NonIndexed
    completions: 1
    manualSelector: false
    parallelism: 1
    podReplacementPolicy: TerminatingOrFailed
    selector:
      matchLabels:
        batch.kubernetes.io/controller-uid: 38c1fc2f-5166-4e0f-b556-f3287ccf2768
    suspend: false
    template:
      metadata:
        labels:
          batch.kubernetes.io/controller-uid: 38c1fc2f-5166-4e0f-b556-f3287ccf2768
          batch.kubernetes.io/job-name: migrate
          controller-uid: 38c1fc2f-5166-4e0f-b556-f3287ccf2768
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
    completionTime: "2026-12-30T09:52:36Z"
    conditions:
    - lastProbeTime: "2026-12-30T09:52:36Z"
      lastTransitionTime: "2026-12-30T09:52:36Z"
      message: Reached expected number of succeeded pods
      reason: CompletionsReached
      status: "True"
      type: SuccessCriteriaMet
    - lastProbeTime: "2026-12-30T09:52:36Z"
      lastTransitionTime: "2026-12-30T09:52:36Z"
      message: Reached expected number of succeeded pods
      reason: CompletionsReached
      status: "True"
      type: Complete
    ready: 0
    startTime: "2026-12-30T09:52:35Z"
    succeeded: 1
    terminating: 0
    uncountedTerminatedPods: {}
- apiVersion: batch/v1
  kind: Job
  metadata:
    annotations:
      helm.sh/hook: post-install
      helm.sh/hook-weight: "0"
      kubeyaml/bundle: b241afc-hooks
    creationTimestamp: "2026-12-30T09:52:36Z"
    generation: 1
    labels:
      batch.kubernetes.io/job-name: seed
      job-name: seed
      kubeyaml/id: rjxqsbpunnyyjs2njb5sqzr5oz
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
                  f:image: {}
                  f:name: {}
              f:restartPolicy: {}
      manager: kubeyaml
      operation: Apply
      time: "2026-12-30T09:52:36Z"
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
      time: "2026-12-30T09:52:37Z"
    name: seed
    namespace: b241afc-hooks
    resourceVersion: "618"
    uid: ebdbfd97-bbb0-49b3-bc0e-000f817fb04a
  spec:
    backoffLimit: 0
    completionMode: NonIndexed
    completions: 1
    manualSelector: false
    parallelism: 1
    podReplacementPolicy: TerminatingOrFailed
    selector:
      matchLabels:
        batch.kubernetes.io/controller-uid: ebdbfd97-bbb0-49b3-bc0e-000f817fb04a
    suspend: false
    template:
      metadata:
        labels:
          batch.kubernetes.io/controller-uid: ebdbfd97-bbb0-49b3-bc0e-000f817fb04a
          batch.kubernetes.io/job-name: seed
          controller-uid: ebdbfd97-bbb0-49b3-bc0e-000f817fb04a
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
    completionTime: "2026-12-30T09:52:37Z"
    conditions:
    - lastProbeTime: "2026-12-30T09:52:37Z"
      lastTransitionTime: "2026-12-30T09:52:37Z"
      message: Reached expected number of succeeded pods
      reason: CompletionsReached
      status: "True"
      type: SuccessCriteriaMet
    - lastProbeTime: "2026-12-30T09:52:37Z"
      lastTransitionTime: "2026-12-30T09:52:37Z"
      message: Reached expected number of succeeded pods
      reason: CompletionsReached
      status: "True"
      type: Complete
    ready: 0
    startTime: "2026-12-30T09:52:36Z"
    succeeded: 1
    terminating: 0
    uncountedTerminatedPods: {}
kind: List
metadata:
  resourceVersion: ""
