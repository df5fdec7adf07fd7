"""Write api.md from the docstrings of the names that coalign exports."""

import inspect
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import coalign

_OPENING = """# API reference

Made from the docstrings by `python docs/make_api.py`. A matrix is 3x3, maps moving pixels to fixed pixels,
acts on (x, y, 1), and has its origin at the centre of the first pixel. Angles are degrees. Bad input raises
`ValueError` or `OSError`. Names that are not on this page may change in any release."""

# What one module of the package uses of another, and is no promise to users.
_INTERNAL = {
    *("Ensemble.to_core", "Ensemble.to_json", "Fix.placed_matrix", "Flight.write_map", "Flight.write_video"),
    *("Image.files", "Prior.to_core", "Record.is_blank", "Result.checked", "Score.of"),
}


def _entries(section: str) -> str:
    """Turn numpydoc's "name : type" lines, each with an indented text, into a list."""
    items = []
    for head, text in re.findall(r"^(\S.*)\n?((?:[ ]+.*\n?)*)", section, re.MULTILINE):
        names, _, kind = head.partition(" : ")
        item = f"- `{names}`" + (f" ({kind})" if kind else "")
        items.append(f"{item}: {' '.join(text.split())}" if text.strip() else item)
    return "\n".join(items)


def _markdown(thing: object) -> Iterator[str]:
    docstring = (inspect.getdoc(thing) or "").replace("``", "`")
    summary, *sections = re.split(r"^(\w[\w ]*)\n-{3,}\n", docstring, flags=re.MULTILINE)
    yield summary.strip()
    for title, section in zip(sections[::2], sections[1::2], strict=True):
        yield f"*{title}*"
        if title == "Examples":
            yield f"```pycon\n{section.strip()}\n```"
        else:
            yield section.strip() if title == "Notes" else _entries(section)


def _call(name: str, function: Callable[..., Any]) -> str:
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return f"```text\n{textwrap.fill(f'{name}{inspect.Signature(bare)}', 100, subsequent_indent='    ')}\n```"


def _class(name: str, kind: type) -> Iterator[str]:
    if "Parameters\n" in (kind.__doc__ or ""):  # users make these, and are only handed the others
        yield _call(name, kind)
    yield from _markdown(kind)
    for member, value in vars(kind).items():
        is_property = isinstance(value, property | cached_property)
        is_method = inspect.isfunction(value) or isinstance(value, classmethod | staticmethod)
        if (is_property or is_method) and member[0] != "_" and f"{kind.__name__}.{member}" not in _INTERNAL:
            yield f"### {kind.__name__}.{member}"
            if is_method:
                yield _call(member, getattr(kind, member))
            yield from _markdown(getattr(kind, member))


def _exports(module: Any) -> Iterator[tuple[str, Any]]:
    """Functions and classes under their full names, those of submodules last."""
    things = {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
    for name, thing in things.items():
        if inspect.isclass(thing) or inspect.isfunction(thing):
            yield f"{module.__name__}.{name}", thing
    for thing in filter(inspect.ismodule, things.values()):
        yield from _exports(thing)


def reference() -> str:
    """The whole page."""
    exports = dict(_exports(coalign))
    links, seen = [], Counter[str]()
    for name in exports:
        anchor = name.lower().replace(".", "")  # GitHub numbers those that differ only in case
        links.append(f"[{name.removeprefix('coalign.')}](#{anchor}{-seen[anchor] or ''})")
        seen[anchor] += 1
    parts = [_OPENING, " ·\n".join(links)]
    for name, thing in exports.items():
        parts.append(f"## {name}")
        parts += _class(name, thing) if inspect.isclass(thing) else [_call(name, thing), *_markdown(thing)]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(reference(), encoding="utf-8", newline="\n")
