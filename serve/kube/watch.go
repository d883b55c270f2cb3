// Package kube reads a Kubernetes cluster: it watches nodes and pods, or reads them from a file, and
// keeps of each only what placement depends on. It never writes to the cluster.
package kube

import (
	"context"
	"errors"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	pageSize      = 500
	pageTimeout   = time.Minute
	watchDuration = 5 * time.Minute
	firstRetry    = 100 * time.Millisecond
	slowestRetry  = 2 * time.Second
)

// Access says how to reach a cluster. Nothing is taken from the environment unless it says so.
type Access struct {
	Kubeconfig string
	Context    string // if empty, the file's current one
	InCluster  bool   // use the service account of the pod that this program runs in
}

// Given reports whether a names a cluster.
func (a Access) Given() bool { return a != Access{} }

// Client returns a client of the core API. It makes no call yet.
func (a Access) Client() (*rest.RESTClient, error) {
	config, err := a.config()
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	if err := v1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config.APIPath = "/api"
	config.GroupVersion = &v1.SchemeGroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.ContentType = runtime.ContentTypeProtobuf
	config.UserAgent = "vmsched"
	config.QPS = -1 // there is one call at a time, and retries wait
	return rest.RESTClientFor(config)
}

func (a Access) config() (*rest.Config, error) {
	switch {
	case a.InCluster == (a.Kubeconfig != ""):
		return nil, errors.New("give either -kubeconfig FILE or -in-cluster")
	case a.InCluster:
		return rest.InClusterConfig()
	}
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: a.Kubeconfig}
	file, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("-kubeconfig: %w", err)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, a.Context, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("-kubeconfig: %s names no cluster, or has no current context", a.Kubeconfig)
	}
	return config, err
}

// Kind tells what an Update is about.
type Kind int

// The kinds of Update.
const (
	Listed  Kind = iota // Items is all that exists; changes since the last update may have been missed
	Changed             // Items is one object, new or changed
	Deleted             // Items is one object, as it last was
	Alive               // the watch is open, and nothing was missed
	Lost                // the API server cannot be read, because of Err; the watch keeps trying
)

// Update is news about the nodes or the pods.
type Update[T any] struct {
	Kind    Kind
	Items   []T
	Version string // the point in the cluster's history that has been reached
	Err     error
}

// WatchNodes passes every update of the nodes to handle, a list first, until ctx ends.
func WatchNodes(ctx context.Context, client *rest.RESTClient, handle func(Update[Node])) {
	convert := func(object runtime.Object) Node { return NewNode(object.(*v1.Node)) }
	w := watcher[Node]{client: client, resource: "nodes", convert: convert, handle: handle}
	w.run(ctx)
}

// WatchPods is WatchNodes for pods. Given the Version of an earlier update, it starts from that point
// if the cluster still remembers it.
func WatchPods(ctx context.Context, client *rest.RESTClient, version string, handle func(Update[Pod])) {
	convert := func(object runtime.Object) Pod { return NewPod(object.(*v1.Pod)) }
	w := watcher[Pod]{client: client, resource: "pods", convert: convert, handle: handle, version: version}
	w.run(ctx)
}

// watcher stands in for client-go's Reflector, which cannot resume from a stored version and holds a
// whole list of full objects in memory.
type watcher[T any] struct {
	client   *rest.RESTClient
	resource string
	convert  func(runtime.Object) T
	handle   func(Update[T])
	version  string // if empty, the present
	listed   bool
}

func (w *watcher[T]) run(ctx context.Context) {
	for pause := firstRetry; ; pause = min(2*pause, slowestRetry) {
		began := time.Now()
		err := w.follow(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case forgotten(err):
			w.version, w.listed = "", false
		case err != nil:
			w.handle(Update[T]{Kind: Lost, Version: w.version, Err: fmt.Errorf("cannot watch %s: %w", w.resource, err)})
		}
		if time.Since(began) > slowestRetry {
			pause = firstRetry
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// forgotten reports whether the API server does not know the version that it was asked for.
func forgotten(err error) bool {
	return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) || apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge)
}

// follow lists the objects, if that is still to do, and passes on changes until the stream ends.
func (w *watcher[T]) follow(ctx context.Context) error {
	if !w.listed {
		if err := w.list(ctx); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, watchDuration+pageTimeout)
	defer cancel()
	seconds := int64(watchDuration / time.Second)
	stream, err := w.get(metav1.ListOptions{Watch: true, ResourceVersion: w.version, AllowWatchBookmarks: true, TimeoutSeconds: &seconds}).Watch(ctx)
	if err != nil {
		return err
	}
	defer stream.Stop()
	w.handle(Update[T]{Kind: Alive, Version: w.version})
	for event := range stream.ResultChan() {
		object, isObject := event.Object.(metav1.Object)
		if event.Type == watch.Error || !isObject {
			return apierrors.FromObject(event.Object)
		}
		w.version = object.GetResourceVersion()
		update := Update[T]{Kind: Alive, Version: w.version}
		switch event.Type {
		case watch.Added, watch.Modified:
			update.Kind, update.Items = Changed, []T{w.convert(event.Object)}
		case watch.Deleted:
			update.Kind, update.Items = Deleted, []T{w.convert(event.Object)}
		}
		w.handle(update)
	}
	return nil
}

func (w *watcher[T]) list(ctx context.Context) error {
	options := metav1.ListOptions{Limit: pageSize}
	if w.version != "" {
		options.ResourceVersion, options.ResourceVersionMatch = w.version, metav1.ResourceVersionMatchExact
	}
	var items []T
	for {
		page, err := w.get(options).Timeout(pageTimeout).Do(ctx).Get()
		if err != nil {
			return err
		}
		list, err := meta.ListAccessor(page)
		if err != nil {
			return err
		}
		err = meta.EachListItem(page, func(object runtime.Object) error {
			items = append(items, w.convert(object))
			return nil
		})
		if err != nil {
			return err
		}
		if list.GetContinue() == "" {
			w.version, w.listed = list.GetResourceVersion(), true
			w.handle(Update[T]{Kind: Listed, Items: items, Version: w.version})
			return nil
		}
		options = metav1.ListOptions{Limit: pageSize, Continue: list.GetContinue()}
	}
}

func (w *watcher[T]) get(options metav1.ListOptions) *rest.Request {
	return w.client.Get().Resource(w.resource).SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).MaxRetries(0)
}
