"""Writes onnx.pb.go from the schema that the installed onnx package publishes."""

import subprocess
from pathlib import Path

import onnx
from google.protobuf.compiler import plugin_pb2

PACKAGE = "github.com/vmsched/vmsched/policy/onnx/internal/schema"

request = plugin_pb2.CodeGeneratorRequest()
schema = request.proto_file.add()
onnx.ModelProto.DESCRIPTOR.file.CopyToProto(schema)
schema.options.go_package = PACKAGE
request.file_to_generate.append(schema.name)
plugin = ["go", "run", "google.golang.org/protobuf/cmd/protoc-gen-go"]
output = subprocess.run(plugin, input=request.SerializeToString(), stdout=subprocess.PIPE, check=True).stdout
Path("onnx.pb.go").write_text(plugin_pb2.CodeGeneratorResponse.FromString(output).file[0].content)
