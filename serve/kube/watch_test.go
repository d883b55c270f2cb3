package kube

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/vmsched/vmsched/internal/envtest"
)

// fakeAPI returns a client of a server that gives each call the JSON that answer returns. A Status is an error.
func fakeAPI(t *testing.T, answer func(*http.Request) (status int, body string)) *rest.RESTClient {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, body := answer(r)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	text := fmt.Sprintf("{current-context: c, clusters: [{name: c, cluster: {server: %q}}], contexts: [{name: c, context: {cluster: c}}]}", server.URL)
	envtest.Must(0, os.WriteFile(path, []byte("---\n"+text), 0o600))(t)
	return envtest.Must(Access{Kubeconfig: path}.Client())(t)
}

func podList(version, more, name string) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "PodList", "metadata": {"resourceVersion": %q, "continue": %q}, "items": [{"metadata": {"name": %q}}]}`, version, more, name)
}

func failure(code int, reason string) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": %d, "reason": %q, "message": %[2]q}`, code, reason)
}

func TestAWatchResumesWhereItWasAndListsAgainWhenThatIsForgotten(t *testing.T) {
	script := []struct {
		query  string
		status int
		body   string
	}{
		{"resourceVersion=5&resourceVersionMatch=Exact", 200, podList("5", "more", "a")},
		{"continue=more", 200, podList("5", "", "b")},
		{"resourceVersion=5&timeoutSeconds", 200, `{"type": "DELETED", "object": {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "resourceVersion": "6"}}}`},
		{"resourceVersion=6&timeoutSeconds", 503, failure(503, "ServiceUnavailable")},
		{"resourceVersion=6&timeoutSeconds", 200, `{"type": "ERROR", "object": ` + failure(410, "Expired") + "}"},
		{"limit=500&timeout=", 200, podList("9", "", "c")},
	}
	client := fakeAPI(t, func(r *http.Request) (int, string) {
		step := script[0]
		script = script[1:]
		if !strings.Contains(r.URL.RawQuery, step.query) {
			t.Errorf("asked for %s, want %s", r.URL.RawQuery, step.query)
		}
		return step.status, step.body
	})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var got []string
	WatchPods(ctx, client, "5", func(update Update[Pod]) {
		got = append(got, fmt.Sprint([]string{"listed", "changed", "deleted", "alive", "lost"}[update.Kind], len(update.Items), "@", update.Version))
		if update.Version == "9" {
			stop()
		}
	})
	if text := strings.Join(got, " "); text != "listed2@5 alive0@5 deleted1@6 lost0@6 alive0@6 listed1@9" {
		t.Error(text)
	}
}

func TestANewRecordingStopsIfItMayNotReadTheNodes(t *testing.T) {
	client := fakeAPI(t, func(r *http.Request) (int, string) {
		switch {
		case strings.HasSuffix(r.URL.Path, "nodes"):
			return 403, failure(403, "Forbidden")
		case r.URL.Query().Has("watch"):
			return 200, ""
		}
		return 200, podList("1", "", "a")
	})
	if _, err := Record(t.Context(), client, t.TempDir(), io.Discard); err == nil || err.Error() != "cannot watch nodes: Forbidden" {
		t.Errorf("got %v", err)
	}
}
