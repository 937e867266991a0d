"""What this package adds to a host."""

from ocbb.config.types import Hook

GATES: tuple[Hook, ...] = ("quality", "diagnostics", "review", "todos")
GUARD = "policy.guard.listener:Guard"
LISTENERS = ("policy.breaker:Breaker", GUARD, "policy.gates.listener:Gates", "hosts.opencode.hints:Hints")
