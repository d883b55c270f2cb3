# Runs `vmsched serve` beside each kube-scheduler, on the loopback address of its control-plane node.
# Apply rbac.yaml first, and put in your image. A real API server accepts this manifest in the tests,
# but no kubelet has run it.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: vmsched
  namespace: vmsched
spec:
  selector:
    matchLabels: {app: vmsched}
  template:
    metadata:
      labels: {app: vmsched}
    spec:
      serviceAccountName: vmsched
      hostNetwork: true
      nodeSelector:
        node-role.kubernetes.io/control-plane: ""
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
      containers:
        - name: vmsched
          image: registry.example/vmsched:latest
          # For a trained policy: kubectl -n vmsched create configmap policy --from-file policy.safetensors
          # and -policy=/policy/policy.safetensors. Leave out -shadow once you trust it.
          args: [serve, -in-cluster, -policy=best-fit, -shadow]
          volumeMounts:
            - {name: policy, mountPath: /policy, readOnly: true}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          livenessProbe:
            httpGet: {host: 127.0.0.1, port: 8787, path: /livez}
          readinessProbe:
            httpGet: {host: 127.0.0.1, port: 8787, path: /healthz}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
      volumes:
        - name: policy
          configMap: {name: policy, optional: true}
