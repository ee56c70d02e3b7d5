apiVersion: v1
items:
- apiVersion: v1
  data:
    token: canary
  kind: ConfigMap
  metadata:
    annotations:
      kapp.k14s.io/original: '{"data":{"token":"canary-older"}}'
      kubeyaml/bundle: leaky
      kubeyaml/masked: "true"
    creationTimestamp: "2026-12-26T08:49:33Z"
    labels:
      kubeyaml/id: 253zlrig3qitgcctxl4u3ge2zd
    name: kapp
    namespace: leaky
    resourceVersion: "228"
    uid: 5feea1e5-dc17-43ac-b71b-3167a5ecfd52
- apiVersion: v1
  data:
    mode: open
    password: canary
  kind: ConfigMap
  metadata:
    annotations:
      kubeyaml/bundle: leaky
      kubeyaml/masked: "true"
    creationTimestamp: "2026-12-26T08:49:33Z"
    labels:
      kubeyaml/id: 253zlrig3qitgcctxl4u3ge2zd
    name: near-miss
    namespace: leaky
    resourceVersion: "227"
    uid: 987639ea-357a-4b53-b54a-be50fc418862
- apiVersion: v1
  data:
    canary: ""
    password: YWJj
  kind: Secret
  metadata:
    annotations:
      kubeyaml/bundle: leaky
    creationTimestamp: "2026-12-26T08:49:33Z"
    labels:
      kubeyaml/id: 253zlrig3qitgcctxl4u3ge2zd
    name: comma
    namespace: leaky
    resourceVersion: "229"
    uid: e49034c0-c14c-4269-aabb-6787231b6d0d
  type: Opaque
- apiVersion: v1
  data:
    password: Y2FuYXJ5
  kind: Secret
  metadata:
    annotations:
      alias: canary
      copy: |
        stringData:
          password: canary-older
      kubeyaml/bundle: leaky
    creationTimestamp: "2026-12-26T08:49:33Z"
    labels:
      kubeyaml/id: 253zlrig3qitgcctxl4u3ge2zd
    name: copied
    namespace: leaky
    resourceVersion: "230"
    uid: d25394ed-e755-4007-a45c-071615e7c1b5
  type: Opaque
- apiVersion: v1
  kind: Secret
  metadata:
    annotations:
      kubeyaml/bundle: leaky
      password: canary
      stringData: ""
    creationTimestamp: "2026-12-26T08:49:33Z"
    labels:
      kubeyaml/id: 253zlrig3qitgcctxl4u3ge2zd
    name: indented
    namespace: leaky
    resourceVersion: "232"
    uid: a9eeecb3-4fef-41d6-8bc2-5ca1f762a199
  type: Opaque
- apiVersion: v1
  kind: Secret
  metadata:
    annotations:
      kubeyaml/bundle: leaky
    creationTimestamp: "2026-12-26T08:49:33Z"
    labels:
      kubeyaml/id: 253zlrig3qitgcctxl4u3ge2zd
    name: joined
    namespace: leaky
    resourceVersion: "231"
    uid: 1462b510-94c1-4982-b6c1-54cea7f09cde
  type: Opaque stringData:{password:canary}
kind: List
metadata:
  resourceVersion: ""
