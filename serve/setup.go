package serve

import (
	_ "embed" // for the files below
	"errors"
	"fmt"
)

// RBAC is the manifest of a service account with the least rights that watching a cluster needs.
//
//go:embed deploy/rbac.yaml
var RBAC string

// OpenAPI describes the stateless endpoint.
//
//go:embed openapi.yaml
var OpenAPI string

// NovaWeigher is the Python module that lets Nova's scheduler call the stateless endpoint.
//
//go:embed nova/vmsched_weigher.py
var NovaWeigher string

// SchedulerConfiguration returns the KubeSchedulerConfiguration that makes kube-scheduler call the endpoint.
// In shadow mode it changes nothing else.
func (e Endpoint) SchedulerConfiguration(shadow bool) (string, error) {
	if err := e.Validate(); err != nil {
		return "", err
	}
	if e.Token != "" && e.ClientCA == "" {
		return "", errors.New("kube-scheduler cannot send a token; give -client-ca")
	}
	text := "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"
	if !shadow {
		text += "percentageOfNodesToScore: 100\n"
	}
	text += fmt.Sprintf(`extenders:
  - urlPrefix: %q
    prioritizeVerb: prioritize/best
    weight: 100 # the pick then outweighs all of kube-scheduler's own scores
    nodeCacheCapable: true
    ignorable: true
    httpTimeout: 1s
`, e.URL())
	if e.Cert != "" {
		text += `    enableHTTPS: true
    tlsConfig:
      caFile: /etc/kubernetes/vmsched/ca.crt # signed the server's certificate
`
	}
	if e.ClientCA != "" {
		text += `      certFile: /etc/kubernetes/vmsched/client.crt
      keyFile: /etc/kubernetes/vmsched/client.key
`
	}
	return text, nil
}
