"""A name binds as the users of its language write it, in `--anchor` and in a claim's text."""

from memorix.codegraph.anchors import bind

# path: (source, {symbol: its spellings, with `|` between them})
FILES = {
    "app/ledger.py": (
        "class Ledger:\n    def __init__(self):\n        self.max_rows = 3\n\n    def post(self): ...\n",
        {
            "Ledger.post": "Ledger.post()|app.ledger.Ledger.post|app.ledger:Ledger.post",
            "Ledger": "Ledger.max_rows",
        },
    ),
    "web/cart.js": (
        "class Cart {\n  #lines = []\n  total() {}\n}\n",
        {"Cart.total": "Cart#total|Cart.prototype.total", "Cart.#lines": "Cart.#lines"},
    ),
    "web/store.ts": (
        "interface Options { maxAge?: number }\nclass Box<T> { open<U>(): void {} }\n",
        {"Options": "Options.maxAge|Options['maxAge']", "Box.open": "Box<T>.open<U>()"},
    ),
    "web/Price.tsx": ("export const PriceTag = () => <b />\n", {"PriceTag": "<PriceTag />|<PriceTag>"}),
    "web/Modal.vue": ("<script>\nfunction closeModal() {\n}\n</script>\n", {"closeModal": "closeModal()"}),
    "mux/router.go": (
        "package mux\ntype Router struct{ IdleTimeout int }\nfunc (r *Router) Use() {}\nfunc Dial() {}\n",
        {
            "Router.Use": "(*Router).Use|mux.(*Router).Use|(r *Router) Use",
            "Router": "Router.IdleTimeout",
            "Dial": "mux.Dial",
        },
    ),
    "src/walk.rs": (
        "struct Walker<T> { max_depth: T }\nimpl<T> Drop for Walker<T> { fn drop(&mut self) {} }\n"
        "macro_rules! bail_out { () => {} }\n",
        {
            "Walker.drop": "Walker::<T>::drop|<Walker as Drop>::drop|crate::walk::Walker::drop",
            "Walker": "Walker::max_depth",
            "bail_out": "bail_out!|bail_out!()",
        },
    ),
    "java/Parser.java": (
        "package org.acme;\nclass Parser {\n  void feed(int a) {}\n  class Frame {}\n}\n",
        {
            "Parser.feed": "Parser#feed(int)|org.acme.Parser.feed|Parser::feed",
            "Parser.Frame": "Parser$Frame",
            "Parser": "org.acme.Parser",
        },
    ),
    "c/loop.c": (
        "struct ev_loop { int n_fds; };\n#define EV_MAX(a) (a)\n",
        {"ev_loop": "struct ev_loop|ev_loop->n_fds", "EV_MAX": "EV_MAX()"},
    ),
    "cc/arena.cc": (
        "namespace mem {\ntemplate <class T> class Arena {\n  ~Arena() {}\n  void grow() {}\n"
        "  bool operator==(int) { return 1; }\n};\nvoid trim() {}\n}\n",
        {
            "Arena.grow": "mem::Arena<T>::grow",
            "Arena.~Arena": "Arena::~Arena",
            "trim": "mem::trim()",
            "Arena.operator==": "Arena::operator==",
        },
    ),
    "cs/Sink.cs": (
        "namespace Acme.Logs;\nclass Sink { void Emit<T>() {} }\n",
        {"Sink.Emit": "Acme.Logs.Sink.Emit<T>()", "Sink": "Acme.Logs.Sink"},
    ),
    "lib/invoice.rb": (
        "module Billing\n  class Invoice\n    attr_reader :due_on\n    def paid?; end\n    def settle; end\n"
        "    def settle!; end\n    def total=(value); end\n  end\nend\n",
        {
            "Invoice.paid?": "Invoice#paid?|Billing::Invoice#paid?|paid?",
            "Invoice.settle!": "Invoice#settle!",
            "Invoice.settle": "Invoice#settle",
            "Invoice.total=": "Invoice#total=",
            "Invoice": "Billing::Invoice|Invoice#due_on",
        },
    ),
    "php/Mailer.php": (
        "<?php\nnamespace Acme\\Mail;\nclass Mailer {\n  static $queue = 1;\n  function deliver() {}\n}\n",
        {
            "Mailer.deliver": "\\Acme\\Mail\\Mailer::deliver()|Mailer->deliver()",
            "Mailer.queue": "Mailer::$queue",
            "Mailer": "Acme\\Mail\\Mailer",
        },
    ),
    "kt/Cache.kt": (
        "class Cache {\n  companion object {\n    fun build() {}\n  }\n}\nfun String.toSlug() = this\n",
        {"Cache.build": "Cache.Companion.build()|Cache::build", "toSlug": "String.toSlug()"},
    ),
    "ios/Feed.swift": (
        "class Feed {\n  func load(page: Int, _ n: Int) {}\n}\n",
        {"Feed.load": "Feed.load(page:_:)"},
    ),
    "ios/Player.m": (
        "@implementation Player\n- (void)seekTo:(int)a fast:(int)b {\n}\n@end\n",
        {"seekTo": "-[Player seekTo:fast:]|seekTo:fast:"},
    ),
    "bin/setup.sh": (
        "RETRY_LIMIT=3\ninstall-deps() {\n  :\n}\nlog::warn() {\n  :\n}\n",
        {
            "install-deps": "install-deps",
            "RETRY_LIMIT": "$RETRY_LIMIT|${RETRY_LIMIT}",
            "log::warn": "log::warn",
        },
    ),
    "clj/shop/stock.clj": (
        "(ns shop.stock)\n(defn reserve-item! [a]\n  a)\n",
        {"reserve-item!": "reserve-item!|shop.stock/reserve-item!"},
    ),
    "el/theme.el": ("(defun theme--apply-face (a)\n  a)\n", {"theme--apply-face": "theme--apply-face"}),
    "pyx/fast.pyx": ("cdef int fast_sum(int a):\n    return a\n", {"fast_sum": "fast.fast_sum"}),
    "dart/timer.dart": ("class Ticker {\n  void _tick() {\n  }\n}\n", {"Ticker._tick": "Ticker._tick()"}),
    "ex/accounts.ex": (
        "defmodule Shop.Accounts do\n  def fetch_user!(id) do\n    id\n  end\nend\n",
        {"Accounts.fetch_user!": "Shop.Accounts.fetch_user!/1|fetch_user!/1", "Accounts": "Shop.Accounts"},
    ),
    "erl/broker.erl": (
        "-module(broker).\npublish(A) ->\n    A.\n",
        {"publish": "broker:publish/1|publish/1"},
    ),
    "groovy/Deploy.groovy": (
        "class Deploy {\n  def rollOut() {\n  }\n}\n",
        {"Deploy.rollOut": "Deploy.rollOut()"},
    ),
    "hs/Data/Trie.hs": (
        "module Data.Trie where\ninsertKey :: a -> a\ninsertKey a = a\n",
        {"insertKey": "Data.Trie.insertKey"},
    ),
    "jl/Heaps.jl": ("function sift!(a)\n    a\nend\n", {"sift!": "sift!|Heaps.sift!(a)"}),
    "lua/sprite.lua": (
        "function Sprite:draw()\nend\nfunction M.preload()\nend\n",
        {"Sprite.draw": "Sprite:draw()", "M.preload": "sprite.preload()"},
    ),
    "nim/codec.nim": ("proc packBits*(a: int) =\n  discard\n", {"packBits": "codec.packBits"}),
    "ml/lexer.ml": ("let next_token a =\n  a\n", {"next_token": "Lexer.next_token"}),
    "pl/Site/Auth.pm": (
        "package Site::Auth;\nsub verify {\n}\n",
        {"verify": "Site::Auth::verify|Site::Auth->verify"},
    ),
    "ps/tools.ps1": ("function Get-Widget {\n}\n", {"Get-Widget": "Get-Widget|get-widget"}),
    "R/io.R": ("read.survey <- function(a) {\n}\n", {"read.survey": "read.survey()"}),
    "scala/Stream.scala": (
        "class Flow[A] {\n  def fold[B](b: B) = b\n}\n",
        {"Flow.fold": "Flow[A].fold|Flow#fold"},
    ),
    "api/shop.proto": (
        "package shop.v1;\nmessage Refund {\n  int64 amount_cents = 1;\n}\n"
        "service Payments {\n  rpc Capture(A) returns (B);\n}\n",
        {
            "Refund": "shop.v1.Refund|Refund.amount_cents",
            "Payments.Capture": "Payments.Capture|shop.v1.Payments/Capture",
        },
    ),
    "sol/Vault.sol": (
        "contract Vault {\n  function withdraw(uint a) public {\n  }\n}\n",
        {"Vault.withdraw": "Vault.withdraw(uint256)"},
    ),
    "zig/ring.zig": (
        "const Ring = struct {\n    pub fn push() void {\n    }\n};\n",
        {"Ring.push": "ring.Ring.push"},
    ),
    "infra/main.tf": (
        'resource "aws_s3_bucket" "access-logs" {\n  force_destroy = true\n}\nvariable "region" {}\n'
        'data "aws_ami" "base" {}\nmodule "vpc" {}\nlocals {\n  zones = 2\n}\n',
        {
            "aws_s3_bucket.access-logs": 'aws_s3_bucket.access-logs|resource "aws_s3_bucket" "access-logs"'
            "|aws_s3_bucket.access-logs.arn|resource.aws_s3_bucket.access-logs|aws_s3_bucket.access-logs[0]",
            "aws_s3_bucket.access-logs.force_destroy": "aws_s3_bucket.access-logs.force_destroy",
            "var.region": 'var.region|variable "region"|variable.region',
            "data.aws_ami.base": "data.aws_ami.base",
            "module.vpc": "module.vpc|module.vpc.vpc_id",
            "local.zones": "local.zones|locals.zones",
        },
    ),
    "db/schema.sql": (
        'CREATE TABLE sales."Orders" (id int, total_cents int);\n'
        "CREATE FUNCTION sales.charge_order() RETURNS int AS $$ SELECT 1; $$ LANGUAGE sql;\n",
        {
            "orders": 'orders|sales.orders|sales."Orders"|[sales].[Orders]',
            "orders.total_cents": "orders.total_cents|sales.orders.total_cents",
            "charge_order": "charge_order()|sales.charge_order(int)|CHARGE_ORDER",
        },
    ),
    "Makefile": (
        "GO_FLAGS ?= -race\nbuild-docs: a\n\techo\n",
        {"build-docs": "build-docs|make build-docs", "GO_FLAGS": "$(GO_FLAGS)"},
    ),
    "Dockerfile": (
        "FROM a AS web-builder\nARG NODE_VERSION=20\n",
        {"web-builder": "web-builder", "NODE_VERSION": "NODE_VERSION"},
    ),
    "CMakeLists.txt": ('option(WITH_TLS "Use it" ON)\n', {"WITH_TLS": "WITH_TLS"}),
    "web/site.scss": (
        ":root { --brand-color: red; }\n$grid-gap: 4px;\n.btn-primary {\n  color: red;\n}\n",
        {
            "brand-color": "--brand-color|var(--brand-color)",
            "grid-gap": "$grid-gap",
            "btn-primary": ".btn-primary",
        },
    ),
}
CASES = [
    (path, symbol, written)
    for path, (_, symbols) in FILES.items()
    for symbol, spellings in symbols.items()
    for written in spellings.split("|")
]


def test_every_spelling_binds_its_symbol(make_repo, open_project):
    repo = make_repo({path: source.encode() for path, (source, _) in FILES.items()})
    checkout = open_project(repo).checkout(finish_scan=True)
    wrong = []
    for path, symbol, written in CASES:
        for text, given in (("", [f"{path}::{written}"]), ("", [written]), (f"`{written}` is slow.", [])):
            bound = [anchor.spec for anchor in bind(checkout, text, given).anchors]
            if bound != [f"{path}::{symbol}"]:
                wrong.append(f"{text or given[0]} gave {bound}")
    assert not wrong, "\n".join(wrong)


def test_advice_to_run_a_target_is_not_tied_to_its_recipe(make_repo, note):
    repo = make_repo({"Makefile": "test:\n\tgo test -race\n"})
    assert note(repo, text="Run `make test` before every push.").specs == []
    assert note(repo, text="`make test` detects races.").specs == ["Makefile::test"]
