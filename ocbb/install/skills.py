"""Skills: a SKILL.md and the files beside it."""

import json
import os
import re

from ocbb.errors import OcbbError
from ocbb.install import files, ledger
from ocbb.install.plan import Item
from ocbb.install.slots import SKILL_FILE
from ocbb.workspace import contains

MAX_FILES = 1000
MAX_BYTES = 64 << 20
_IGNORED = {".git", "__pycache__", ".DS_Store", "node_modules", ".venv"}
_FRONT_MATTER = re.compile(r"\ufeff?---[ \t]*\r?\n(.*?)^---", re.DOTALL | re.MULTILINE)


def composed(name: str, description: str, text: str) -> Item:
    """Build a skill of one file from a description and a text."""
    if not description.strip():
        raise OcbbError("A skill needs a description: the model chooses skills by it.")
    # A JSON string is a YAML string, once the characters that YAML does not allow are escaped.
    quoted = "".join(
        character if character.isprintable() else ascii(character)[1:-1]
        for character in json.dumps(description, ensure_ascii=False)
    )
    content = f'---\nname: "{name}"\ndescription: {quoted}\n---\n\n{text.strip()}\n'
    return Item("skill", name, {SKILL_FILE: files.encode(content)})


def copied(name: str, source: str) -> Item:
    """Build a skill from `source`, which is a skill's directory or its SKILL.md alone."""
    paths = _walk(source) if os.path.isdir(source) else {SKILL_FILE: source}
    main = paths.get(SKILL_FILE, os.path.join(source, SKILL_FILE))
    if not os.path.exists(main):
        raise OcbbError(f"{main} does not exist. Name a skill's directory, or its {SKILL_FILE}.")
    if sum(map(os.path.getsize, paths.values())) > MAX_BYTES:
        raise OcbbError(f"{source} is over the limit of {MAX_BYTES >> 20} MiB for a skill.")
    parts = {part: files.read(path) or b"" for part, path in paths.items()}
    _check_front_matter(name, files.decode(parts[SKILL_FILE], main), main)
    return Item(
        "skill", name, parts, {part: "executable" for part, path in paths.items() if os.stat(path).st_mode & 0o100}
    )


def _walk(source: str) -> dict[str, str]:
    """Return the path of each of a skill's files, by its name within the skill."""

    def fail(error: OSError) -> None:
        raise error

    found: dict[str, str] = {}
    for folder, folders, names in os.walk(source, onerror=fail):
        folders[:] = sorted(set(folders) - _IGNORED)
        links = [name for name in folders if os.path.islink(os.path.join(folder, name))]
        for path in (os.path.join(folder, name) for name in sorted({*names, *links} - _IGNORED)):
            if os.path.isdir(path) or not contains(os.path.realpath(source), os.path.realpath(path)):
                raise OcbbError(f"{path} links to a directory or out of the skill. Put a copy in its place.")
            ledger.check_part(part := os.path.relpath(path, source).replace(os.sep, "/"))
            found[part] = path
        if len(found) > MAX_FILES:
            raise OcbbError(f"{source} is over the limit of {MAX_FILES:,} files for a skill.")
    # The host takes a skill to be there once its SKILL.md is, so that is written last.
    return dict(sorted(found.items(), key=lambda item: item[0] == SKILL_FILE))


def _check_front_matter(name: str, text: str, path: str) -> None:
    """Refuse a SKILL.md without the right name and a description. The hosts would skip it without a word."""
    head = found[1] if (found := _FRONT_MATTER.match(text)) else ""
    declared = re.search(r"""(?m)^name:\s*["']?([^\s"']+)""", head)
    if not declared or not re.search(r"(?m)^description:([ \t]*|\s*\n[ \t]+)\S", head):
        raise OcbbError(f"{path} must start with `name:` and `description:` between two `---` lines.")
    if declared[1] != name:
        raise OcbbError(f"{path} names the skill {declared[1]!r}. Add it under that name, or change that line.")
