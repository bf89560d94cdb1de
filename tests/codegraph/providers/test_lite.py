"""Lite, on languages that have no grammar here."""

import textwrap

import pytest

from memorix.codegraph import providers

pytestmark = pytest.mark.quick

# path: (source, its symbols as `name first-last`, some of its relations as `holder kind target`)
SAMPLES = {
    "Pool.scala": (
        """
        import app.db.{Lease, Store => S}
        // def commented(): Unit
        case class Pool(size: Int) extends Base[Int] with Store {
          val limit = 3
          @tailrec
          def acquire(
            wait: Int
          ): Lease = {
            val text = "def quoted()"
            open(wait)
          }
        }
        """,
        "Pool 3-12, Pool.limit 4-4, Pool.acquire 5-11",
        "- imports app.db::Store, Pool inherits Base, Pool inherits Store, Pool.acquire calls open",
    ),
    "pool.lua": (
        """
        local db = require("app.db")
        local LIMIT = 3
        function Pool:acquire()
          local waited = 0
          return db.open()
        end
        M.drain = function() end
        """,
        "LIMIT 2-2, Pool.acquire 3-6, M.drain 7-7",
        "- imports app.db, Pool.acquire calls open",
    ),
    "pool.dart": (
        """
        import 'package:app/db.dart';
        class Pool extends Base implements Store {
          static const int limit = 3;
          Future<Lease> acquire({int wait = 0}) async {
            if (ready()) {
              return open();
            }
          }
        }
        """,
        "Pool 2-9, Pool.limit 3-3, Pool.acquire 4-8",
        "- imports package:app/db.dart, Pool inherits Store, Pool.acquire calls open",
    ),
    "pool.ex": (
        '''
        defmodule App.Pool do
          alias App.Db
          @doc """
          def documented() do
          """
          def acquire(pool) do
            Db.open(pool)
          end
          defp empty?(pool), do: true
        end
        ''',
        "Pool 1-10, Pool.acquire 6-8, Pool.empty? 9-9",
        "Pool imports App.Db, Pool.acquire calls open",
    ),
    "pool.zig": (
        """
        const std = @import("std");
        pub const Pool = struct {
            pub fn acquire(self: *Pool) !void {
                const waited = 0;
                try open();
            }
        };
        """,
        "Pool 2-7, Pool.acquire 3-6",
        "- imports std, Pool.acquire calls open",
    ),
    "Pool.pm": (
        """
        use App::Db;
        our $LIMIT = 3;
        sub acquire {
            my $last = $#_;
            open_db();
        }
        """,
        "LIMIT 2-2, acquire 3-6",
        "- imports App::Db, acquire calls open_db",
    ),
    "pool.R": (
        """
        source("db.R")
        pool.acquire <- function(size) {
          waited <- 0
          open_db(size)
        }
        """,
        "pool.acquire 2-5",
        "- imports db.R, pool.acquire calls open_db",
    ),
    "pool.pyx": (
        """
        from libc.math cimport sqrt
        cdef class Pool(Base):
            cdef inline double[:] acquire(self, int size) nogil:
                return sqrt(size)
        def 排空():
            pass
        """,
        "Pool 2-4, Pool.acquire 3-4, 排空 5-6",
        "- imports libc.math::sqrt, Pool inherits Base, Pool.acquire calls sqrt",
    ),
    "Pool.vue": (
        """
        <template>
          <p>It's a pool
          function shown() {}</p>
        </template>
        <script setup lang="ts">
        import { ref } from 'vue'
        const size = ref(4)
        const acquire = async (wait: number) => {
          open(wait)
        }
        </script>
        """,
        "size 7-7, acquire 8-10",
        "- imports vue::ref, acquire calls open",
    ),
    "pool.clj": (
        "(def limit 3)\n(defn acquire-all [pool]\n  (open pool))\n",
        "limit 1-1, acquire-all 2-3",
        "",
    ),
    "pool.erl": ("acquire(Pool) ->\n    open(Pool).\n", "acquire 1-2", "acquire calls open"),
    "Pool.hs": ("import App.Db\ndata Pool = Pool\nacquire :: Pool -> IO ()\n", "Pool 2-2, acquire 3-3", ""),
    "pool.proto": (
        "service Pool {\n  rpc Acquire(Ask) returns (Lease);\n}\n",
        "Pool 1-3, Pool.Acquire 2-2",
        "",
    ),
}


@pytest.mark.parametrize("path", SAMPLES)
def test_lite_finds_definitions_their_extent_and_their_relations(path):
    text, symbols, relations = SAMPLES[path]
    source = textwrap.dedent(text).lstrip("\n").encode()
    outline = providers.outline(path, source)
    assert (outline.provider, outline.coverage, outline.failure) == ("lite", 1, None)
    assert outline.confidence < 1

    def line(offset):
        return source.count(b"\n", 0, offset) + 1

    assert [f"{s.name} {line(s.start)}-{line(s.end)}" for s in outline.symbols] == symbols.split(", ")
    holders = [symbol.name for symbol in outline.symbols] + ["-"]
    found = {f"{holders[holder]} {kind} {target}" for kind, target, holder in outline.relations}
    assert found >= set(filter(None, relations.split(", ")))


def test_a_constant_covers_all_of_a_long_string():
    source = b'class Pool:\n    SQL = """\nSELECT 1\n"""\n    def get(self): pass\n'
    _, sql, get = providers.outline("a.pyx", source).symbols
    assert source[sql.start : sql.end] == b'SQL = """\nSELECT 1\n"""'
    assert get.name == "Pool.get"


def test_a_field_called_type_defines_no_type():
    source = (
        b'model Rule {\n  type String\n  model Int? @map("m")\n}\nmessage A {\n  message B\n  {\n  }\n}\n'
    )
    assert [one.name for one in providers.outline("a.prisma", source).symbols] == ["Rule", "A", "A.B"]
