# Stands for a vendor's file, which is used as published. Its image is made up.
apiVersion: v1
kind: Namespace
metadata:
  name: gateway-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gateway
  namespace: gateway-system
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
  namespace: gateway-system
spec:
  replicas: 1
  selector:
    matchLabels: {app: gateway}
  template:
    metadata:
      labels: {app: gateway}
    spec:
      serviceAccountName: gateway
      containers:
      - name: gateway
        image: registry.example.com/gateway:3.1.0
        envFrom:
        - secretRef: {name: gateway-admin}
        resources:
          requests: {cpu: 100m, memory: 64Mi}
