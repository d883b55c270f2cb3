package onnx_test

import (
	"fmt"
	"log"

	"github.com/vmsched/vmsched/policy"
	"github.com/vmsched/vmsched/policy/onnx"
)

// Encode gives the bytes of a .onnx file, and Columns the resources that its inputs hold.
func Example() {
	p, err := policy.Load("../testdata/v1-shared.safetensors")
	if err != nil {
		log.Fatal(err)
	}
	model, err := onnx.Encode(p)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("exported:", len(model) > 0)
	fmt.Println("columns:", onnx.Columns(p))
	// Output:
	// exported: true
	// columns: [cpu mem]
}
