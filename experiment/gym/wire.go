// Package gym serves the simulator to the Python package, which runs it as a child process.
//
// They talk through the child's standard input and output, in messages: a kind, the length of the body,
// and the body. The first two are 32-bit numbers. A body is JSON, or arrays laid end to end. Both ends
// are on one machine, so numbers have its byte order.
package gym

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"unsafe"

	"github.com/vmsched/vmsched"
	"github.com/vmsched/vmsched/env"
)

// protocol changes with any message. The client refuses a number other than its own.
const protocol = 1

type kind uint32

const (
	kindGreeting kind = iota + 1 // JSON: the protocol and the version; it comes first, and never changes
	kindSpaces                   // JSON: see spaces
	kindFailure                  // JSON: a message, and whether an illegal action is the cause
	kindReset                    // from the client; JSON: see reset
	kindActions                  // from the client: an int64 for each environment, or for each decision asked for
	kindState                    // see batch.message
	kindDecide                   // see caller.PlaceAll
	kindReport                   // JSON: see Conn.Report
)

const (
	headerSize = 8
	maxBody    = 1 << 30
)

// Conn is the link to a client. It belongs to one goroutine at a time.
type Conn struct {
	in   *bufio.Reader
	out  io.Writer
	body []byte
}

// Greet opens a link, and tells the client what it is talking to.
func Greet(in io.Reader, out io.Writer) (*Conn, error) {
	c := &Conn{in: bufio.NewReaderSize(in, 1<<16), out: out}
	return c, c.sendJSON(kindGreeting, map[string]any{"protocol": protocol, "version": vmsched.SourceVersion()})
}

// Fail tells the client of an error, which it raises.
func (c *Conn) Fail(err error) error {
	return c.sendJSON(kindFailure, map[string]any{"message": err.Error(), "illegal": errors.Is(err, env.ErrIllegalAction)})
}

// Report sends the tables that end a comparison, by the name of their format.
func (c *Conn) Report(tables map[string]string) error { return c.sendJSON(kindReport, tables) }

// receive returns the next message, whose body holds until the one after. It returns io.EOF once the
// client has gone.
func (c *Conn) receive() (kind, []byte, error) {
	c.body = slices.Grow(c.body[:0], headerSize)[:headerSize]
	if _, err := io.ReadFull(c.in, c.body); err != nil {
		return 0, nil, err
	}
	k, size := kind(binary.NativeEndian.Uint32(c.body)), binary.NativeEndian.Uint32(c.body[4:])
	if k != kindReset && k != kindActions || size > maxBody {
		return 0, nil, errors.New("the input is not from vmsched's Python package")
	}
	c.body = slices.Grow(c.body[:0], int(size))[:size]
	_, err := io.ReadFull(c.in, c.body)
	return k, c.body, err
}

// send writes a message that begins with room for its header. One write wakes the client only once.
func (c *Conn) send(k kind, message []byte) error {
	binary.NativeEndian.PutUint32(message, uint32(k))
	binary.NativeEndian.PutUint32(message[4:], uint32(len(message)-headerSize))
	_, err := c.out.Write(message)
	return err
}

func (c *Conn) sendJSON(k kind, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return c.send(k, append(make([]byte, headerSize), body...))
}

// carve cuts an array of n values off the front of a buffer, which must be aligned for them.
func carve[T float32 | int32 | int64 | bool](buffer *[]byte, n int) []T {
	size := n * int(unsafe.Sizeof(*new(T)))
	array := (*buffer)[:size]
	*buffer = (*buffer)[size:]
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(array))), n)
}

// actionsIn returns the n actions that a body must hold.
func actionsIn(body []byte, n int) ([]int64, error) {
	if len(body) != 8*n {
		return nil, fmt.Errorf("%d actions for %d decisions", len(body)/8, n)
	}
	return carve[int64](&body, n), nil
}
