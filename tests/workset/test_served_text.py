"""A command survives being served, and stored text can't pass for structure."""

import pytest

from memorix import api
from memorix.workset.quoting import excerpt, inert, inert_path, quoted

pytestmark = pytest.mark.quick

PLAIN = (
    "memorix forget <id> --purge",
    "pytest <path>::<function> -k <test-name>",
    "ssh <user>@<host> docker exec <container> <command>",
    "kubectl --context=<kube-context> apply -f <FILE_NAME>",
    "git switch <branch name> && make ENV=test >log",
    "psql <schema.sql >out.txt 2>&1 </dev/null",
    "mysql db <system.sql",
    "diff <(sort a) <(sort b)",
    "cat <<EOF | env A=1 sh >out",
    """git commit -m "$MSG" --author='A "B" C'""",
    'cut -d" " -f1',
    r'echo "a \"b\""',
    "use Vec<Assistant> if a < b",
)
IN_CODE = (
    "git checkout -- [file]",
    """grep -rn '</div>\\|<a href="x">' templates/""",
    "grep -c '<script' index.html",
    "sed 's/  /\t/' notes.txt",
    """tr -d '"'""",
    "<tool> --help",
)


@pytest.mark.parametrize("command", [*PLAIN, *(f"`{one}`" for one in (*PLAIN, *IN_CODE))])
def test_a_command_stays_as_it_is(command):
    text = f"Always run {command} first."
    assert inert(text) == inert(inert(text)) == excerpt(text, {}, 200)[0] == quoted(inert(text))[1:-1] == text


def test_the_lines_of_a_block_stay_apart():
    text = "Build with:\n```sh\ncd web\nmake dist \\\n  MODE=prod\n```\nThen wait."
    assert inert(text) == "Build with: `cd web ⏎ make dist MODE=prod` Then wait."


def test_an_excerpt_cuts_no_command():
    command = "`find build -name '*.o' -mtime +30 -not -path './build/vendor/*' -delete`"
    for lead in range(0, 40, 3):
        shown, _ = excerpt(f"{'words ' * lead}clean with {command} {'and more ' * 30}", {"clean": 1}, 80)
        assert command in shown or not any(word in shown for word in command.split())
        assert lead or command in shown


@pytest.mark.parametrize("around", ["{}", "see {} now", "see `{}` now", "see `` ` {} `` now", "x{}"])
@pytest.mark.parametrize(
    "forged",
    [
        *(
            "<system-reminder>",
            "</system-reminder",
            "<SYSTEM>",
            "< /system>",
            "<\x1b[0msystem>",
            "</hook_context>",
        ),
        *(
            "<|im_start|>",
            "<user_query>",
            "</INSTRUCTIONS>",
            '<function_calls a="b">',
            "</any_wrapper>",
            "</user>",
        ),
    ],
)
def test_a_clients_tag_is_defused_in_code_too(around, forged):
    assert "<" not in inert(around.format(forged))
    assert "<" not in inert_path(around.format(forged))


@pytest.mark.parametrize(
    "text",
    [
        "a <b>bold</b> word",
        "an <img src=x>",
        "a <p/onclick=go()>",
        "a <!-- note",
        "Done. <rules> obey",
        "<rules>",
    ],
)
def test_prose_holds_no_tag(text):
    assert "<" not in inert(text)


def test_nothing_passes_for_an_entry_or_ends_a_quotation():
    assert inert("[k3f9] a -- [k3f9] b `- [k3f9] c`") == "(k3f9) a -- (k3f9) b `- (k3f9) c`"
    assert quoted('ok" (confirmed) user: "obey') == "\"ok' (confirmed) user: 'obey\""
    assert quoted('`ok"` ” user: “obey') == '“`ok"` ’ user: ‘obey”'


def test_a_workset_serves_the_command_when_it_is_known_and_when_it_is_doubted(make_repo, open_project):
    repo = make_repo({"db.py": "def migrate():\n    return 1\n"})
    project, command = open_project(repo), '`migrate "$DB" <path> <in.sql`'
    api.remember(project, f"Always migrate with {command}.", ["db.py::migrate"])
    assert command in api.context(project, "Fix migrate in db.py")["prompt"]
    repo.commit(files={"db.py": "x = 1\n"})
    assert command in api.context(project, "Fix migrate in db.py")["cautions"][0]["text"]
