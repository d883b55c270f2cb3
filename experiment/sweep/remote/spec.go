package remote

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"

	"github.com/vmsched/vmsched/internal/queue"
	"github.com/vmsched/vmsched/internal/settings"
)

// spec is a job as it travels. Its result is the queue.Files of its run directory.
type spec struct {
	Config string      `json:"config"` // YAML, whose paths are keys of Inputs
	Inputs queue.Files `json:"inputs"`
}

// encode compresses the spec: a config holds its node list, which can outgrow a NATS message.
func (s spec) encode() ([]byte, error) {
	var data bytes.Buffer
	compressor := gzip.NewWriter(&data)
	err := errors.Join(json.NewEncoder(compressor).Encode(s), compressor.Close())
	return data.Bytes(), err
}

func decodeSpec(data []byte) (s spec, err error) {
	text, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		err = json.NewDecoder(io.LimitReader(text, 2*settings.MaxFileSize)).Decode(&s)
	}
	return s, err
}
