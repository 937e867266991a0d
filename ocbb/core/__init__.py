"""The interfaces that everything else is built on: tools, features, a call's context, access, hosts and events."""
