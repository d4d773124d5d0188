"""A policy at work: the time for one row, the cost of a witness, and the monitor's delay."""

from argparse import Namespace
from functools import partial
from statistics import median

import numpy as np

import selgap
from benchmarks.synthetic import outputs
from benchmarks.timing import timed
from selgap.auditing.decisions.evidence import log_evidence


def run(_: Namespace) -> None:
    logits, labels = outputs(10_000, 10)
    rows = {"logits": logits, "labels": labels, "site": np.arange(len(labels)) % 3}
    for title, asked, given in (
        ("one threshold", {"risk": 0.05}, {}),
        ("by class and group", {"miss": {3: 0.05}, "per_group": True}, {"group": "1"}),
    ):
        policy = selgap.audit(rows, **asked).policy
        assert policy is not None
        seconds = [timed(partial(policy.accept, row[None], **given))[0] for row in logits[:1000]]
        print(f"  one row, {title}: {1000 * median(seconds):.2f} ms")

    seconds = median(timed(partial(selgap.audit, rows, risk=0.05))[0] for _ in range(3))
    print(f"  an audit of 10,000 rows, with a certificate: {seconds:.2f} s")

    for count, classes in ((10_000, 10), (20_000, 1000)):
        logits, labels = outputs(count, classes)
        noise = np.random.default_rng(1).standard_normal(logits.shape, "f")
        plain = partial(selgap.audit, {"logits": logits, "labels": labels})
        witnessed = partial(plain, witness={"logits": logits + 3 * noise})
        ratio = median(timed(witnessed)[0] / timed(plain)[0] for _ in range(3))
        print(f"  {count} x {classes}: a witness makes the audit {ratio:.2f} times as long")

    rng = np.random.default_rng(0)
    for good_days in (0, 365):
        rates, delays = np.repeat([0.08, 0.14], [good_days, 300]), []
        for _ in range(2000):
            evidence = log_evidence(rng.binomial(50, rates), np.full(len(rates), 50), 0.1)
            delays.append(np.argmax(evidence[good_days:] >= np.log(20)) + 1)
        print(f"  alarm after {good_days} good days: a median of {median(delays):.0f} days")
    years = rng.binomial(50, 0.1, (2000, 365))
    alarms = np.mean(
        [log_evidence(own, np.full(365, 50), 0.1).max() >= np.log(20) for own in years]
    )
    print(f"  false alarms in a year at the limit: {alarms:.1%}")
