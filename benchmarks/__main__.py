import argparse
import os
import platform
from importlib import import_module
from pathlib import Path

PARTS = (
    "analysis",
    "certificates",
    "promises",
    "deployment",
    "choices",
    "training",
    "reading",
    "cpu",
    "language",
    "commands",
    "scaling",
)

parser = argparse.ArgumentParser(
    "python -m benchmarks", description="Time selgap beside its peers."
)
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
parser.add_argument("--data", type=Path, default=os.environ.get("SELGAP_DATA"), help="real data")
parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu", help="for training")
parser.add_argument("--model", choices=("cnn", "resnet18"), default="cnn", help="for training")
parser.add_argument("--compile", action="store_true", help="train with torch.compile")
parser.add_argument("--made-up", action="store_true", help="train on made-up images")
options = parser.parse_args()
parts = options.parts or PARTS
if unknown := set(parts) - set(PARTS):
    parser.error(f"there is no part {unknown.pop()}")
with_data = {
    "certificates",
    "promises",
    "choices",
    "language",
    *([] if options.made_up else ["training", "cpu"]),
}
if not options.data and with_data & set(parts):
    parser.error("these parts need real data: give --data")

print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
for part in parts:
    print(f"\n{part}", flush=True)
    import_module(f"benchmarks.{part}").run(options)
