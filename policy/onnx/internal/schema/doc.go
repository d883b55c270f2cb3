// Package schema holds the messages of an ONNX file. They are generated from onnx.proto, which the ONNX
// project publishes under the Apache 2.0 licence. Generating them needs Python with the package onnx.
package schema

//go:generate python3 generate.py
