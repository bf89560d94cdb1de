import textwrap

import pytest

from memorix import api
from memorix.knowledge.claims.curation import dispute, resolve, revise
from memorix.knowledge.workspace import markdown_files

HEAD = "---\nid: mine\ntitle: Mine\n{}---\n"


def own_findings(wiki, text):
    wiki.write("pages/mine.md", text)
    wiki.compile()
    return [one for one in wiki.findings() if one["path"].endswith("mine.md")]


def test_a_page_needs_only_an_id_and_a_title_and_a_link_to_it(wiki):
    wiki.write("pages/mine.md", HEAD.format("") + "[itself](mine.md)\n")
    assert [(one["rule"], one["severity"]) for one in wiki.findings()] == [("orphan-page", "warning")]
    wiki.compile()
    assert wiki.findings() == []


def test_links_that_work_and_text_that_is_no_link_pass(wiki):
    wiki.write("pages/a (b).md", "---\nid: 1.10\ntitle: no\nclaimIds: null\n---\nÜber uns\n===\n")
    body = """
        # Mine
        [a](code/db.md#watch-out) [b](<a (b).md>) [c](a%20(b).md#über-uns "Title") [d](#mine) [e](code)
        [[db]] [[Code/DB|the pool]] [[db#Watch out]] [[#Mine]] [f](https://example.com/x) [g](/app/db.py#L3)
        `[h](gone.md)` \\[i\\](gone.md) <!-- [j](gone.md) -->
        ~~~
        [k](gone.md)
        ~~~
    """
    assert own_findings(wiki, HEAD.format("") + textwrap.dedent(body)) == wiki.findings() == []


@pytest.mark.parametrize(
    ("link", "target", "fix"),
    [
        ("[a](gone.md)", "gone.md", "Correct the link, or remove it."),
        ("[a](db.md)", "db.md", "Link to code/db.md."),
        ("[a](Risks.md)", "Risks.md", "Link to risks.md."),
        ("[[decisons|why]]", "decisons", "Link to pages/decisions."),
        ("![a](pool.png)", "pool.png", "Correct the link, or remove it."),
        ("[a]: gone.md", "gone.md", "Correct the link, or remove it."),
        ("[a](risks.md#nothing)", "risks.md#nothing", "Correct the link, or remove it."),
    ],
)
def test_a_broken_link_has_its_line_target_and_fix(wiki, link, target, fix):
    (finding,) = own_findings(wiki, HEAD.format("") + f"\n{link}\n")
    assert (finding["rule"], finding["line"], finding["fix"]) == ("broken-link", 6, fix)
    assert target in finding["message"]


@pytest.mark.parametrize(
    ("text", "rule", "line", "words"),
    [
        ("# Mine\n", "malformed-frontmatter", 1, "no id or title"),
        ("---\nid: mine\ntitle: Mine\n", "malformed-frontmatter", 1, "never closed"),
        ("---\nid: mine\ntitle: a: b\n---\n", "malformed-frontmatter", 3, "not valid YAML"),
        ("---\nid: page:db\ntitle: Mine\n---\n", "malformed-frontmatter", 2, "also that of pages/code/db.md"),
        (HEAD.format("status: done\n"), "malformed-frontmatter", 4, "is done"),
        (HEAD.format("tags: {a: b}\n"), "malformed-frontmatter", 4, "not a list"),
        (HEAD.format("") + "<!-- memorix:generated -->\n", "malformed-zone", 5, "no end"),
        (HEAD.format("kind: decision\n"), "missing-evidence", 4, "no evidence"),
        (HEAD.format("claimIds:\n  - zzzz9999\n"), "missing-evidence", 5, "zzzz9999"),
        (HEAD.format("evidenceRefs: [code:app/old.py]\n"), "missing-evidence", 4, "app/old.py"),
        (HEAD.format("evidenceRefs: ['app/db.py::Pool.drain']\n"), "missing-evidence", 4, "Pool.drain"),
    ],
)
def test_a_fault_has_its_rule_and_line(wiki, text, rule, line, words):
    (finding,) = own_findings(wiki, text)
    assert (finding["rule"], finding["line"]) == (rule, line)
    assert words in finding["message"] and finding["fix"]


def test_a_page_that_rests_on_a_superseded_claim_is_told_its_successor(wiki):
    new = revise(wiki.project, wiki.ids["invoice"], "Totals are decimals.")["id"]
    (finding,) = own_findings(wiki, HEAD.format(f"claimIds: [{wiki.ids['invoice']}]\n"))
    assert (finding["rule"], finding["severity"], finding["line"]) == ("superseded-claim", "error", 4)
    assert new[:8] in finding["message"]


def test_a_stale_statement_is_an_error_until_the_page_says_so(wiki):
    wiki.change_the_timeout()
    before = wiki.bytes()
    (finding,) = (one for one in wiki.findings() if one["path"].endswith("db.md"))
    assert (finding["rule"], finding["severity"]) == ("stale-snapshot", "error")
    assert "30 seconds" in wiki.read().split("\n")[finding["line"] - 1]
    assert wiki.bytes() == before
    wiki.compile()
    assert wiki.findings() == []


def test_a_conflict_is_reported_until_it_is_resolved(wiki):
    dispute(wiki.project, wiki.ids["branches"], reason="They branch from main.")

    def severities():
        return {one["severity"] for one in wiki.findings() if one["rule"] == "unresolved-conflict"}

    assert severities() == {"error"}
    wiki.compile()
    assert severities() == {"warning"}
    resolve(wiki.project, wiki.ids["branches"], reason="Asked.")
    assert severities() == set()


def test_the_command_exits_1_on_errors_only(versioned):
    repo = versioned.repo
    versioned.write("pages/mine.md", HEAD.format(""))
    assert repo.json("knowledge", "lint")["findings"][0]["rule"] == "orphan-page"
    versioned.write("pages/mine.md", HEAD.format("") + "[a](gone.md)")
    printed = repo.memorix("knowledge", "lint", status=1).stdout
    assert "docs/kb/pages/mine.md:5: error: The link to gone.md leads nowhere. [broken-link]" in printed


def test_a_page_that_is_as_compiled_is_opened_only_once_it_is_due(wiki, monkeypatch):
    opened, read = [], markdown_files.read
    monkeypatch.setattr(markdown_files, "read", lambda path: opened.append(path.name) or read(path))
    assert wiki.findings() == []
    assert "db.md" not in opened

    api.remember(wiki.project, "Only one thread may close it.", ["app/db.py::Pool.close"])
    assert [one["rule"] for one in wiki.findings() if one["path"].endswith("db.md")] == ["stale-snapshot"]
