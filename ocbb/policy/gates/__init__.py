"""Completion gates, the circuit breaker and the shell guard. Nothing here knows a host."""
