// Package kubeflags declares the flags that name a Kubernetes cluster.
package kubeflags

import (
	"flag"

	"github.com/vmsched/vmsched/serve/kube"
)

// Declare declares -kubeconfig, -context and -in-cluster.
func Declare(flags *flag.FlagSet) *kube.Access {
	access := new(kube.Access)
	flags.StringVar(&access.Kubeconfig, "kubeconfig", "", "the kubeconfig `file` of the cluster to watch, such as ~/.kube/config")
	flags.StringVar(&access.Context, "context", "", "the `name` of a context in that file (default: its current one)")
	flags.BoolVar(&access.InCluster, "in-cluster", false, "watch the cluster that this runs in, as its pod's service account")
	return access
}
