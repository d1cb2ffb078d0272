"""Walks a use over surfaces to a verdict. Knows nothing of flake8, or of wording."""
