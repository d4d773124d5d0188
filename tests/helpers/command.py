"""Running `selgap` within the test's process, and files for it to read."""

import contextlib
import io
import json
import sys
from unittest import mock

import numpy as np
import pandas as pd
from scipy.special import softmax

from selgap.cli import main

NAMES = np.array(["cat", "dog", "None"])


def selgap(*arguments):
    """The exit status, and what went to each stream."""
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["selgap", *map(str, arguments)]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as stop:
            return stop.code or 0, out.getvalue(), err.getvalue()


def audit(*arguments):
    status, out, err = selgap("audit", *arguments, "--json")
    assert status == 0, err
    return json.loads(out)


def refusal(*arguments):
    status, out, err = selgap(*arguments)
    assert (status, out, err.startswith("selgap: ")) == (2, "", True), err
    assert "\n" not in err.strip().partition("\n\n")[0]  # a table of the columns may follow
    return err


def model(rows, seed=0, scale=2.0, classes=3):
    """Calibrated logits, and their labels."""
    rng = np.random.default_rng(seed)
    logits = rng.normal(0, scale, (rows, classes)).round(4)
    return logits, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)


def frame(rows, seed=0, kind="prob", **options):
    logits, labels = model(rows, seed, **options)
    values = softmax(logits, axis=1).round(6) if kind == "prob" else logits
    table = pd.DataFrame(values, columns=[f"{kind}_{name}" for name in NAMES])
    return table.assign(id=[f"r{row}" for row in range(rows)], label=NAMES[labels])


def saved(table, path):
    table.to_csv(path, index=False)
    return path
