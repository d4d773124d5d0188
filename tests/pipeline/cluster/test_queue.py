import pytest

from selgap.errors import InputError
from selgap.pipeline.cluster import slurm
from selgap.pipeline.cluster.slurm import Limits, Queued

# Every state under JOB STATE CODES in `man squeue`.
STATES = {
    "succeeded": "COMPLETED",
    "ended": "BOOT_FAIL CANCELLED DEADLINE FAILED NODE_FAIL OUT_OF_MEMORY PREEMPTED REVOKED "
    "TIMEOUT",
    "held": "RESV_DEL_HOLD REQUEUE_HOLD SPECIAL_EXIT",
    "waits": "CONFIGURING COMPLETING PENDING RUNNING REQUEUE_FED REQUEUED RESIZING SIGNALING "
    "STAGE_OUT STOPPED SUSPENDED",
}
REASONS = {
    "impossible": [
        *("PartitionTimeLimit", "PartitionConfig", "InvalidAccount", "QOSMaxGRESPerJob"),
        *("QOSMaxWallDurationPerJobLimit", "AssocMaxMemPerNode", "QOSMinGRES", "BadConstraints"),
    ],
    "held": ["launch failed requeued held", "JobHoldMaxRequeue", "job requeued in held state"],
    "waits": [
        *("Priority", "Resources", "BeginTime", "QOSMaxGRESPerUser", "AssocGrpCpuLimit"),
        *("QOSMaxJobsPerUserLimit", "PartitionDown", "JobHeldUser", "ReqNodeNotAvail, Reserved"),
    ],
}
SINFO = (
    "cpu*|2-12:00:00|32|128000|(null)\ncpu*|2-12:00:00|64|96000|(null)\ndebug|30:00|4|900+|(null)\n"
)
SINFO += "gpu|infinite|16|64000|gpu:a100:4(S:0-1)\n"


def test_what_each_state_and_reason_means():
    for outlook, states in STATES.items():
        assert {Queued(state, "None").outlook for state in states.split()} == {outlook}
    for outlook, reasons in REASONS.items():
        assert {Queued("PENDING", reason).outlook for reason in reasons} == {outlook}
    assert Queued("RUNNING", "PartitionTimeLimit").outlook == "waits"


def test_the_limits_of_a_partition(monkeypatch):
    monkeypatch.setattr(slurm, "ask", lambda *_: SINFO)
    limits = slurm.limits.__wrapped__
    assert limits(None) == Limits("cpu", 3600, 32, 128_000, False)
    assert limits("debug") == Limits("debug", 30, 4, 900, False)
    assert limits("debug,gpu") == Limits("gpu", None, 16, 64_000, True)
    with pytest.raises(InputError, match="choose from: cpu, debug, gpu"):
        limits("gpus")
