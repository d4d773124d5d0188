import os
import re
import subprocess
import sys

from workflow import ROOT

# Runs what follows, and lists the packages that our own files import.
WATCH = """
import builtins, sys, pytest
seen, original = set(), builtins.__import__
def watched(name, globals=None, *more, **named):
    file = (globals or {}).get("__file__") or ""
    if file.startswith(sys.argv[1]) and "site-packages" not in file:
        seen.add(name.partition(".")[0])
    return original(name, globals, *more, **named)
builtins.__import__ = watched
import benchmarks.training, selgap.language.lora
status = pytest.main(["--collect-only", "-q", *sys.argv[2:]])
print(*seen - set(sys.stdlib_module_names))
sys.exit(status)
"""
NAMED = {"pytest", "torch", "torchvision", "numpy", "scipy", "sklearn", "transformers", "peft"}
WITH_TRANSFORMERS = {"yaml", "safetensors", "tokenizers", "huggingface_hub"}
OURS = {"selgap", "benchmarks", "device", "tiny_models", "_pytest"}


def test_the_gpu_command_needs_only_the_packages_that_it_names():
    files = re.search(r"^GPU_TESTS := (.*)", (ROOT / "Makefile").read_text(), re.M)[1].split()
    command = [sys.executable, "-c", WATCH, str(ROOT), "--noconftest", *files]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    imported = set(done.stdout.splitlines()[-1].split())
    assert {"torch", "peft"} <= imported <= NAMED | WITH_TRANSFORMERS | OURS
