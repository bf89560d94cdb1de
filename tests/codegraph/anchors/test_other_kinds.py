"""Terraform, SQL and its migrations, notebooks and build files."""

import json

import pytest

from memorix import api
from memorix.codegraph import providers
from memorix.codegraph.files import as_source
from memorix.surfaces.wording.claims import answer_text

TERRAFORM = """\
resource "aws_db_instance" "main" {
  backup_retention_period = 7 # days }
  name = "db-${lookup(var.tags, "env", "}")}"
  user_data = <<-EOT
    case $1 in a) x = 1;; esac {
  EOT
  tags = {
    team = "core"
  }
  dynamic "rule" {
    content { port = 443 }
  }
}
locals { zones = [for z in var.zones : z if z == "a"] }
"""
SQL = """\
-- CREATE TABLE commented (id int);
CREATE TABLE IF NOT EXISTS public."Orders" (
  id int, total numeric(10, 2) DEFAULT 0, note text DEFAULT 'a; it''s (',
  PRIMARY KEY (id), CONSTRAINT positive CHECK (total > 0)
);
ALTER TABLE ONLY orders ADD COLUMN IF NOT EXISTS paid bool, DROP note;
CREATE FUNCTION charge() RETURNS int AS $body$ BEGIN
CREATE TABLE scratch (a int); RETURN 3; END; $body$ LANGUAGE plpgsql;
CREATE TRIGGER stamp AFTER UPDATE ON orders BEGIN
  UPDATE orders SET total = CASE WHEN 1 THEN 2 END;
END;
INSERT INTO orders VALUES (1);
CREATE PROCEDURE [dbo].[Refund] @id int AS
  SELECT 1; SELECT 2;
GO
"""
ORDERS = "CREATE TABLE orders (\n  id int,\n  status text DEFAULT 'new'\n);\n"
FEE = "CREATE OR REPLACE FUNCTION late_fee() RETURNS int AS $$ SELECT 30 $$ LANGUAGE sql;\n"
LOAD, TRAIN = "%matplotlib inline\ndata = load('a.csv')", "def train(data):\n    return fit(data, epochs=30)"


def notebook(*cells, output=""):
    def cell(number, text):
        kind = "markdown" if text.startswith("# ") else "code"
        about = {"id": f"id{number}", "metadata": {"tags": ["setup"] if text == LOAD else []}}
        return {"cell_type": kind, **about, "outputs": [{"text": output}], "source": text.splitlines(True)}

    return json.dumps({"cells": [cell(*one) for one in enumerate(cells)], "nbformat": 4}, indent=1)


def extents(path, text):
    source = as_source(text.encode(), path)
    outline = providers.outline(path, source)
    assert outline.coverage == 1
    return [(one.name, one.line, source.count(b"\n", 0, one.end) + 1) for one in outline.symbols]


def test_terraform_is_named_by_address():
    main = "aws_db_instance.main"
    assert extents("a.tf", TERRAFORM) == [
        (main, 1, 13),
        (f"{main}.backup_retention_period", 2, 2),
        (f"{main}.name", 3, 3),
        (f"{main}.user_data", 4, 6),
        (f"{main}.tags", 7, 9),
        (f"{main}.rule", 10, 12),
        (f"{main}.rule.content", 11, 11),
        (f"{main}.rule.content.port", 11, 11),
        ("local.zones", 14, 14),
    ]


def test_sql_statements_end_where_their_dialect_ends_them():
    assert extents("a.sql", SQL) == [
        ("orders", 2, 5),
        *((f"orders.{column}", 3, 3) for column in ("id", "total", "note")),
        ("orders.positive", 4, 4),
        *((name, 6, 6) for name in ("orders", "orders.paid", "orders.note")),
        ("charge", 7, 8),
        ("stamp", 9, 11),
        ("refund", 13, 14),
    ]


def test_sql_is_read_through_delimiters_blocks_and_placeholders():
    routine = "CREATE PROCEDURE {}() BEGIN\n  IF 1 THEN SELECT 1; END IF;\nEND $$\n"
    mysql = "DELIMITER $$\n" + routine.format("one") + routine.format("two") + "DELIMITER ;\n"
    assert extents("a.sql", mysql) == [("one", 2, 4), ("two", 5, 7)]
    block = "do $$ begin\n  create type {{ .Schema }}.mood as enum ('ok');\nend $$;\ndrop view ${s}.old;\n"
    assert extents("a.sql", block) == [("mood", 2, 2), ("old", 4, 4)]


def test_a_notebooks_lines_keep_their_numbers():
    text = notebook("# Training", LOAD, TRAIN)
    line = next(at for at, one in enumerate(text.split("\n"), 1) if "def train" in one)
    found = extents("a.ipynb", text)
    assert [name for name, *_ in found] == [
        "Training",
        "cell matplotlib",
        "data",
        "cell def train data",
        "train",
    ]
    assert found[-1] == ("train", line, line + 1)


@pytest.mark.parametrize(
    ("path", "text"), [("a.tf", TERRAFORM), ("a.sql", ORDERS), ("a.ipynb", notebook(TRAIN))]
)
def test_a_file_that_is_cut_off_is_unknown(make_repo, note, path, text):
    repo = make_repo({path: text})
    made = note(repo, f"{path}::{extents(path, text)[0][0]}")
    repo.write({path: text[: len(text) // 2]})
    assert made.state() == "unknown"


def test_a_cell_outlives_its_outputs_and_its_number(make_repo, note):
    repo = make_repo({"a.ipynb": notebook("# Training", LOAD, TRAIN)})
    assert note(repo, "a.ipynb::setup", "a.ipynb::id1", "a.ipynb::cell 2").specs == [
        "a.ipynb::cell matplotlib"
    ]
    cell = note(repo, text="In a.ipynb, cell 3 runs 30 epochs.")
    section = note(repo, "a.ipynb::Training")
    repo.commit("Run", {"a.ipynb": notebook("import os", "# Training", LOAD, TRAIN, output="x" * 2_000_000)})
    assert (cell.state(), section.state()) == ("current", "current")
    commit = repo.commit("Longer", {"a.ipynb": notebook("# Training", LOAD, TRAIN.replace("30", "60"))})
    assert (cell.change()[:2], section.state()) == (("`30` became `60`", commit), "changed")


def test_a_later_migration_changes_what_an_earlier_one_made(make_repo, note):
    repo = make_repo({"db/V1__start.sql": ORDERS + FEE.replace("30", "5"), "db/V9__fee.sql": FEE})
    repo.commit("Index", {"db/V9_1__paid.sql": "ALTER TABLE orders ADD paid bool;\n"})
    texts = ("late_fee() is 30.", "The orders table is large.", "`orders.status` starts as new.")
    fee, table, status = notes = [note(repo, text=text) for text in texts]
    assert [one.specs for one in notes] == [
        ["db/V9__fee.sql::late_fee"],
        ["db/V1__start.sql::orders"],
        ["db/V1__start.sql::orders.status"],
    ]
    repo.write({"db/V10__x.down.sql": "DROP TABLE orders;\n", "other/V11__x.sql": "DROP TABLE orders;\n"})
    assert [one.state() for one in notes] == ["current"] * 3

    more = "ALTER TABLE orders ADD due date;\n-- +goose Down\nDROP TABLE orders;\n"
    commit = repo.commit("More", {"db/V10__x.sql": FEE.replace("30", "60") + more})
    assert [one.state() for one in notes] == ["changed db/V10__x.sql::late_fee", "changed", "current"]
    assert (fee.change().contradicts, fee.change().commit) == (True, commit)
    assert table.change().summary == "`ALTER TABLE orders ADD due date` in V10__x.sql"
    table.confirm()
    assert table.state() == "current"

    repo.write({"db/V12__x.sql": "ALTER TABLE orders DROP COLUMN status;\n"})
    assert (table.state(), status.state()) == ("changed", "gone")


def test_a_note_that_names_code_and_binds_nothing_says_so(make_repo, open_project):
    project = open_project(make_repo(dict.fromkeys(("a.py", "b.py"), "def flush_all():\n    pass\n")))

    def said(text):
        return answer_text(api.remember(project, text))

    assert "`flush_all` could be a.py::flush_all or b.py::flush_all" in said("Call flush_all last.")
    assert "nothing checks it. `drain()` was not found in the code" in said("Never call drain() twice.")
    assert "checks" not in said("We run `make test` with `uv` on GitHub, e.g. with Node.js 20 on macOS.")
    assert "checks" not in said("In a.py, flush_all is slow.")
