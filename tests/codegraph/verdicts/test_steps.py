"""Refactorings are seen through in each language, and no text can break the comparison."""

import random

import pytest

from memorix.codegraph.verdicts.bearing import Scope, Weighing
from memorix.codegraph.verdicts.reading import Reading
from memorix.codegraph.verdicts.refactorings import Draft
from memorix.codegraph.verdicts.steps import is_code, steps_of

CLAIM = "A stale entry is evicted after 30 seconds, unless it is pinned."
BODY = " {\n  %s = now() - entry.born;\n  if (!entry.pinned && age > 30) {\n    evict(entry);\n  }\n}\n"
CODE = {
    "a.py": "def sweep(entry):\n  age = now() - entry.born\n  if not entry.pinned and age > 30:\n    evict()",
    "a.rb": "def sweep(entry)\n  age = now - entry.born\n  evict(entry) if !entry.pinned? && age > 30\nend\n",
    "a.ts": "function sweep(entry: Entry): void" + BODY % "const age",
    "a.go": "func (c *Cache) Sweep(entry Entry)" + (BODY % "age").replace(" =", " :="),
    "a.rs": "#[inline]\npub fn sweep(entry: &Entry)" + BODY % "let age",
    "A.java": "@Override\nvoid sweep(final Entry entry)" + BODY % "long age",
    "a.kt": "fun sweep(entry: Entry)" + BODY % "val age",
    "a.php": ("function sweep(entry)" + BODY % "age").replace("age", "$age").replace("entry", "$entry"),
}


def bearing(path, old, new, claim=CLAIM):
    drafts = (Draft(steps_of(path, text.encode()), lambda name: ()) for text in (old, new))
    return Weighing(Reading(claim), *drafts, Scope(True, True, is_code(path))).bearing()


@pytest.mark.parametrize("path", CODE)
def test_a_new_name_or_parameter_bears_on_nothing_but_a_new_value_or_condition_does(path):
    code = CODE[path]

    assert not bearing(path, code, code.replace("age", "elapsed"))
    assert not bearing(path, code, code.replace("entry", "item"), "Evicts after 30 s.")
    assert not bearing(path, code, code.replace("eep(", "eep(tracer, "))
    assert bearing(path, code, code.replace("30", "60")).contradicts
    assert not bearing(path, code, code.replace("!", "").replace("not ", "")).contradicts


PICK = """function pick(job) {
  const proxy = env.HTTPS_PROXY || env.ALL_PROXY
  if (job.draft || /[^a-z]/.test(job.name)) {
    return null
  }
  job.hosts.forEach((host) => {
    dial(host, proxy)
  })
  for (const step of job.steps) {
    report(run(step))
  }
  throw new Error("no host of the job answered")
}
"""
DRAFTS = "A draft job is skipped."


@pytest.mark.parametrize(
    ("claim", "old", "new", "bears"),
    [
        ("HTTPS_PROXY beats ALL_PROXY.", "HTTPS_PROXY || env.ALL", "ALL_PROXY || env.HTTPS", True),
        ("HTTPS_PROXY beats ALL_PROXY.", "env.ALL_PROXY", "env.ALL_PROXY || env.SOCKS", False),
        (DRAFTS, "job.draft ||", "job.paused || job.draft ||", False),
        (DRAFTS, "job.draft ||", "job.old && job.draft ||", True),
        ("Only a draft job is skipped.", "job.draft ||", "job.paused || job.draft ||", True),
        ("A job with a digit in its name is skipped.", "[^a-z]", "[^a-z0-9]", True),
        (
            "It dials each host by proxy.",
            "job.hosts.forEach((host) => {",
            "for (const host of job.hosts) {",
            False,
        ),
        ("It runs and reports the steps to the end.", "run(step))", "run(step))\n    if (bad) break", True),
        ("It throws if no host answers.", 'answered")', 'answered in time: " + job.name)', False),
    ],
)
def test_what_a_rewrite_means_depends_on_the_claim(claim, old, new, bears):
    assert old in PICK
    assert bool(bearing("a.js", PICK, PICK.replace(old, new), claim)) == bears


def test_an_empty_function_that_gains_a_body_bears_on_a_claim_that_names_it():
    old = "@Override\nvoid flush() {\n}\n"
    drafts = (
        Draft(steps_of("A.java", text.encode()), lambda name: ())
        for text in (old, old.replace("{", "{\n  out.drain();"))
    )

    assert Weighing(Reading("The writer ignores flush()."), *drafts, Scope(False, False)).bearing()


def test_a_local_is_renamed_though_its_old_name_lives_on_as_a_member_and_in_another_function():
    old = CODE["a.py"].replace("entry.born", "self.age") + "\n\ndef show(elapsed):\n  age = 1\n  return age\n"
    new = old.replace("  age = now", "  elapsed = now").replace("and age", "and elapsed")

    assert not bearing("a.py", old, new)


@pytest.mark.parametrize("path", [*CODE, "a.yaml", "Makefile", "a.md"])
def test_mangled_text_is_compared_without_an_error(path):
    chance = random.Random(path)
    code = CODE.get(path, CODE["a.py"])
    pieces = [*"(){}[]=:,;\"'`#\n!?.", " ", "\n  ", "=>", "let ", "def ", "age", "sweep(", "30", "é", "func "]

    def mangled():
        text = code
        for _ in range(chance.randrange(6)):
            at = chance.randrange(len(text) + 1)
            text = text[:at] + chance.choice(pieces) + text[at + chance.randrange(12) :]
        return text

    for _ in range(60):
        text = mangled()
        bearing(path, mangled(), text)
        assert not bearing(path, text, text)
