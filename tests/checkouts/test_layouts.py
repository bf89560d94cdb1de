"""Checkouts as people really have them. What can't be seen from here is neither gone nor current."""

import os
import sys
import unicodedata

import pytest

from memorix import api
from memorix.core.errors import MemorixError
from memorix.knowledge.documents.checking import check_documents

POOL = "def acquire(pool, timeout=30):\n    return pool.take(timeout, retries=3)\n"
CART = "def total(cart):\n    return sum(line.price for line in cart.lines)\n"
FILES = {"db/pool.py": POOL, "shop/cart.py": CART}
ANCHORS = ("db/pool.py::acquire", "db/pool.py", "db")
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d' * 32}\nsize 74\n"
posix_only = pytest.mark.skipif(os.name != "posix", reason="Windows has no such names or links")


def remember(project, anchors=ANCHORS):
    texts = ("Connections are scarce.", "Nobody may block here.", "Ask the storage team first.")
    for text, anchor in zip(texts, anchors, strict=False):
        api.remember(project, text, anchors=[anchor])


def states(project):
    return [claim["freshness"] for claim in api.check(project)["claims"]]


@pytest.fixture
def known(make_repo, open_project):
    repo = make_repo(FILES)
    project = open_project(repo)
    remember(project)
    return repo, project


def add_submodule(repo, make_repo):
    library = make_repo({"pool.py": POOL}, name="library")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "db")
    repo.commit("Use the library")


def test_a_sparse_checkout_hides_a_symbol_a_file_and_a_folder_alike(known):
    repo, project = known
    repo.git("sparse-checkout", "set", "--sparse-index", "shop")
    assert states(project) == ["unknown"] * 3
    repo.git("sparse-checkout", "set", "db")  # as many files as before
    assert states(project) == ["current"] * 3
    assert api.context(project, "acquire ignores its timeout")["start"][0]["path"] == "db/pool.py"


def test_code_that_moved_out_of_a_sparse_checkout_is_not_gone(known):
    repo, project = known
    repo.git("mv", "db", "storage")
    repo.commit()
    repo.git("sparse-checkout", "set", "shop")
    assert states(project) == ["unknown"] * 3
    repo.git("sparse-checkout", "disable")
    assert states(project) == ["moved"] * 3


def test_code_deleted_inside_a_sparse_checkout_is_gone(known):
    repo, project = known
    repo.git("sparse-checkout", "set", "db")
    repo.commit(files={"db/pool.py": None})
    assert states(project) == ["gone"] * 3


@pytest.mark.parametrize("initialised", [True, False])
def test_code_that_became_a_submodule_is_unknown(known, make_repo, initialised):
    repo, project = known
    repo.git("rm", "-rq", "db")
    add_submodule(repo, make_repo)
    if not initialised:
        repo.git("submodule", "deinit", "-q", "-f", "db")
    assert states(project) == ["unknown"] * 3


def test_code_that_became_a_repository_of_its_own_is_unknown(known):
    repo, project = known
    repo.git("rm", "-rq", "--cached", "db")
    repo.git("commit", "-qm", "Split off db")
    repo.git("init", "-q", "db")
    assert states(project) == ["unknown"] * 3


def test_code_that_git_now_ignores_is_unknown(known):
    repo, project = known
    repo.git("rm", "-rq", "--cached", "db")
    repo.commit(files={".gitignore": "db/\n"})
    assert states(project) == ["unknown"] * 3


@pytest.mark.parametrize("cause", ["submodule", "sparse checkout", "nested repository"])
def test_an_anchor_out_of_sight_is_refused_with_the_cause_and_imported_as_unknown(
    make_repo, open_project, cause
):
    repo = make_repo(FILES if cause == "sparse checkout" else {"shop/cart.py": CART})
    if cause == "submodule":
        add_submodule(repo, make_repo)
    elif cause == "sparse checkout":
        repo.git("sparse-checkout", "set", "shop")
    else:
        make_repo({"pool.py": POOL}, name="project/db")
    project = open_project(repo)
    for anchor in ANCHORS:
        with pytest.raises(MemorixError, match=cause):
            api.remember(project, "Connections are scarce.", anchors=[anchor])
    cautions = api.context(project, "Mend db/pool.py.")["cautions"]
    said = [] if cause == "submodule" else [f"db/pool.py was not searched: {cause}."]
    assert [caution["text"] for caution in cautions] == said
    repo.memorix("import", "-", stdin='{"text": "Scarce.", "anchors": ["db/pool.py::acquire"]}')
    assert states(project) == ["unknown"]


def test_an_anchor_is_not_bound_to_a_namesake_of_a_file_that_is_not_checked_out(make_repo, open_project):
    repo = make_repo({**FILES, "shop/db/pool.py": POOL})
    repo.git("sparse-checkout", "set", "shop")
    with pytest.raises(MemorixError, match="sparse checkout"):
        api.remember(open_project(repo), "Connections are scarce.", anchors=["db/pool.py"])


def test_a_worktree_inside_the_project_is_no_part_of_it(known, open_project):
    repo, project = known
    repo.git("worktree", "add", "-q", ".worktrees/fix")
    repo.replace(".worktrees/fix/db/pool.py", "30", "60")
    workset = api.context(project, "acquire ignores its timeout")
    assert [start["path"] for start in workset["start"]] == ["db/pool.py"]
    assert workset["snapshot"]["worktree"] == "clean"
    assert states(project) == ["current"] * 3
    with api.Project(repo.root / ".worktrees/fix/db") as inner:
        assert sorted(states(inner)) == ["changed", "current", "current"]


def test_an_lfs_pointer_says_nothing_about_the_file_that_it_stands_for(known):
    repo, project = known
    repo.commit(files={"db/pool.py": POINTER})
    assert states(project).count("unknown") == 2  # the folder is there
    assert not api.context(project, "the oid sha256 and size of a version")["start"]


def test_a_clone_knows_its_lfs_files_once_it_has_fetched_them(make_repo, open_project, need_tool):
    need_tool("git-lfs")
    repo = make_repo()
    repo.git("lfs", "install", "--local")
    repo.commit(files={**FILES, ".gitattributes": "db/* filter=lfs\n"})
    remember(open_project(repo), ANCHORS[:1])
    repo.commit(files={"db/pool.py": POOL + CART})
    clone = make_repo(name="clone", git=False)
    clone.git("clone", "-q", str(repo.root), ".")
    project = open_project(clone)
    assert states(project) == ["unknown"]
    clone.git("lfs", "install", "--local")
    clone.git("lfs", "pull")
    os.utime(clone.root / "db/pool.py", (1, 1))
    assert states(project) == ["current"]


def test_a_file_anchored_as_an_lfs_pointer_is_not_changed_by_being_fetched(make_repo, open_project):
    repo = make_repo({"db/pool.py": POINTER})
    project = open_project(repo)
    remember(project, ["db/pool.py"])
    repo.write({"db/pool.py": POOL})
    assert states(project) == ["current"]


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clone_is_judged_with_what_it_has(known, make_repo, open_project, kind):
    repo, project = known
    api.remember(project, "Totals leave out the tax.", anchors=["shop/cart.py::total"])
    repo.git("branch", "old")
    repo.commit("Fix totals, which left out the tax", {"shop/cart.py": CART.replace("price", "gross")})
    repo.write({"lib/README": ""})
    repo.git("mv", "db", "lib")
    repo.commit()
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = make_repo(name="clone", git=False)
    clone.git("clone", "-q", f"--filter={kind}", repo.root.as_uri(), ".")
    packs = sorted((clone.root / ".git/objects/pack").iterdir())
    cloned = open_project(clone)
    assert sorted(states(cloned)) == ["changed", "moved", "moved", "moved"]
    workset = api.context(cloned, "total leaves out the tax")
    assert workset["start"][0]["path"] == "shop/cart.py"
    assert [caution["kind"] for caution in workset["cautions"]] == ["stale"]
    clone.memorix("knowledge", "ingest")
    assert sorted((clone.root / ".git/objects/pack").iterdir()) == packs


def test_claims_follow_code_in_a_sha256_repository(make_repo, open_project):
    repo = make_repo(FILES, git=False)
    repo.git("init", "-q", "--object-format=sha256")
    project = open_project(repo)
    remember(project, ANCHORS[:2])  # before the first commit
    repo.commit()
    api.remember(project, "Ask the storage team first.", anchors=["db"])
    repo.git("mv", "db", "storage")
    repo.commit()
    assert states(project) == ["moved"] * 3


@posix_only
@pytest.mark.parametrize("target", ["db", "../outside", "/nowhere"])
def test_a_folder_that_became_a_link_is_not_read_through(known, make_repo, target):
    repo, project = known
    make_repo({"pool.py": POOL}, name="outside", git=False)
    repo.git("rm", "-rq", "db")
    (repo.root / "db").symlink_to(target)
    assert states(project) == ["unknown"] * 3
    repo.commit()
    assert states(project) == ["unknown"] * 3
    assert not api.context(project, "acquire ignores its timeout in db/pool.py")["start"]


def test_a_rename_of_letter_case_alone_is_a_move(known):
    repo, project = known
    repo.git("mv", "db", "between")
    repo.git("mv", "between", "DB")
    assert states(project) == ["moved"] * 3


@pytest.mark.parametrize(
    "name",
    [
        "my db/the pool.py",
        unicodedata.normalize("NFC", "dépôt/réserve.py"),
        unicodedata.normalize("NFD", "dépôt/réserve.py"),
        "-rf/--help.py",
        "[id]/(pool) #1.py",
        "/".join(["deep"] * 40) + "/pool.py",
        *(
            pytest.param(name, marks=posix_only)
            for name in ("new\nline/po\nol.py", "a\\b/c\\d.py", ":(top)/*.py", "db/pool.py\r.py", "a::b/c.py")
        ),
        pytest.param(
            "caf\udce9/p\udcf6ol.py",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="needs raw names"),
        ),
    ],
    ids=ascii,
)
def test_a_file_of_any_name_is_found_anchored_and_judged(make_repo, open_project, name):
    repo = make_repo({name: POOL, "shop/cart.py": CART})
    project = open_project(repo)
    remember(project, [f"{name}::acquire", name, name.rpartition("/")[0]])
    assert states(project) == ["current"] * 3
    assert [start["path"] for start in api.context(project, "acquire ignores its timeout")["start"]] == [name]
    repo.commit("Wait longer", {name: POOL.replace("30", "60")})
    assert sorted(states(project)) == ["changed", "current", "current"]
    assert "`30` became `60`" in api.context(project, "acquire: connections are scarce")["prompt"]
    assert len(repo.json("check")["claims"]) == 3
    repo.commit(files={name: None})
    assert states(project) == ["gone"] * 3


@pytest.mark.parametrize(("on_disk", "typed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_accents_are_matched_however_they_are_composed(make_repo, open_project, on_disk, typed):
    repo = make_repo({unicodedata.normalize(on_disk, "dépôt/réserve.py"): POOL, "shop/cart.py": CART})
    project = open_project(repo)
    file = unicodedata.normalize(typed, "dépôt/réserve.py")
    remember(project, [f"{file}::acquire", file, file.partition("/")[0]])
    assert states(project) == ["current"] * 3
    assert api.context(project, f"Tidy {file}")["start"]


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-8-sig"])
def test_saving_source_in_another_encoding_changes_nothing(make_repo, open_project, encoding):
    source = POOL.replace("retries=3", "label='réserve'")
    repo = make_repo({"db/pool.py": source})
    project = open_project(repo)
    remember(project)
    repo.commit(files={"db/pool.py": source.replace("\n", "\r\n").encode(encoding)})
    assert states(project) == ["current"] * 3
    repo.write({"db/pool.py": source.replace("é", "è").encode(encoding)})
    assert sorted(states(project)) == ["changed", "current", "current"]


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("deep.py", "def acquire():\n    return " + "[" * 3000 + "30" + "]" * 3000 + "\n"),
        ("deep.js", "function acquire() {" + "if (a) {" * 3000 + "f(30)" + "}" * 3000 + "}\n"),
        ("deep.json", '{"acquire": ' + '{"a": ' * 3000 + "30" + "}" * 3001),
        ("app.js", "function acquire(){return 30};" + "".join(f"var v{n}=g(a);" for n in range(2000))),
    ],
    ids=lambda value: value[:9],
)
def test_minified_and_deeply_nested_code_is_judged(make_repo, open_project, name, source):
    repo = make_repo({name: source})
    project = open_project(repo)
    remember(project, [f"{name}::acquire"])
    assert states(project) == ["current"]
    repo.commit(files={name: source.replace("30", "60", 1)})
    assert states(project) == ["changed"]
    assert api.context(project, "acquire: connections are scarce")["cautions"]


def test_documents_pages_and_workflows_may_name_what_is_not_checked_out(make_repo, open_project):
    said = "Call `acquire_slot()` of `db/pool.py`, see [it](/db/pool.py), then run `make migrate`.\n"
    head = "---\nid: {}\ntitle: Pool\n{}: [{}db/pool.py]\n---\n\n"
    repo = make_repo(
        {
            **FILES,
            "db/slots.py": "def acquire_slot(): pass\n",
            "db/Makefile": "migrate:\n\ttrue\n",
            "AGENTS.md": said,
            "db/AGENTS.md": "- Never hold a connection across a retry, because the pool deadlocks.\n",
        }
    )
    project = open_project(repo)
    api.init_workspace(project, "kb")
    repo.commit(
        files={
            "kb/pages/pool.md": head.format("page:pool", "evidenceRefs", "code:") + "[It](../../db/pool.py)",
            "kb/workflows/pool.md": head.format("pool", "codeRefs", "") + "Do it.",
        }
    )
    assert api.ingest(project)["claims"]
    claims = len(states(project))
    repo.git("sparse-checkout", "set", "shop", "kb")
    assert check_documents(project, ["AGENTS.md"])["findings"] == []
    assert [one for one in api.lint_wiki(project)["findings"] if "db/pool.py" in one["message"]] == []
    assert api.ingest(project)["counts"]["retired"] == 0
    assert len(states(project)) == claims
    repo.git("sparse-checkout", "disable")
    repo.git("rm", "-rq", "db")
    assert len(check_documents(project, ["AGENTS.md"])["findings"]) >= 3
    assert len([one for one in api.lint_wiki(project)["findings"] if "db/pool.py" in one["message"]]) >= 3
