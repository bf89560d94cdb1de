"""Edits by key leave the rest of a settings file as it was."""

import json
from pathlib import Path

import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st

from memorix.surfaces.agents.document import Document

pytestmark = pytest.mark.quick

ENTRY = ("servers", "memorix")
words = st.text('ab/"\\#*[]{},=.é', max_size=4)
values = st.recursive(
    st.booleans() | st.integers(-5, 5) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=6,
)
tables = st.dictionaries(words, values, min_size=1, max_size=3)


def edited(name, text, keys=ENTRY, value=None):
    file = Document(Path(name), text)
    file.put(keys, value or {"a": 1})
    return file.text


def without(name, text, keys=ENTRY):
    file = Document(Path(name), text)
    file.remove(keys)
    return file.text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"servers": {"x": 1}}', '{"servers": {"x": 1, "memorix": {"a": 1}}}'),
        (
            '{\n\t"servers": {\n\t\t"x": "http://h" // why\n\t}\n}\n',
            '{\n\t"servers": {\n\t\t"x": "http://h", // why\n\t\t"memorix": {\n\t\t\t"a": 1\n\t\t}\n\t}\n}\n',
        ),
        (
            '/* top */ {\n "servers": {\n  "x": 1.50, /* a */ // b\n  // "y": 2,\n },\n}',
            '/* top */ {\n "servers": {\n  "x": 1.50, /* a */ // b\n  "memorix": {\n   "a": 1\n  },\n'
            '  // "y": 2,\n },\n}',
        ),
        (
            '{\n  "servers": {\n    // none yet\n  }\n}',
            '{\n  "servers": {\n    // none yet\n    "memorix": {\n      "a": 1\n    }\n  }\n}',
        ),
    ],
)
def test_json_keeps_its_comments_commas_and_indentation(before, after):
    assert edited("a.json", before) == after
    assert without("a.json", after) == before


@pytest.mark.parametrize(
    "text", ["", " \n", "// nothing", "{}", '{"servers": null}', '{"servers":1,"servers":{}}']
)
def test_json_with_nothing_in_it_takes_an_entry(text):
    assert Document(Path("a.json"), edited("a.json", text)).get(ENTRY) == {"a": 1}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"a": 1\n"b": 2}', "line 3"),
        ('{"a": 1} x', "Extra data"),
        ("{'a': 1}", "double quotes"),
        ('{"a": 1 /* open', "Expecting"),
        ('{"a": [1,,]}', "Expecting value"),
        ("[]", "not a JSON object"),
        ('{"servers": []}', "`servers` should be a table"),
        pytest.param('{"a":' * 5000, "nested too deeply", id="deep"),
    ],
)
def test_json_that_is_wrong_is_refused_with_the_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        edited("a.json", text)


@given(tables, tables, tables, st.sampled_from([None, 1, 4, "\t"]))
def test_adding_and_removing_gives_back_any_json(top, servers, entry, indent):
    text = json.dumps({**top, "servers": servers}, indent=indent)
    added = edited("a.json", text, value=entry)
    assert json.loads(added) == {**top, "servers": {**servers, "memorix": entry}}
    assert without("a.json", added) == text


@given(tables, st.sampled_from([None, 2]), st.data())
def test_removing_any_json_member_leaves_the_others(table, indent, data):
    key = data.draw(st.sampled_from(list(table)))
    rest = json.loads(without("a.json", json.dumps(table, indent=indent), (key,)))
    assert list(rest.items()) == [pair for pair in table.items() if pair[0] != key]


@pytest.mark.parametrize(
    "before",
    [
        '# mine\n[servers.x] # x\nargs = [\n  "a", # one\n]\n\n[other]\n\n[servers.y]\n# end\n',
        'note = """\n[servers.memorix]\n"""\n',
        "servers.x.command = 'x'\n",
        "[[a]]\nx = 1\n[b]\n[[a]]\nx = 2\n",
    ],
)
def test_toml_takes_a_table_at_its_end(before):
    after = edited("a.toml", before)
    assert after == before + "\n[servers.memorix]\na = 1\n"
    assert without("a.toml", after) == before


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('["servers"."memorix"]\na = 0 # mine\n', '["servers"."memorix"]\na = 1 # mine\n'),
        (
            "[servers.memorix]\nb = 0\n\n[servers.memorix.env]\n",
            "[servers.memorix]\nb = 0\na = 1\n\n[servers.memorix.env]\n",
        ),
        ("[servers]\nmemorix.b = 0\n# next\n[z]\n", "[servers]\nmemorix.b = 0\nmemorix.a = 1\n# next\n[z]\n"),
        ("servers = { memorix = { a = 0 } } # mine\n", "servers = { memorix = { a = 1 } } # mine\n"),
    ],
)
def test_toml_is_edited_however_the_table_is_spelled(before, after):
    assert edited("a.toml", before, (*ENTRY, "a"), 1) == after


def test_a_top_level_toml_key_goes_above_the_tables_and_their_comments():
    assert (
        edited("a.toml", "#:schema x\n# about t\n[t]\n", ("k",), 1) == "#:schema x\nk = 1\n# about t\n[t]\n"
    )


def test_removing_a_toml_table_keeps_the_comment_of_the_next():
    text = "[servers.memorix]\na = 1\n[servers.memorix.env]\nb = 2\n\n# about x\n[servers.x]\n"
    assert without("a.toml", text) == "\n# about x\n[servers.x]\n"


@given(tables, tables, st.booleans())
def test_adding_and_removing_keeps_any_toml(top, servers, inline):
    table = tomlkit.inline_table() if inline else tomlkit.table()
    table.update({key: str(value) for key, value in servers.items()})
    text = tomlkit.dumps({**top, "servers": table})
    before = Document(Path("a.toml"), text).table(())
    added = Document(Path("a.toml"), edited("a.toml", text))
    assert added.table(()) == {**before, "servers": {**before["servers"], "memorix": {"a": 1}}}
    added.remove(ENTRY)
    assert added.table(()) == before
