"""Checks the model that the argument names, and runs it on each line of standard input.

A line holds the inputs as JSON. Its answer is a line of the action, the split flag and the scores,
or the word "error" and the cause.
"""

import json
import sys

import numpy as np
import onnx
import onnxruntime

onnx.checker.check_model(sys.argv[1], full_check=True)
session = onnxruntime.InferenceSession(sys.argv[1])
quiet = onnxruntime.RunOptions()
quiet.log_severity_level = 4
for line in sys.stdin:
    inputs = {name: np.array(value, np.float64) for name, value in json.loads(line).items()}
    try:
        scores, action, *split = session.run(None, inputs, quiet)  # a model of local features has no split
        print(action, int(any(split)), *scores.ravel().tolist())
    except Exception as error:
        print("error", *str(error).split())
