package catalog

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/vmsched/vmsched/internal/atomicfile"
)

const (
	maxDownload  = 64 << 20 // bytes; far above every entry
	fetchTimeout = 15 * time.Minute
)

// Fetch returns the path of e in the cache, downloading it unless an intact copy is there. It draws
// a progress bar on progress. Only a whole file with the right checksum enters the cache.
func (e Entry) Fetch(ctx context.Context, progress io.Writer) (string, error) {
	if path, err := e.cached(); err == nil {
		return path, nil
	}
	path, err := e.path()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return "", err
	}
	content, err := e.assemble(ctx, progress)
	if err == nil {
		err = e.verify(content)
	}
	if err != nil {
		return "", fmt.Errorf("the download of %s failed and nothing was saved: %w", e.Name, err)
	}
	return path, atomicfile.Write(path, content)
}

// assemble downloads e, or downloads its parts and decodes them.
func (e Entry) assemble(ctx context.Context, progress io.Writer) ([]byte, error) {
	if len(e.parts) == 0 {
		return e.download(ctx, progress)
	}
	contents := make([][]byte, len(e.parts))
	for i, p := range e.parts {
		own := Entry{Name: p.path, URL: e.URL + p.path, SHA256: p.sha256}
		content, err := own.download(ctx, progress)
		if err == nil {
			err = own.verify(content)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.path, err)
		}
		contents[i] = content
	}
	return e.decode(contents), nil
}

func (e Entry) download(ctx context.Context, progress io.Writer) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, e.URL, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Timeout: fetchTimeout}).Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", e.URL, response.Status)
	}
	size := response.ContentLength
	if size <= 0 {
		size = -1 // the bar's word for unknown
	}
	bar := progressbar.NewOptions64(size, progressbar.OptionSetWriter(progress), progressbar.OptionSetDescription(e.Name),
		progressbar.OptionShowBytes(true), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0))
	content, err := io.ReadAll(io.TeeReader(io.LimitReader(response.Body, maxDownload+1), bar))
	_, _ = fmt.Fprintln(progress)
	switch {
	case err != nil:
		return nil, fmt.Errorf("it was cut off after %d bytes: %w", len(content), err)
	case len(content) > maxDownload:
		return nil, fmt.Errorf("it is over the limit of %d bytes", maxDownload)
	}
	return content, nil
}
