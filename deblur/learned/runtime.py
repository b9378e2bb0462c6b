"""Running a shipped ONNX graph on the CPU."""

import threading
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from deblur import threads

WEIGHTS = Path(__file__).parent / "weights"
MULTIPLE = 8  # the networks halve the picture three times

_loading = threading.Lock()


@cache
def _load(name: str, thread_count: int) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count
    options.log_severity_level = 3
    # Sizes vary from call to call, so a pool would only hoard memory, once for each graph.
    options.enable_cpu_mem_arena = False
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(WEIGHTS / f"{name}.onnx", options, ["CPUExecutionProvider"])


def graph(name: str) -> Any:
    with _loading:
        return _load(name, threads.available())


def run(name: str, **inputs: np.ndarray) -> list[np.ndarray]:
    """Evaluate the graph on (channel, row, column) arrays."""
    feed = {key: np.asarray(value, np.float32)[None] for key, value in inputs.items()}
    return [output[0] for output in graph(name).run(None, feed)]
