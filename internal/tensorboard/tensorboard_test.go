package tensorboard

import (
	"encoding/hex"
	"testing"
	"time"
)

// The expected bytes come from the RecordWriter and the Event message of TensorBoard's Python package.
func TestRecordsAreThoseOfTensorBoard(t *testing.T) {
	const want = "1a00000000000000129bd82d09000000000000f83f10ac022a0c0a0a0a03612f62150000803ef9cde7ed"
	if got := hex.EncodeToString(Event(time.Unix(1, 5e8), 300, Scalar{"a/b", 0.25})); got != want {
		t.Errorf("got %s", got)
	}
}
