"""The skills that come with ocbb."""

import os
import re
from typing import NamedTuple

from ocbb.config import Config

DIRECTORY = os.path.join(os.path.dirname(__file__), "skills")


class Skill(NamedTuple):
    name: str
    description: str
    path: str
    content: str


def skills(config: Config) -> list[Skill]:
    """Read the bundled skills, unless they are switched off."""
    names = sorted(os.listdir(DIRECTORY)) if config.family_on("skills") and os.path.isdir(DIRECTORY) else []
    paths = {name: os.path.join(DIRECTORY, name, "SKILL.md") for name in names}
    return [_read(name, path) for name, path in paths.items() if os.path.isfile(path)]


def _read(name: str, path: str) -> Skill:
    with open(path, encoding="utf-8") as file:
        _, head, content = file.read().split("---\n", 2)
    return Skill(name, re.findall(r"(?m)^description: (.*)", head)[0].strip('"'), path, content.strip())
