"""Arrays of numpy and tensors of torch, in memory or in files. No code in them is run."""

import math
import pickle
import shlex
import zipfile
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any

import numpy as np

from selgap import checks
from selgap.errors import InputError
from selgap.files import from_json
from selgap.readers.columns import names
from selgap.readers.formats.sheet import Sheet, check_size, column_of


def from_arrays(name: str, arrays: Mapping[str, Any], note: str) -> Sheet:
    """Arrays of another length than the predictions, such as settings, are left out."""
    arrays = {key: array for key, array in arrays.items() if np.ndim(array) in (1, 2)}
    usual = [key for key in arrays if names.is_usual(key)] or list(arrays)
    rows = len(arrays[usual[0]]) if usual else 0
    kept = {key: array for key, array in arrays.items() if key in usual or len(array) == rows}
    return Sheet(name, {key: column_of(array) for key, array in kept.items()}, [note])


def read_npz(path: Path, max_gb: float | None) -> Sheet:
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if name.endswith(".npy")]
        check_size(path, sum(_array_bytes(path, archive.open(name)) for name in members), max_gb)
        arrays = {name[:-4]: _array(path, archive.open(name)) for name in members}
    own = "header" in arrays and '"format": "predictions"' in str(arrays["header"])
    if own:
        from_json("predictions", str(arrays["header"]), path)
    sheet = from_arrays(str(path), arrays, "Predictions of selgap." if own else "Numpy arrays.")
    sheet.zero_based = own
    return sheet


def _array_bytes(path: Path, file: IO[bytes]) -> int:
    formats = np.lib.format
    try:
        old = formats.read_magic(file) == (1, 0)
        shape, _, dtype = (formats.read_array_header_1_0 if old else formats.read_array_header_2_0)(
            file
        )
    except (ValueError, TypeError):
        raise InputError(f"{path}: an array's header is damaged. Save it again.") from None
    if dtype.hasobject:
        raise InputError(
            f"{path}: it holds a pickle, which can run code and is never opened. Save plain "
            "arrays: `array.astype(str)` turns objects into text."
        )
    return math.prod(max(side, 1) for side in shape) * max(dtype.itemsize, 1)


def _array(path: Path, file: IO[bytes]) -> Any:
    file.seek(0)
    try:
        return np.lib.format.read_array(file, allow_pickle=False)
    except ValueError:
        raise InputError(f"{path}: an array is cut short. Save it again.") from None


def read_tensors(path: Path, max_gb: float | None, bare: str) -> Sheet:
    if not find_spec("torch"):
        source, target = (repr(str(name)) for name in (path, path.with_suffix(".npz")))
        loaded = f"torch.load({source}, map_location='cpu', weights_only=True)"
        code = f"import numpy, torch; numpy.savez({target}, **{loaded})"
        command = shlex.join(["python", "-c", code])
        raise InputError(f"{path}: reading it needs torch. Where that is installed, run: {command}")
    import torch

    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise InputError(
            f"{path}: it holds more than tensors and lists, which could run code. Save only those."
        ) from None
    named = stored if isinstance(stored, dict) else {bare: stored}
    tensors = {str(k): v for k, v in named.items() if isinstance(v, torch.Tensor | list)}
    check_size(path, sum(getattr(value, "nbytes", 0) for value in tensors.values()), max_gb)
    arrays = {name: checks.array(value, f"{path}: {name}", None) for name, value in tensors.items()}
    return from_arrays(str(path), arrays, "Tensors of torch.")


def read_npy(path: Path, max_gb: float | None, bare: str) -> Sheet:
    with path.open("rb") as file:
        check_size(path, _array_bytes(path, file), max_gb)
        return from_arrays(str(path), {bare: _array(path, file)}, "One numpy array.")
