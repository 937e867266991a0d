"""The browser tool. It is one tool with a list of steps, which costs a fraction of the tokens of one per action."""

from typing import Annotated, Literal

from msgspec import Meta

from ocbb.core.tool import Tool
from ocbb.tools.arguments import Arguments, Count

Action = Literal[
    "navigate",
    "snapshot",
    "click",
    "fill",
    "type",
    "select",
    "hover",
    "press",
    "wait",
    "evaluate",
    "console",
    "viewport",
    "device",
    "screenshot",
    "dialog",
    "close",
]


class Step(Arguments, frozen=True):
    action: Action
    target: Annotated[str, Meta(description="A snapshot's ref, like e3, or a CSS selector")] = ""
    value: str = ""
    ms: Annotated[int, Meta(ge=0, le=25_000)] = 0
    offset: Count = 0


class Browser(Arguments, frozen=True):
    steps: tuple[Step, ...]


TOOLS = (
    Tool(
        "web_browser",  # OpenCode v2 keeps `browser` for its desktop app, and denies it to every agent
        "Drive a headless browser; steps run in order and the page stays open. value is navigate's URL, the text to "
        "fill, type or wait for, select's option, press's key (Control+a), evaluate's JavaScript, a viewport "
        "(390x844), a device (iPhone 15), a dialog's accept or dismiss, or `full` for a screenshot. "
        "wait takes a target, a text or ms.",
        Browser,
        "network",
        "features.browser.run:run",
        ("steps",),
        ("""'[{"action": "navigate", "value": "http://localhost:3000"}, {"action": "snapshot"}]'""",),
    ),
)
LISTENERS = ("features.browser.listener:Closing",)
