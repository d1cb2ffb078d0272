"""API002: whether the name of an imported or required package deserves trust."""

from flake8_apiverify.packages.distributions import check_requirements, vet_distribution
from flake8_apiverify.packages.imports import vet_import
from flake8_apiverify.packages.suspicion import Suspicion

__all__ = ["Suspicion", "check_requirements", "vet_distribution", "vet_import"]
