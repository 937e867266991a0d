"""The interfaces that everything else is built on: tools, their context, access, and a host's events."""
