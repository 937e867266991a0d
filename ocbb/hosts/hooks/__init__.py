"""`ocbb hook`: the guard, the breaker and the gates in the clients that start a program for each event."""
