# All that `vmsched serve` and `vmsched trace record` need: to list and watch nodes and pods.
apiVersion: v1
kind: Namespace
metadata:
  name: vmsched
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: vmsched
  namespace: vmsched
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vmsched
rules:
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vmsched
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vmsched
subjects:
  - kind: ServiceAccount
    name: vmsched
    namespace: vmsched
