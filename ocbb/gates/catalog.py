"""What this package adds to a host."""

GUARD = "gates.guard:Guard"
LISTENERS = ("gates.breaker:Breaker", GUARD, "gates.listener:Gates", "gates.hints:Hints")
