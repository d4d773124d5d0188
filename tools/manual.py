"""MkDocs hooks. They bring in the files that lie outside docs/, and each command's help."""

import posixpath
import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File
from typer.testing import CliRunner

from selgap.cli import app

ROOT = Path(__file__).parent.parent
OUTSIDE = ("README.md", "CHANGELOG.md", "CONTRIBUTING.md", "LICENSE", "results/reference/**/*.*")
MOUNT = "repository/"  # their folder in the site


def on_files(files: Any, config: Any) -> Any:
    for path in (path for pattern in OUTSIDE for path in ROOT.glob(pattern)):
        place = MOUNT + path.relative_to(ROOT).as_posix()
        files.append(File.generated(config, place, abs_src_path=str(path)))
    return files


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    """Links are written for the repository, so point each at its target's place in the site."""
    place = page.file.src_uri
    source = place.removeprefix(MOUNT) if place.startswith(MOUNT) else f"docs/{place}"

    def relinked(link: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(source), link[0]))
        target = target.removeprefix("docs/") if target.startswith("docs/") else MOUNT + target
        return posixpath.relpath(target, posixpath.dirname(place) or ".")

    markdown = re.sub(r"(?<=\]\()(?!http)[^)#\s]+(?=[)#])", relinked, markdown)
    return markdown + _help() if place == "commands.md" else markdown


def _help() -> str:
    sections = []
    for name in (str(command.name) for command in app.registered_commands):
        shown = CliRunner().invoke(app, [name, "--help"], prog_name="selgap").output
        plain = re.sub(r"\x1b\[[\d;]*m", "", shown)
        sections.append(f"\n## selgap {name}\n\n```text\n{plain}```\n")
    return "".join(sections)
