# The first release applied all of these, and showed each canary in the objects attribute.
apiVersion: v1
kind: Secret
metadata: {name: comma}
stringData: {password: abc,canary}
---
apiVersion: v1
kind: Secret
metadata:
  name: indented
  annotations:
    stringData:
    password: canary
---
apiVersion: v1
kind: Secret
metadata: {name: joined}
type: Opaque
  stringData:{password:canary}
---
apiVersion: v1
kind: Secret
metadata:
  name: copied
  annotations:
    alias: &password canary
    copy: |
      stringData:
        password: canary-older
stringData: {password: *password}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: near-miss}
data: {password: canary, mode: open}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kapp
  annotations: {kapp.k14s.io/original: '{"data":{"token":"canary-older"}}'}
data: {token: canary}
