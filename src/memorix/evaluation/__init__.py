"""Plays small sample repositories through the API, and compares their Worksets with what a user expects."""

from memorix.evaluation.runner import Report, build_fixture, evaluate
from memorix.evaluation.spec import bundled

__all__ = ["Report", "build_fixture", "bundled", "evaluate"]
