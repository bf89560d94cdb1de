import json

import pytest

from memorix.codegraph.anchors import Anchor, bind, explain, judge, rebind
from memorix.codegraph.verdicts import change_behind, weigh


class Note:
    """A claim's anchors, kept as JSON as the ledger keeps them, and read from any checkout."""

    def __init__(self, project, text, specs):
        self.project, self.text = project, text
        anchors, self.unresolved = bind(project.checkout(finish_scan=True), text, specs)
        self.anchors = [Anchor.from_json(json.loads(json.dumps(anchor.to_json()))) for anchor in anchors]

    @property
    def specs(self):
        return [anchor.spec for anchor in self.anchors]

    def statuses(self, project=None):
        return judge((project or self.project).checkout(finish_scan=True), self.anchors)

    def state(self, project=None):
        """Of its only anchor, with the new place if there is one."""
        [status] = self.statuses(project)
        return f"{status.state} {status.now}" if status.now else status.state

    def change(self, project=None):
        [status] = self.statuses(project)
        checkout = (project or self.project).checkout(finish_scan=True)
        doubts = [one for one in weigh(checkout, self.text, [status]).doubts if one.contradicts]
        return change_behind(checkout, doubts[0]) if doubts else explain(checkout, status)

    def confirm(self):
        self.anchors = rebind(self.project.checkout(finish_scan=True), self.anchors, self.text)


@pytest.fixture
def note(open_project):
    """note(repo, *anchors, text="...") binds a claim in the repository as it is now."""
    projects = {}

    def note_(repo, *specs, text=""):
        if repo.root not in projects:
            projects[repo.root] = open_project(repo)
        return Note(projects[repo.root], text, specs)

    return note_
