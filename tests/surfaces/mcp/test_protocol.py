import json
import re

import pytest
from mcp import Client
from mcp_types import Tool

from memorix.core.errors import MemorixError
from memorix.surfaces.mcp import build_server
from memorix.surfaces.mcp.tools import coerced

pytestmark = pytest.mark.anyio

CLAIM = "Pool.acquire gives up after 30 seconds."
KEYWORDS = {"type", "description", "enum", "items", "properties", "required"}
TYPES = ("string", "integer", "number", "boolean", "array", "object")
PROBE = Tool(
    name="probe",
    input_schema={
        "type": "object",
        "properties": {
            **{kind: {"type": kind} for kind in ("string", "integer", "number", "boolean")},
            "choice": {"type": "string", "enum": ["how-it-works", "claim_list"]},
            "texts": {"type": "array", "items": {"type": "string"}},
            "numbers": {"type": "array", "items": {"type": "integer"}},
            "rows": {"type": "array", "items": {"type": "object", "properties": {"n": {"type": "integer"}}}},
        },
    },
)


def lint(schema):
    assert schema.keys() <= KEYWORDS and schema["type"] in TYPES, schema
    assert ("items" in schema) == (schema["type"] == "array"), schema
    assert ("properties" in schema) == (schema["type"] == "object"), schema
    assert "enum" not in schema or (schema["type"] == "string" and all(schema["enum"])), schema
    properties = schema.get("properties", {})
    assert set(schema.get("required", ())) <= properties.keys()
    assert all(re.fullmatch(r"[A-Za-z_]{1,64}", name) for name in properties)
    for part in (*properties.values(), *filter(None, [schema.get("items")])):
        lint(part)


@pytest.mark.parametrize("profile", [None, "micro", "lite", "team", "full"])
async def test_every_tool_has_a_plain_schema_a_title_and_its_hints(tmp_path, profile):
    async with Client(build_server(tmp_path, profile)) as client:
        tools = (await client.list_tools()).tools
    assert len({tool.name for tool in tools}) == len({tool.title for tool in tools}) == len(tools) >= 2
    for tool in tools:
        lint(tool.input_schema)
        assert re.fullmatch(r"[a-z_]{1,64}", f"mcp__memorix__{tool.name}")
        assert tool.title and 0 < len(tool.description) <= 2048 and tool.output_schema is None
        assert "project" in tool.input_schema["properties"]
        hints = tool.annotations
        assert hints.open_world_hint is False
        assert hints.read_only_hint or hints.destructive_hint is not None, tool.name


@pytest.mark.parametrize(
    ("name", "given", "meant"),
    [
        ("texts", '["a","b"]', ["a", "b"]),
        ("texts", "[slug]/page.tsx", ["[slug]/page.tsx"]),
        ("texts", ["[1]", 2, None], ["[1]", "2"]),
        ("texts", "12", ["12"]),
        ("numbers", '[1, "2", "k3f9"]', [1, 2, "k3f9"]),
        ("numbers", "3", [3]),
        ("rows", '[{"n": "1"}]', [{"n": 1}]),
        ("rows", '{"n": 1}', [{"n": 1}]),
        ("integer", " 5 ", 5),
        ("integer", 5.0, 5),
        ("number", "0.5", 0.5),
        ("boolean", "True", True),
        ("boolean", "false", False),
        ("string", '{"a":1}', '{"a":1}'),
        ("string", "null", "null"),
        ("string", {"a": 1}, '{"a": 1}'),
        ("string", 404, "404"),
        ("choice", "How it works", "how-it-works"),
        ("choice", "claim-list", "claim_list"),
        ("undeclared", "[1]", "[1]"),
    ],
)
def test_an_argument_takes_its_declared_type(name, given, meant):
    assert json.dumps(coerced(PROBE, {name: given})) == json.dumps({name: meant})


def test_an_argument_filled_with_nothing_is_left_out():
    nothing = {"string": "", "integer": "null", "number": " ", "boolean": None, "texts": "[]", "rows": ""}
    assert coerced(PROBE, nothing) == {}


@pytest.mark.parametrize(
    ("name", "given"),
    [("integer", "lots"), ("integer", "1.5"), ("integer", True), ("integer", "NaN"), ("boolean", "maybe")],
)
def test_an_argument_of_no_such_type_is_told_the_type(name, given):
    with pytest.raises(MemorixError, match=f"`{name}` as (a whole number|true or false)"):
        coerced(PROBE, {name: given})


async def test_no_tool_fails_obscurely_on_missing_or_odd_arguments(repo):
    async with Client(build_server(repo.root, "full")) as client:
        for tool in (await client.list_tools()).tools:
            schema = tool.input_schema
            bare = await client.call_tool(tool.name, {})
            if required := schema.get("required"):
                assert bare.is_error and f"`{required[0]}`" in bare.content[0].text, tool.name
            names = schema["properties"].keys() - {"project", "projectRoot"}
            for odd in ("x", -1, [[{"x": None}]], {"x": []}):
                result = await client.call_tool(tool.name, dict.fromkeys(required or names, odd))
                assert "Unexpected" not in result.content[0].text, (tool.name, odd)


@pytest.mark.parametrize(
    ("name", "why"),
    [("team_task", "left out on purpose"), ("read_graph", "`--mode full`"), ("recall", "no tool 'recall'")],
)
async def test_a_tool_that_is_not_listed_is_explained(tmp_path, name, why):
    async with Client(build_server(tmp_path, "lite")) as client:
        result = await client.call_tool(name, {})
    assert result.is_error and why in result.content[0].text and "memorix_store" in result.content[0].text


def test_each_handshake_version_is_served(repo, start):
    versions = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
    for version, wire in [(version, start(repo.root)) for version in versions]:
        hello = wire.greet(version)
        assert hello["protocolVersion"] == version
        assert {"tools", "resources", "prompts"} <= hello["capabilities"].keys()
        wire.process.stdin.write(b"not JSON\n")
        assert "[" in wire.call("store", text=CLAIM)
        assert CLAIM in wire.ask("resources/read", uri="memorix://claims/1")["contents"][0]["text"]
