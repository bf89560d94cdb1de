import pytest

from memorix import api

SERVICE = "export class UserService {\n  findAll() {\n    return this.users.list();\n  }\n}\n"
NOTES = {
    "apps/admin/src/user.service.ts": "UserService.findAll includes suspended accounts.",
    "apps/shop/src/user.service.ts": "UserService.findAll is cached for a minute.",
}


@pytest.fixture
def project(make_repo, open_project):
    project = open_project(make_repo(dict.fromkeys(NOTES, SERVICE)))
    for path, text in NOTES.items():
        api.remember(project, text, [f"{path}::UserService.findAll"])
    return project


@pytest.mark.parametrize("where", ["the admin app", "apps/admin", "apps/admin/src/user.service.ts"])
def test_a_task_on_one_app_gets_only_that_app_s_note(project, where):
    workset = api.context(project, f"Add paging to UserService.findAll in {where}")
    assert [claim["text"] for claim in workset["claims"]] == [NOTES["apps/admin/src/user.service.ts"]]


def test_a_task_that_does_not_say_which_gets_both_with_their_files(project):
    prompt = api.context(project, "Add paging to UserService.findAll")["prompt"]
    assert all(f"{text} (in {path}" in prompt for path, text in NOTES.items())
