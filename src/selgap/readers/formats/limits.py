"""How large a file may be, packed and unpacked."""

from pathlib import Path

from selgap.errors import InputError

_MAX_GB = 4.0
# Predictions hardly compress. What unpacks to this many times its size, and is large, is a bomb.
_RATIO, _LARGE = 200, 256e6


def check_size(path: Path, size: float, max_gb: float | None) -> None:
    if size > (limit := _MAX_GB if max_gb is None else max_gb) * 1e9:
        raise InputError(
            f"{path}: it takes {size / 1e9:.3g} GB, and the limit is {limit:g} GB. "
            "If you have the memory, raise --max-gb."
        )
    if max_gb is None and size > max(_LARGE, _RATIO * path.stat().st_size):
        raise InputError(
            f"{path}: it would unpack to {size / 1e9:.3g} GB, over {_RATIO} times its size, which "
            "is past the limit. If you trust it, set --max-gb."
        )
