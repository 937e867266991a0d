"""Lists the policy's listeners. Each module is imported only when its listener is created."""

from ocbb.config.types import Config, Hook
from ocbb.core.context import Project
from ocbb.core.events import Listener, ListenerSpec
from ocbb.core.host import HostApi

GATES: tuple[Hook, ...] = ("quality", "diagnostics", "review", "todos")


def listeners(config: Config) -> list[ListenerSpec]:
    """Return the listeners that the config leaves on, in the order in which they are asked."""
    specs = []
    if config.hook_on("circuit-breaker"):
        specs.append(ListenerSpec("breaker", _breaker))
    if config.hook_on("hang-guard") or config.hook_on("destructive-guard"):
        specs.append(ListenerSpec("guard", _guard, guards_commands=True))
    if any(config.hook_on(gate) for gate in GATES):
        specs.append(ListenerSpec("gates", _gates))
    if config.hook_on("failure-hints"):
        specs.append(ListenerSpec("failure-hints", _failures))
    return specs


def _breaker(project: Project, host: HostApi) -> Listener:
    from ocbb.policy.breaker import Breaker

    return Breaker(project, host)


def _guard(project: Project, host: HostApi) -> Listener:
    from ocbb.policy.guard.listener import Guard

    return Guard(project, host)


def _gates(project: Project, host: HostApi) -> Listener:
    from ocbb.policy.gates.listener import GatesListener

    return GatesListener(project, host)


def _failures(project: Project, host: HostApi) -> Listener:
    from ocbb.policy.failures.listener import Failures

    return Failures(project, host)
