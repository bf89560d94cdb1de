"""What looks like layout, and is not."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memorix.codegraph.anchors.shapes import Version

FRAMES = {
    "py": "def f():\n    {}\n",
    "ts": "function f() {{ {} }}",
    "tsx": "function f() {{ return {} }}",
    "go": "package p\nfunc f() {{ {} }}",
    "rs": "fn f() {{ {} }}",
    "java": "class f {{ void g() {{ {} }} }}",
    "c": "void f() {{\n{}\n}}",
    "cs": "class f {{ void g() {{ {} }} }}",
    "rb": "def f\n  {}\nend",
    "php": "<?php function f() {{ {} }}",
    "kt": "fun f() {{\n {} \n}}",
    "swift": "func f() {{\n {} \n}}",
    "sh": "f() {{\n {} \n}}",
    "yaml": "f:\n  {}\n",
    "toml": "f = {}\n",
    "json": '{{"f": {}}}',
    "md": "# f\n\n{}\n",
}


def shape(suffix, code):
    version = Version(f"a.{suffix}", FRAMES[suffix].format(code).encode())
    assert "f" in version.places
    assert not version.has_errors
    return version.shape("f")


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        ("py", "return (a + b) * c", "return a + b * c"),
        ("py", "return (a,)", "return (a)"),
        ("py", "return x[a,]", "return x[a]"),
        ("py", "return (a, b)", "return [a, b]"),
        ("py", "g((a, b))", "g(a, b)"),
        ("py", "assert (a, b)", "assert a, b"),
        ("py", "return ()", "return"),
        ("py", "if a:\n        b()\n    c()", "if a:\n        b()\n        c()"),
        ("py", "if a: b\n    elif c: d\n    e", "if a: b\n    else:\n        if c: d\n        e"),
        ("py", "return 'a b'", "return 'a  b'"),
        ("py", "return 'a'", "return b'a'"),
        ("py", "return '{a}'", "return f'{a}'"),
        ("py", r"return '\n'", r"return r'\n'"),
        ("py", "return 'a', 'b'", "return 'a' 'b'"),
        ("py", "return 1", "return 1.0"),
        ("py", "return '# a'", "return '# b'"),
        ("py", "return f'{a:>3}'", "return f'{a:>4}'"),
        ("py", "return f'{a!r}'", "return f'{a}'"),
        ("py", "return not (a and b)", "return not a and b"),
        ("py", "return a - (b - c)", "return a - b - c"),
        ("ts", "return [a, , b]", "return [a, b]"),
        ("ts", "g((a, b))", "g(a, b)"),
        ("ts", "return\na", "return a"),
        ("ts", "if (a) { b(); c() }", "if (a) b(); c()"),
        ("ts", "for (;a;) g()", "for (a;;) g()"),
        ("ts", "return () => ({a})", "return () => {a}"),
        ("ts", "return `${a}`", "return '${a}'"),
        ("ts", "return a?.b", "return a.b"),
        ("ts", "return /a b/", "return /a  b/"),
        ("tsx", "<b>Save</b>", "<b>Send</b>"),
        ("go", "a := 1", "a = 1"),
        ("go", 'g("\\n")', "g(`\\n`)"),
        ("rs", "g()", "g();"),
        ("rs", "g((a,))", "g((a))"),
        ("rs", "vec![a; 2]", "vec![a, 2]"),
        ("java", "g('a');", 'g("a");'),
        ("java", 'g(a + b + "c");', 'g(a + (b + "c"));'),
        ("java", 'g("a" + "b".trim());', 'g("ab".trim());'),
        ("java", "g(1);", "g(1L);"),
        ("java", "g(1f);", "g(1d);"),
        ("c", "g(010);", "g(10);"),
        ("c", "#if A\ng();\n#endif", "#if B\ng();\n#endif"),
        ("cs", 'g($"{a}");', 'g("{a}");'),
        ("rb", "g '#{a}'", 'g "#{a}"'),
        ("rb", "g :a", "g 'a'"),
        ("rb", "super", "super()"),
        ("php", "g('$a');", 'g("$a");'),
        ("kt", 'g("$a")', 'g("$b")'),
        ("swift", "g((a, b))", "g(a, b)"),
        ("sh", "g '$a'", 'g "$a"'),
        ("sh", "g $a", 'g "$a"'),
        ("sh", "g a; b", "g a b"),
        ("sh", "g $a$b", "g $a $b"),
        ("yaml", "a: 'true'", "a: true"),
        ("yaml", "a: '1.10'", "a: 1.10"),
        ("yaml", "a:\n    b: 1\n  c: 2", "a:\n    b: 1\n    c: 2"),
        ("yaml", "a: x#1", "a: x#2"),
        ("tsx", "css`margin: 1px 2px`", "css`margin: 12px`"),
        ("tsx", "text`a b`", "text`a  b`"),
        ("tsx", "styled.a<B>`top: 0`", "styled.a<C>`top: 0`"),
        ("rb", "g(a&B)", "g(a^B)"),
        ("toml", '"1"', "1"),
        ("json", '"http://a"', '"http://b"'),
        ("md", "You must.", "You must not."),
        ("md", "Run `a --b`.", "Run `a -b`."),
        ("md", "Use `*.py`.", "Use `.py`."),
        ("md", "Call `_load`.", "Call `load`."),
        ("md", "超时三十秒", "超时六十秒"),
    ],
)
def test_a_difference_in_meaning_changes_the_shape(suffix, old, new):
    assert shape(suffix, old) != shape(suffix, new)


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        ("py", "return 0XFF, 1E3, 1_000", "return (0xFF, 1e3, 1000)"),
        ("py", "return u'it\\'s' 'so'", 'return "it\'sso"'),
        ("py", "for (a, b) in c: del (a)", "for a, b in c:\n        del a"),
        ("py", "with a as b, c: pass", "with (\n a as b,\n c,\n):\n        pass"),
        ("py", "return a + \\\n b", "return (a\n + b)"),
        ("py", "return sum((a for a in b))", "return sum(a for a in b)"),
        ("py", "if a: b\n    elif c: d\n    else: e", "if a: b\n    else:\n        if c: d\n        else: e"),
        ("ts", "return new A, .50", "return new A(), 0.5"),
        ("ts", "return a && (b && c)", "return a && b && c"),
        ("java", 'g(a + "bc");', 'g(a + "b"\n + "c");'),
        ("yaml", "a: see http://b/c", 'a: "see http://b/c"'),
        ("yaml", 'a: "b, c"', "a: 'b,\n    c'"),
        ("tsx", "html`<p class='a'>b ${c}<br></p>`", 'html`<p class="a">\n  b ${c}<br />\n</p>`'),
        ("tsx", "styled.a<{b: 'c'}>`top:0`", 'styled.a<{\n b: "c";\n}>`\n  top: 0;\n`'),
        ("tsx", "styled(A)<{b: 1}>``", "styled(\n A,\n)<{b: 1}>``"),
        ("rb", "g((a&B) << 6)", "g((a & B) << 6)"),
        ("rb", "g <<-A\n  b\n  A", "g <<~A\n    b\n  A"),
        ("go", "var a = g()", "a := g()"),
        ("rs", "match a { B => { c() } }", "match a { B => c(), }"),
        ("rb", "a.each { |b| g b }", "a.each do |b|\n g(b)\n end"),
    ],
)
def test_a_difference_in_style_does_not(suffix, old, new):
    assert shape(suffix, old) == shape(suffix, new)


def test_a_ruby_constant_takes_in_its_heredoc():
    old, new = (Version("a.rb", b"QUERY = <<~SQL\n  limit %d\nSQL\n" % limit) for limit in (30, 60))
    assert old.shape("QUERY") != new.shape("QUERY")


def test_a_kotlin_constructor_may_have_a_line_of_its_own():
    source = b"actual class Pool%binternal actual constructor(\n  val size: Int,\n) {\n  fun take() = 1\n}\n"
    apart, joined = (Version("a.kt", source % gap) for gap in (b"\n// Trusted.\n", b" "))
    assert apart.shape("Pool") == joined.shape("Pool")
    assert [one.symbols("Pool.take")[0].line for one in (apart, joined)] == [6, 4]


@given(st.text(max_size=12), st.text(max_size=12))
def test_two_strings_have_one_shape_only_if_they_are_equal(left, right):
    assert shape("py", f"return {left!r}") == shape("py", f"return {left!a}")
    assert (shape("py", f"return {left!r}") == shape("py", f"return {right!r}")) == (left == right)


@given(st.sampled_from(sorted(FRAMES)), st.text("f(){}[]<>'\"`\\#/*:;,=|-$% \n1é", max_size=30))
def test_broken_code_has_tokens_inside_its_source(suffix, code):
    version = Version(f"a.{suffix}", FRAMES[suffix].format(code).encode())
    for name in version.places:
        assert all(0 <= token.start <= token.end <= len(version.source) for token in version.tokens(name))


def test_deep_nesting_needs_no_deep_stack():
    assert shape("py", "return " + "a + " * 3000 + "b") != shape("py", "return " + "a + " * 3000 + "c")


@pytest.mark.parametrize("space", ["\u00a0", "\u202f", "\u3000"])
@pytest.mark.parametrize(
    ("path", "name", "code"),
    [
        ("a.tf", "aws_s3_bucket.logs", 'resource "aws_s3_bucket" "logs" {\n  bucket = "a~b"\n}\n'),
        ("a.sql", "orders", "CREATE TABLE orders (\n  note text DEFAULT 'a~b'\n);\n"),
    ],
)
def test_a_no_break_space_is_a_space_except_in_a_string(path, name, code, space):
    def shape_with(outside, inside):
        version = Version(path, code.replace(" ", outside).replace("~", inside).encode())
        return [symbol.name for symbol in version.outline.symbols], version.shape(name)

    assert shape_with(space, " ") == shape_with(" ", " ") != shape_with(" ", space)
