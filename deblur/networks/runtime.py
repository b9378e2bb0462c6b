"""Running a shipped ONNX graph on the CPU or a GPU."""

import os
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from deblur.core import devices, threads

WEIGHTS = Path(__file__).parent / "weights"
CUDA = "CUDAExecutionProvider"
MULTIPLE = 8  # the networks halve the picture three times

_loading = threading.Lock()


@cache
def _runtime() -> Any:
    """With one memory pool for all graphs; a pool each would hoard several times as much."""
    # Its uploader starts on import, and a forked process would wait for those threads at exit.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime as ort

    ort.disable_telemetry_events()
    pool = ort.OrtMemoryInfo(
        "Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT
    )
    ort.create_and_register_allocator(pool, ort.OrtArenaCfg({"arena_extend_strategy": 1}))
    return ort


@cache
def _load(name: str, thread_count: int, device: str) -> Any:
    onnxruntime = _runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count
    options.enable_mem_pattern = False  # sizes vary from call to call
    options.log_severity_level = 3
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.add_session_config_entry("session.force_spinning_stop", "1")
    providers: list[Any] = ["CPUExecutionProvider"]
    if device == "cuda" and CUDA in onnxruntime.get_available_providers():
        onnxruntime.preload_dlls()  # from NVIDIA's wheels
        providers.insert(0, (CUDA, {"cudnn_conv_algo_search": "HEURISTIC"}))  # sizes vary
    return onnxruntime.InferenceSession(WEIGHTS / f"{name}.onnx", options, providers)


def forget() -> None:
    """Graphs are read from their files again on next use."""
    _load.cache_clear()


def _close_for_fork() -> None:
    """A session's threads do not survive a fork, so both processes load theirs anew."""
    _loading.acquire()
    forget()


threads.around_fork(_close_for_fork, _loading.release)


def graph(name: str) -> Any:
    with _loading:
        return _load(name, threads.available(), devices.for_networks())


def run_batch(name: str, **inputs: np.ndarray) -> list[np.ndarray]:
    """Evaluate the graph on (picture, channel, row, column) arrays."""
    return graph(name).run(None, inputs)


def padded_shape(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(n + -n % MULTIPLE for n in shape)


def run_whole(name: str, inputs: np.ndarray) -> np.ndarray:
    """For a graph with one input and one output, on (channel, row, column) planes of any size."""
    rows, columns = inputs.shape[1:]
    padded = np.asarray(inputs, np.float32)
    if rows % MULTIPLE or columns % MULTIPLE:
        spare = [(0, 0), (0, -rows % MULTIPLE), (0, -columns % MULTIPLE)]
        padded = np.pad(padded, spare, "symmetric")
    return run_batch(name, inputs=padded[None])[0][0, :, :rows, :columns]
