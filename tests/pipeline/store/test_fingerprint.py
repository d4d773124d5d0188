import pytest

from selgap import InputError
from selgap.pipeline.store.fingerprint import Code

FILES = {
    "mine.py": '''
"""About."""
import logging
import math
import warnings
import lab
import loose
from helpers import scale
import helpers as module
from registry import SCORES, Base, register
import plugins
try:
    from .helpers import scale
except ImportError:
    pass

LIMIT = 3
HINT = "Give less."
log = logging.getLogger(__name__)

def score(x: int) -> float:
    """Doc."""
    size = "large" if x > 9 else "small"
    if x > 99:
        raise ValueError(f"{x} is too {size}. {HINT}")
    assert x, "It is zero."
    log.info("Scoring %d rows", len(x))
    warnings.warn("Careful.")
    logging.getLogger("a").debug("Begun.")
    if not x:
        raise SystemExit("Empty.")
    print(f"now at {module.step(1)}")
    print("a row", file=x)
    x = lab.scores.f(x) + lab.deep.er.g(x) + loose.part.h(x) + lab.starred(x)
    x = SCORES["double"](x) + Base.known[0]()
    return min(scale(x), LIMIT) + module.offset() + math.pi

@register("own")
def entered(x):
    return x + 30

def other():
    return 1
''',
    "helpers.py": """
def scale(x):
    return 2 * x
def offset():
    return 5
def step(n):
    return n
def spare():
    return 7
""",
    "lab/__init__.py": "from . import scores\nimport lab.deep.er\nfrom .stars import *\n",
    "lab/scores.py": "def f(x):\n    return x + 10\ndef unused(x):\n    return x + 11\n",
    "lab/stars.py": "def starred(x):\n    return x + 12\n",
    "lab/deep/__init__.py": "",
    "lab/deep/er.py": "def g(x):\n    return x + 13\n",
    "loose/part.py": "def h(x):\n    return x + 14\n",
    "registry.py": """
SCORES = {}
LOSSES = {}
def register(name):
    def enter(function):
        SCORES[name] = function
        return function
    return enter
def loss(function):
    LOSSES[function.__name__] = function
    return function
class Base:
    known = []
    def __init_subclass__(cls):
        Base.known.append(cls)
@register("near")
def near(x):
    return x + 20
""",
    "plugins.py": """
from registry import Base, loss, register
@register("double")
def double(x):
    return x + 21
def late(x):
    return x + 24
late = register("late")(late)
@loss
def hinge(x):
    return x + 22
class Child(Base):
    size = 23
""",
}


@pytest.fixture
def changes(tmp_path, monkeypatch):
    def fingerprint(folder, definition, old="", new=""):
        for name, text in FILES.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text.replace(old, new))
        monkeypatch.chdir(folder)
        return Code().fingerprint(definition)

    def compare(old, new, definition="mine:score"):
        assert old in "".join(FILES.values())
        before = fingerprint(tmp_path / "before", definition)
        return before != fingerprint(tmp_path / "after", definition, old, new)

    return compare


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Doc.", "Other words."),
        ("x: int", "x: float"),
        ("LIMIT = 3", "LIMIT = (3)  # why"),
        ("return 1\n", "return 2\n"),
        ("return 7", "return 8"),
        ("x + 22", "x + 0"),
        ("{x} is too", "The value {x!r} of {len(x)} is far too"),
        ("Give less.", "Give fewer."),
        ('"large"', '"big"'),
        ("It is zero.", "Nothing."),
        ('"Scoring %d rows", len(x)', '"Scoring"'),
        ('    warnings.warn("Careful.")\n', ""),
        ("now at", "at"),
        ("Begun.", "Started."),
        ("Empty.", "No rows."),
    ],
)
def test_what_cannot_change_a_result_does_not_count(changes, old, new):
    assert not changes(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("LIMIT = 3", "LIMIT = 4"),
        ("2 * x", "3 * x"),
        ("return 5", "return 6"),
        ("math.pi", "math.e"),
        ("import math", "import cmath as math"),
        ("LIMIT = 3", "LIMIT = 3\nmath.pi = 3"),
        ("x > 99", "x > 98"),
        ("raise ValueError", "raise KeyError"),
        ("module.step(1)", "module.step(2)"),
        ("a row", "another row"),
        *((f"x + {number}", "x + 0") for number in (10, 12, 13, 14, 20, 21, 24, 30)),
        ("size = 23", "size = 0"),
    ],
)
def test_all_that_a_definition_uses_counts(changes, old, new):
    assert changes(old, new)


def test_one_entry_of_a_registry_does_not_depend_on_the_others(changes):
    assert not changes("x + 20", "x + 0", "plugins:double")
    assert changes("x + 21", "x + 0", "plugins:double")


def test_a_syntax_error_is_named(changes):
    with pytest.raises(InputError, match=r"helpers\.py, line 3 is not valid Python"):
        changes("2 * x", "2 *")
