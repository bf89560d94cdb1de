"""Each language's query, on a small file that holds what is particular to that language."""

import textwrap

import pytest

from memorix.codegraph import providers

pytestmark = pytest.mark.quick

# path: (source, its symbols as `kind name`, some of its relations as `holder kind target`)
SAMPLES = {
    "pool.py": (
        """
        import os.path, json as j
        from ..models import Model as M, Field
        from . import *
        LIMIT = FLOOR = 3
        try:
            low, high = bounds()
        except ValueError:
            pass

        @registry.add
        class Pool(base.Store, Generic[T], metaclass=Meta):
            size: int = 4

            async def acquire(self):
                waited = 0
                def retry():
                    return self.open()
        """,
        "constant LIMIT, constant FLOOR, constant low, constant high, class Pool, constant Pool.size,"
        " method Pool.acquire, function Pool.acquire.retry",
        "- imports os.path, - imports json, - imports ..models::Model, - imports ., Pool calls add,"
        " Pool inherits Store, Pool inherits Generic, Pool.acquire.retry calls open",
    ),
    "pool.js": (
        """
        const fs = require("fs");
        const { open } = require("./db");
        export * from "./errors.js";
        export const LIMIT = 3, drain = async () => { const left = 0; };
        function Pool() {}
        Pool.prototype.acquire = function () { return new Lease(); };
        exports.release = (lease) => lease.close();
        const api = { get() {}, put: () => {} };
        class View extends React.Component {
          state = {};
          #draw = () => <Row><div /></Row>;
        }
        describe("pool", () => { const fake = 1; });
        """,
        "constant LIMIT, function drain, function Pool, method Pool.acquire, function release, constant api,"
        " method api.get, method api.put, class View, constant View.state, method View.#draw",
        "- imports fs, - imports ./db::open, - imports ./errors.js, Pool.acquire calls Lease,"
        " release calls close, View inherits Component, View.#draw calls Row",
    ),
    "pool.ts": (
        """
        import { type Lease, open as connect } from "./db"
        export { Limit } from "./limits"
        export type * from "./types"
        export interface Store extends Closer<Lease> {
          get(): Lease
          <T>(key: T): Lease
        }
        namespace Inner { export type Id = string }
        enum Mode { Fast, Slow = 2 }
        @Injectable()
        export abstract class Pool<T> extends Base<T> implements Store {
          private size = 4
          abstract drain(): void
          @Retry(3)
          acquire() { return connect() }
        }
        export default function () {}
        """,
        "class Store, method Store.get, class Id, class Mode, constant Mode.Fast, constant Mode.Slow,"
        " class Pool, constant Pool.size, method Pool.drain, method Pool.acquire, function default",
        "- imports ./db::open, - imports ./limits::Limit, - imports ./types, Store inherits Closer,"
        " Pool inherits Base, Pool inherits Store, Pool calls Injectable, Pool.acquire calls Retry",
    ),
    "pool.tsx": (
        """
        export const Gauge = ({ size }: Props) => <ui.Bar value={round(size)} />;
        """,
        "function Gauge",
        "Gauge calls Bar, Gauge calls round",
    ),
    "pool.go": (
        """
        package pool

        import h "net/http"

        const (
            Low, High = 1, 2
        )

        var _ Store = (*Pool[int])(nil)

        type Pool[T any] struct {
            *sync.Mutex
            size int
        }

        type Store interface {
            io.Closer
            Get() error
        }

        func (p *Pool[T]) Acquire() Lease {
            var waited int
            h.Get("/")
            return Lease{}
        }

        func New() {}
        """,
        "constant Low, constant High, class Pool, class Store, method Store.Get, method Pool.Acquire,"
        " function New",
        "- imports net/http, Pool inherits Mutex, Store inherits Closer, Pool.Acquire calls Get,"
        " Pool.Acquire calls Lease",
    ),
    "pool.rs": (
        """
        pub use crate::db::{self, lease::{Lease as L, *}};
        mod errors;
        pub struct Pool<T>(T);
        enum Mode { Fast }
        impl<T> Drop for Pool<T> {
            fn drop(&mut self) { let left = 0; db::close::<T>(); warn!("x"); }
        }
        trait Store: Send { const LIMIT: u8; fn get(&self); }
        macro_rules! lease { () => {} }
        cfg_unix! {
            impl Pool<u8> { pub fn fork() {} }
        }
        mod tests { fn drains() {} }
        """,
        "class Pool, class Mode, constant Mode.Fast, method Pool.drop, class Store, constant Store.LIMIT,"
        " method Store.get, function lease, method Pool.fork, function drains",
        "- imports crate::db, - imports crate::db::lease::Lease, - imports crate::db::lease,"
        " - imports self::errors, Pool inherits Drop, Store inherits Send, Pool.drop calls close,"
        " Pool.drop calls warn",
    ),
    "Pool.java": (
        """
        package app.db;
        import java.util.List;
        import static app.Limits.*;
        public class Pool<T> extends Base<T> implements app.Store {
            static final int LOW = 1, HIGH = 2;
            Pool() {}
            @Override
            public Lease acquire() { int waited = 0; return new Lease<>(db.open()); }
            enum Mode { FAST }
        }
        """,
        "class Pool, constant Pool.LOW, constant Pool.HIGH, method Pool.Pool, method Pool.acquire,"
        " class Pool.Mode, constant Pool.Mode.FAST",
        "- imports java.util::List, - imports app.Limits, Pool inherits Base, Pool inherits Store,"
        " Pool.acquire calls Lease, Pool.acquire calls open, Pool.acquire calls Override",
    ),
    "pool.c": (
        """
        #include "db/lease.h"
        #define LIMIT 3
        #define TWICE(x) ((x) * 2)
        typedef struct pool_s { int size; } pool_t;
        static const char *names[] = {"a"};
        char *declared_only(int size);
        static char **acquire(pool_t *pool) { int waited = 0; return pool->open(TWICE(1)); }
        """,
        "constant LIMIT, function TWICE, class pool_t, class pool_s, constant names, function acquire",
        "- imports db/lease.h, acquire calls open, acquire calls TWICE",
    ),
    "pool.cpp": (
        """
        #include <vector>
        namespace app {
        template <class T> class APP_API Pool : public db::Store<T> {
          static constexpr int kLimit = 3;
          virtual void drain() = 0;
          T &acquire();
          ~Pool() {}
        };
        }
        template <class T> T &app::Pool<T>::acquire() { return *new Lease(db::open<T>()); }
        bool Lease::operator <(const Lease &other) const { return true; }
        TEST(PoolTest, Drains) {}
        """,
        "class Pool, constant Pool.kLimit, method Pool.drain, method Pool.~Pool, method Pool.acquire,"
        " method Lease.operator<, method PoolTest.Drains",
        "- imports vector, Pool inherits Store, Pool.acquire calls Lease, Pool.acquire calls open",
    ),
    "Pool.cs": (
        """
        using System.Text;
        namespace App.Db;
        [Serializable]
        public class Pool<T> : Base, IStore<T> {
            const int Limit = 3;
            public int Size { get; set; }
            public Lease Acquire() {
                var waited = 0;
                void Retry() => db?.Open<T>();
                return new Lease();
            }
        }
        record Lease(int Id);
        """,
        "class Pool, constant Pool.Limit, constant Pool.Size, method Pool.Acquire,"
        " function Pool.Acquire.Retry, class Lease",
        "- imports System.Text, Pool inherits Base, Pool inherits IStore, Pool calls Serializable,"
        " Pool.Acquire.Retry calls Open, Pool.Acquire calls Lease",
    ),
    "pool.rb": (
        """
        require "json"
        require_relative "lease"
        module App
          def self.start; end
          class Db::Pool < Store::Base
            include Enumerable
            LIMIT = 3
            def empty?
              waited = Lease.new
              db.open
            end
            class << self
              def default; end
            end
          end
        end
        """,
        "class App, method App.start, class Pool, constant Pool.LIMIT, method Pool.empty?,"
        " method Pool.default",
        "- imports json, - imports ./lease, Pool inherits Base, Pool inherits Enumerable,"
        " Pool.empty? calls Lease, Pool.empty? calls open",
    ),
    "Pool.php": (
        r"""
        <?php
        namespace App;
        use App\Db\{Lease, Store as S};
        require_once __DIR__ . '/limits.php';
        define('FLOOR', 1);
        class Pool extends \App\Base implements Countable {
            use Logs;
            const LIMIT = 3;
            private $size = 4;
            public function acquire() { $waited = 0; return new Lease(Db::open()); }
        }
        function drain() {}
        """,
        "constant FLOOR, class Pool, constant Pool.LIMIT, constant Pool.size, method Pool.acquire,"
        " function drain",
        r"- imports App\Db::Store, - imports ./limits.php, Pool inherits Base, Pool inherits Countable,"
        " Pool inherits Logs, Pool.acquire calls Lease, Pool.acquire calls open",
    ),
    "Pool.kt": (
        """
        package app
        import app.db.Lease as L
        class Pool<T>(val size: Int, name: String) : Base(1), Store<T> {
            companion object { const val LIMIT = 3 }
            fun acquire(): Lease {
                val waited = 0
                return Lease(db.open { 1 })
            }
        }
        fun String.drain() = 1
        object Registry
        """,
        "class Pool, constant Pool.size, constant Pool.LIMIT, method Pool.acquire, function drain,"
        " class Registry",
        "- imports app.db::Lease, Pool inherits Base, Pool inherits Store, Pool.acquire calls Lease,"
        " Pool.acquire calls open",
    ),
    "Pool.swift": (
        """
        import Foundation
        final class Pool<T>: Base {
            static let limit = 3
            var size: Int { let half = 2; return half * 2 }
            init() {}
        }
        extension Pool: Store {
            func acquire() -> Lease { Lease(db.open()) }
        }
        protocol Store { func drain() }
        """,
        "class Pool, constant Pool.limit, constant Pool.size, method Pool.init, method Pool.acquire,"
        " class Store, method Store.drain",
        "- imports Foundation, Pool inherits Base, Pool inherits Store, Pool.acquire calls Lease,"
        " Pool.acquire calls open",
    ),
    "pool.sh": (
        """
        . ./limits.sh
        export LIMIT=3
        DEBUG=1 make
        pool::acquire() {
          local waited=0
          open_db "$1"
        }
        function drain { :; }
        """,
        "constant LIMIT, function pool::acquire, function drain",
        "- imports ./limits.sh, pool::acquire calls open_db",
    ),
}


def source_of(path):
    return textwrap.dedent(SAMPLES[path][0]).lstrip("\n").encode()


def test_every_grammar_has_a_sample():
    with_grammar = {name for name, language in providers.LANGUAGES.items() if language.grammar} - {"notebook"}
    assert {providers.language_of(path) for path in SAMPLES} == with_grammar


@pytest.mark.parametrize("path", SAMPLES)
def test_a_language_gives_its_symbols_and_relations(path):
    _, symbols, relations = SAMPLES[path]
    outline = providers.outline(path, source_of(path))
    assert (outline.provider, outline.coverage, outline.failure) == ("tree-sitter", 1, None)
    assert [f"{symbol.kind} {symbol.name}" for symbol in outline.symbols] == symbols.split(", ")
    holders = [symbol.name for symbol in outline.symbols] + ["-"]
    found = {f"{holders[holder]} {kind} {target}" for kind, target, holder in outline.relations}
    assert found >= set(relations.split(", "))


@pytest.mark.parametrize("path", SAMPLES)
def test_parsing_gives_the_same_outline_with_each_symbols_nodes(path):
    source = source_of(path)
    parsed = providers.parse(path, source)
    assert parsed.outline == providers.outline(path, source)
    assert parsed.grammar.startswith("tree-sitter-") and parsed.grammar[-1].isdigit()
    for symbol, node, name in zip(parsed.outline.symbols, parsed.nodes, parsed.names, strict=True):
        assert symbol.start <= node.start_byte <= name.start_byte < name.end_byte <= symbol.end
        assert name.text in source.split(b"\n")[symbol.line - 1]


@pytest.mark.parametrize("path", SAMPLES)
def test_a_missing_last_line_end_changes_nothing(path):
    assert providers.outline(path, source_of(path).rstrip()) == providers.outline(path, source_of(path))


@pytest.mark.parametrize("path", SAMPLES)
def test_every_cut_of_a_file_gives_a_well_formed_outline(path):
    whole = source_of(path)
    for size in range(0, len(whole), 7):
        outline = providers.outline(path, whole[:size])
        assert outline.failure is None
        assert all(symbol.name and 0 <= symbol.start < symbol.end <= size for symbol in outline.symbols)
        assert [s.start for s in outline.symbols] == sorted(s.start for s in outline.symbols)
        assert all(-1 <= relation.source < len(outline.symbols) for relation in outline.relations)


@pytest.mark.parametrize(
    ("path", "before", "definition", "after"),
    [
        ("a.py", "", "@cache\n@other(1)\ndef get():\n    pass", "\n"),
        ("a.rs", "#[a]\nstruct S;\n/// Gets.\n", "#[inline]\n// why\n#[must_use]\nfn get() {}", "\n"),
        ("a.ts", "class A {\n", "@Get()\n@Auth()\nget() {}", "\n}"),
        ("a.ts", "", "export const get = () => 1;", "\n"),
        ("a.cpp", "", "template <class T>\nT get() { return 1; }", "\n"),
        ("a.c", "", "#define get(x) x", "\nint other;"),
    ],
)
def test_a_symbol_covers_its_decorators_and_attributes(path, before, definition, after):
    source = (before + definition + after).encode()
    (symbol,) = (s for s in providers.outline(path, source).symbols if s.name.endswith("get"))
    assert source[symbol.start : symbol.end].decode() == definition


def test_names_may_be_chinese_and_lie_far_into_a_file():
    source = ("# 连接池\n" * 5000 + "def 获取连接():\n    打开()\n").encode()
    outline = providers.outline("a.py", source)
    assert [(symbol.name, symbol.line) for symbol in outline.symbols] == [("获取连接", 5001)]
    assert outline.relations == (("calls", "打开", 0),)


@pytest.mark.parametrize(
    ("path", "source"),
    [("a.js", "function get(id: string): Lease {}"), ("a.h", "int get(int new, int class) { return new; }")],
)
def test_a_file_in_a_neighbouring_language_is_read_with_that_grammar(path, source):
    outline = providers.outline(path, source.encode())
    assert (outline.coverage, [symbol.name for symbol in outline.symbols]) == (1, ["get"])


@pytest.mark.parametrize(
    ("path", "language"),
    [
        ("src/App.PY", "python"),
        ("types/index.d.ts", "typescript"),
        ("Gemfile", "ruby"),
        ("docker/Dockerfile.dev", "docker"),
        ("db/001.sql", "sql"),
        (".env.example", "properties"),
        (".env", None),
        ("logo.png", None),
        ("lib.py/data", None),
        ("py", None),
    ],
)
def test_a_files_name_gives_its_language(path, language):
    assert providers.language_of(path) == language


def test_plain_text_has_no_symbols():
    outline = providers.outline("notes.txt", b"CREATE TABLE pool (id int);")
    assert (outline.provider, outline.symbols, outline.failure) == ("text", (), None)
    assert providers.parse("notes.txt", b"") is None
