from tests.api.conftest import clock, other_machine, project, repo

__all__ = ["clock", "other_machine", "project", "repo"]
