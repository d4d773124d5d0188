"""An overconfident model's outputs. As a script: PATH ROWS CLASSES, for an npz or a CSV."""

import sys

import numpy as np

from selgap.checks import Array


def outputs(rows: int, classes: int) -> tuple[Array, Array]:
    """Float32 logits and labels. About four rows in five are right."""
    rng = np.random.default_rng(0)
    labels, logits = rng.integers(classes, size=rows), rng.standard_normal((rows, classes), "f")
    lead = np.sqrt(2 * np.log(classes)) + 0.4
    logits[np.arange(rows), labels] += lead
    logits *= 1.5 * lead
    return logits, labels


if __name__ == "__main__":
    path, (logits, labels) = sys.argv[1], outputs(*map(int, sys.argv[2:]))
    if path.endswith(".npz"):
        np.savez(path, logits=logits, labels=labels)
    else:
        import pyarrow as pa
        from pyarrow import csv

        columns = {f"logit_{place}": column.copy() for place, column in enumerate(logits.T)}
        csv.write_csv(pa.table(columns | {"label": labels}), path)
