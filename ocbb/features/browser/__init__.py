"""The browser feature: a headless Chrome with a throw-away profile, driven through agent-browser.

It is one tool with a list of steps, which costs a fraction of the tokens of one tool for each action.
"""

from typing import Annotated, Literal

from msgspec import Meta

from ocbb.core.context import Context, Project, Result
from ocbb.core.events import Listener, ListenerSpec
from ocbb.core.feature import Feature
from ocbb.core.host import HostApi
from ocbb.core.tool import Arguments, Count, Tool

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


class BrowserArguments(Arguments, frozen=True):
    steps: tuple[Step, ...]


def _web_browser(arguments: BrowserArguments, context: Context) -> Result:
    from ocbb.features.browser.run import run

    return run(arguments, context)


def _listener(project: Project, host: HostApi) -> Listener:
    from ocbb.features.browser.listener import BrowserListener

    return BrowserListener(project, host)


FEATURE = Feature(
    tools=(
        Tool(
            name="web_browser",  # OpenCode v2 keeps `browser` for its desktop app, and denies it to every agent
            description="Drive a headless browser; steps run in order and the page stays open. value is "
            "navigate's URL, the text to fill, type or wait for, select's option, press's key (Control+a), "
            "evaluate's JavaScript, a viewport "
            "(390x844), a device (iPhone 15), a dialog's accept or dismiss, or `full` for a screenshot. "
            "wait takes a target, a text or ms.",
            arguments=BrowserArguments,
            effect="network",
            run=_web_browser,
            positional=("steps",),
            examples=("""'[{"action": "navigate", "value": "http://localhost:3000"}, {"action": "snapshot"}]'""",),
        ),
    ),
    listeners=(ListenerSpec("browser", _listener),),
)
