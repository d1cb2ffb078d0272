"""Finds names, arguments and packages that are not in the library versions a project uses."""

__version__ = "0.1.0"
