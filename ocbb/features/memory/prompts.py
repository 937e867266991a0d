"""The prompts behind /dream and /distill."""

import functools
import os
import string
from importlib import resources

from ocbb import git
from ocbb.core.context import Project
from ocbb.features.memory import notes


def render(name: str, focus: str, project: Project) -> str:
    root = git.top(project.workspace.root)
    places = {"memory": os.path.join(root, notes.MEMORY), "skills": os.path.join(root, ".opencode", "skills")}
    browsing = " List and read the latest sessions with `session_list` and `session_read`."
    sessions = browsing if project.config.family_on("sessions") else ""
    text = string.Template(_template(name)).substitute(places, sessions=sessions)
    return text + (f"\nThe user adds: {focus.strip()}\n" if focus.strip() else "")


def asks_for(name: str, request: str) -> bool:
    """Return whether a user's request is the named command's prompt."""
    return request.startswith(_template(name).partition("\n")[0])


def _template(name: str) -> str:
    return resources.files(__package__).joinpath(f"{name}.md").read_text(encoding="utf-8")


dream = functools.partial(render, "dream")
distill = functools.partial(render, "distill")
