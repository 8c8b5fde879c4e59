# An app with Levee beside it in each pod, for Kubernetes 1.29 or later. Put in your own images,
# database and Redis, and first make the Secret:
#
#   kubectl create secret generic levee \
#     --from-literal=LEVEE_TOKEN="$(openssl rand -hex 32)" --from-literal=SHOP_PASSWORD=...
apiVersion: v1
kind: ConfigMap
metadata:
  name: levee
data:
  levee.toml: |
    [server]
    # Only this pod can read. The kubelet and Prometheus need the admin port from outside it.
    listen = "127.0.0.1:6380"
    admin = "0.0.0.0:6381"
    admin_token = "${LEVEE_TOKEN}"
    memory = "256MB"
    # With no CPU limit, the default is a thread for each core of the machine.
    threads = 2
    log_format = "json"

    [shared]
    url = "redis://redis:6379"

    [source.shop]
    url = "postgresql://levee:${SHOP_PASSWORD}@postgres/shop"
    follow = true
    # More pods then bring no more queries at once.
    max_concurrency_total = 32

    [cache.user]
    key = "user:{id}"
    source = "shop"
    table = "users"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 3
  selector:
    matchLabels:
      app: shop
  template:
    metadata:
      labels:
        app: shop
    spec:
      initContainers:
        - name: levee
          image: registry.example/levee:0.1.0
          # This makes it a sidecar, which starts before the app and stops after it.
          restartPolicy: Always
          envFrom:
            - secretRef:
                name: levee
          ports:
            - name: levee-admin
              containerPort: 6381
          # The app starts once this passes. Warm-up holds it back for at most 30 s.
          startupProbe:
            httpGet:
              path: /readyz
              port: 6381
            periodSeconds: 1
            failureThreshold: 90
          readinessProbe:
            httpGet:
              path: /readyz
              port: 6381
          livenessProbe:
            httpGet:
              path: /healthz
              port: 6381
            timeoutSeconds: 5
          # Above `memory`, which leaves out the program, its connections and any filters.
          resources:
            requests:
              cpu: 250m
              memory: 384Mi
            limits:
              memory: 384Mi
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            runAsGroup: 10001
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - name: levee
              mountPath: /etc/levee
              readOnly: true
      containers:
        - name: app
          image: registry.example/shop:1.0.0
          env:
            - name: REDIS_URL
              value: redis://127.0.0.1:6380
      volumes:
        - name: levee
          configMap:
            name: levee
