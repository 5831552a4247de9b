apiVersion: v1
kind: Namespace
metadata:
  name: web
---
# Select your own application's pods here.
apiVersion: v1
kind: Service
metadata:
  name: blog
spec:
  selector:
    app: blog
  ports:
  - name: http
    port: 8080
  - name: admin
    port: 9090
