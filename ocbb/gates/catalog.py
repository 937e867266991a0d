"""What this package adds to a host."""

from ocbb.config.types import Hook

GATES: tuple[Hook, ...] = ("quality", "diagnostics", "review", "todos")
GUARD = "gates.guard:Guard"
LISTENERS = ("gates.breaker:Breaker", GUARD, "gates.listener:Gates", "gates.hints:Hints")
