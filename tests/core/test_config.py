import re
from pathlib import Path

import pytest

import memorix
from memorix.core.config import VARIABLES, config_notices, load_settings

pytestmark = pytest.mark.quick

CONFIG = '[codegraph]\nexclude_patterns = ["legacy/"]\nmax_file_bytes = 500\n'


@pytest.mark.parametrize(
    "content",
    [
        CONFIG.encode(),
        CONFIG.encode("utf-8-sig"),
        CONFIG.replace("\n", "\r\n").encode("utf-16"),
        b'[CodeGraph]\nExclude_Patterns = "legacy/"\nmax_file_bytes = "500"\n',
    ],
)
def test_settings_are_read_however_they_were_saved(tmp_path, content):
    (tmp_path / "memorix.toml").write_bytes(content)
    settings = load_settings(tmp_path)
    assert (settings.exclude_patterns, settings.max_file_bytes) == (("legacy/",), 500)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[codegraph]\nmax_files = -1\n", "line 2: [codegraph] max_files is -1. Make it a positive"),
        ("\n<<<<<<< HEAD\n", "line 2: not valid TOML"),
        ("\n<<<<<<< HEAD\n=======\n>>>>>>> theirs\n", "line 2: a merge is unfinished"),
        ("[hooks]\nbudget = [\n", "line 2: not valid TOML"),
        ("a = " + "[" * 5000, "nested too deep"),
    ],
    ids=range(5),
)
def test_a_bad_setting_names_its_line_and_cause(tmp_path, content, message):
    (tmp_path / "memorix.toml").write_text(content)
    (fault,) = load_settings(tmp_path).faults
    assert fault.startswith("memorix.toml") and message in fault


def test_what_can_be_made_out_of_a_broken_file_still_applies(tmp_path):
    (tmp_path / "memorix.toml").write_text(
        "[project]\nenabled = False  # for now\nnonsense\n[codegraph\n"
        "exclude_patterns = [\n  'legacy\\**',\n]\n"
        "<<<<<<< HEAD\nmax_files = 5\n=======\nmax_files = 6\n>>>>>>> theirs\n[knowledge]\npath = docs/kb\n"
    )
    found = load_settings(tmp_path)
    assert (found.enabled, found.exclude_patterns, found.max_files) == (False, ("legacy/**",), 5)
    assert (found.workspace, found.lost) == ("docs/kb", ())


@pytest.mark.parametrize(
    "content",
    [
        "[project]\nenabled = flase\n",
        '[project]\nenabled = "nope"\n',
        "[project]\nenable = false\n",
        "[project]\ndisabled = true  # a client's code\n",
        "[projet]\nenabled = false\n",
        "enabled = false\r\n",
        "[project]\nenabled = false\n" + "#" * 1_000_000,
    ],
    ids=range(7),
)
def test_a_mistake_in_switching_it_off_leaves_it_off_and_says_so(tmp_path, content):
    (tmp_path / "memorix.toml").write_text(content)
    found = load_settings(tmp_path)
    assert not found.enabled and "the hooks and the tools are off" in found.faults[0]


@pytest.mark.parametrize(
    "content",
    [
        "[project]\nenable = true\n",
        "[project]\nenabled = true\nenable = false\n",
        "[embedding]\nenabled = false\n",
        "[codegraph]\nenabled = false\n",
        "[hooks]\nbudget = [\n",
    ],
)
def test_another_mistake_leaves_it_on(tmp_path, content):
    (tmp_path / "memorix.toml").write_text(content)
    assert load_settings(tmp_path).enabled


@pytest.mark.parametrize(
    "written",
    [
        '["/my old/", 2024]',
        '["./my old/", "2024"]',
        "['.\\my old\\', 2024/]",
        '["/my old/" "2024"]',
        '[\n  # the first\n  "/my old/",  # why\n  "2024\n]',
        '["/my old/", "2024"',
    ],
)
def test_exclusions_outlast_a_slip_in_their_list(tmp_path, written):
    (tmp_path / "memorix.toml").write_text(
        f"[codegraph]\nexclude_patterns = {written}\n\n[hooks]\nbudget = 9\n"
    )
    assert [one.rstrip("/") for one in load_settings(tmp_path).exclude_patterns] == ["/my old", "2024"]


def notices(folder, content):
    (folder / "memorix.toml").write_text(content)
    load_settings(folder)
    return config_notices(folder)


@pytest.mark.parametrize(
    ("content", "name", "hint"),
    [
        (
            "[codegraph]\nmaxFileBytes = 5",
            "[codegraph] maxFileBytes",
            "Did you mean [codegraph] max_file_bytes?",
        ),
        ("[codegraph]\nexclude = []", "[codegraph] exclude", "Did you mean [codegraph] exclude_patterns?"),
        ("[code_graph]\nmax_files = 5", "[code_graph]", "Did you mean [codegraph]?"),
        ("[project]\npath = 'docs'", "[project] path", "Did you mean [knowledge] path?"),
        ("enabled = false", "enabled", "Did you mean [project] enabled?"),
        ("[[knowledge]]\npath = 'docs'", "knowledge", "Did you mean [knowledge]?"),
        ("[knowledge]\ncolour = 1", "[knowledge] colour", "Its keys are path."),
        ('["zzz\\u001b[2J"]', "[zzz]", "The tables are [project], [codegraph]"),
    ],
)
def test_an_unknown_table_or_key_gets_a_suggestion(tmp_path, content, name, hint):
    ((text, is_mistake),) = notices(tmp_path, content)
    assert is_mistake and text.startswith(f"{name} is not a setting, and is ignored. {hint}")


def test_the_typescript_settings_load_with_one_notice_that_shows_no_value(tmp_path):
    content = (
        '[memory]\ninject = "full"\n[memory.llm]\napi_key = "hunter2"\n[git]\nexclude_patterns = ["*.lock"]\n'
        "[codegraph]\nmax_file_bytes = 500\nexternal_timeout_ms = 100\n"
    )
    ignored = "Ignoring the TypeScript Memorix's settings: [memory], [git], [codegraph] external_timeout_ms."
    assert notices(tmp_path, content) == [(ignored, False)]
    settings = load_settings(tmp_path)
    assert (settings.max_file_bytes, settings.exclude_patterns) == (500, ())


def test_known_keys_get_no_notice_in_any_case(tmp_path):
    assert notices(tmp_path, "[CodeGraph]\nMax_Files = 5\n[project]\nenabled = true\n") == []


def test_every_variable_that_the_source_names_is_documented():
    source = "".join(path.read_text("utf-8") for path in Path(memorix.__file__).parent.rglob("*.py"))
    assert set(re.findall(r"\bMEMORIX_[A-Z_]+", source)) <= set(VARIABLES)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("max_files =\xa0500", "column 12 has the no-break space"),
        ("max_files\u3000= 500", "column 10 has the ideographic space"),
        ("exclude_patterns = [“legacy/”]", "column 21 has the left double quotation mark"),
    ],
)
def test_a_character_that_only_looks_right_is_named(tmp_path, line, cause):
    (tmp_path / "memorix.toml").write_text(f"[codegraph]\n{line}\n", encoding="utf-8")
    assert load_settings(tmp_path, {}).faults == (
        f"memorix.toml, line 2: not valid TOML: {cause}. Correct that line.",
    )
