"""Finds a file's project: its root, settings, Python, environment and requirements."""

from flake8_apiverify.project.distribution import Distribution
from flake8_apiverify.project.environment import Environment
from flake8_apiverify.project.project import Project, Projects
from flake8_apiverify.project.requirements import Required, Requirements

__all__ = [
    "Distribution",
    "Environment",
    "Project",
    "Projects",
    "Required",
    "Requirements",
]
