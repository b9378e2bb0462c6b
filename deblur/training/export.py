"""Writing trained networks as ONNX graphs that share one file of half-precision weights."""

import copy
import io
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn


def export(
    graphs: dict[str, tuple[nn.Module, dict[str, Tensor]]], weights: Path, notes: dict[str, str]
) -> None:
    """Write NAME.onnx beside `weights` for each module and its named example inputs."""
    blob, places = bytearray(), {}
    for name, (module, inputs) in graphs.items():
        buffer = io.BytesIO()
        torch.onnx.export(
            copy.deepcopy(module).eval().cpu().to(memory_format=torch.contiguous_format),  # type: ignore[call-overload]
            tuple(inputs.values()),
            buffer,  # type: ignore[arg-type]
            input_names=list(inputs),
            dynamic_axes={
                key: {0: "batch", 2: f"{key}_rows", 3: f"{key}_columns"} for key in inputs
            },
            opset_version=17,
            dynamo=False,
        )
        model = onnx.load_from_string(buffer.getvalue())
        for tensor in model.graph.initializer:
            data = onnx.numpy_helper.to_array(tensor).astype(np.float16).tobytes()
            if data not in places:
                places[data] = len(blob)
                blob += data
            stored = f"{tensor.name}.half"
            cast = onnx.helper.make_node("Cast", [stored], [tensor.name], to=tensor.data_type)
            model.graph.node.insert(0, cast)
            tensor.name, tensor.data_type = stored, onnx.TensorProto.FLOAT16
            onnx.external_data_helper.set_external_data(
                tensor, weights.name, places[data], len(data)
            )
            tensor.ClearField("raw_data")
        onnx.helper.set_model_props(model, notes)
        weights.with_name(f"{name}.onnx").write_bytes(model.SerializeToString())
    weights.write_bytes(blob)
