"""The optional features. Each is whole in one folder."""
