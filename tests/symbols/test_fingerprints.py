import pytest

from pinlore_indexing.fingerprints import file_fingerprint, parse_fingerprint, target_fingerprint
from pinlore_indexing.symbols import outline


def difference(target, before, after):
    path, _, name = target.partition("::")
    old, new = (target_fingerprint(path, text + "\n", name) for text in (before, after))
    return (
        "signature" if old.signature != new.signature else "content" if old.content != new.content else None
    )


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "def f():\n    'Old.'\n    return 1", 'def f():\n    """New."""\n    return 1'),
        ("a.py", "class E(Exception): pass", 'class E(Exception):\n    "Why."'),
        ("a.py", "class A(): x = 1; y = 2", "class A:\n    x = 1\n    y = 2"),
        ("a.py", "x = a and b or c", "x = (\n    (a and b)\n    or c\n)"),
        ("a.py", "x = a + \\\n    b", "x = a + b"),
        ("a.py", "a = b = c", "a = (\n    b\n) = c"),
        ("a.py", "for a, b in c: yield a, b", "for (a, b) in c: yield (a, b,)"),
        ("a.py", "from a import b, c", "from a import (\n    b,\n    c,\n)"),
        ("a.py", "with a as b, c as d: e", "with (\n    a as b,\n    c as d,\n): e"),
        ("a.py", r"""x = 'it\'s "so"', u'a', 0XFF""", r"""x = "it's \"so\"", "a", 0xff"""),
        ("a.py", r"""x = r'\"', R'\d'""", r'''x = r"\"", "\\d"'''),
        ("a.py", 'x = f"a{b}cd"', 'x = (f"a{ b }c"\n  "d")'),
        (
            "a.js",
            "const f = x => { g('a'); return {b: 1}; };",
            'const f = (x) => {\n  g("a")\n  return { b: 1, }\n}',
        ),
        ("a.js", "a();\n[1].map(f);", "a()\n;[1].map(f)"),
        ("a.js", "x = { 'a': 1, 'b-c': 2 }", "x = { a: 1, 'b-c': 2 }"),
        ("a.ts", "type T = 'a' | 'b'", 'type T =\n  | "a"\n  | "b";'),
        ("a.ts", "interface I { a: 1, b: 2 }", "interface I {\n  a: 1;\n  b: 2;\n}"),
        (
            "a.tsx",
            "const P = () => <p a='b'>Hi you</p>",
            'const P = () => (\n  <p a="b">\n    Hi\n    you\n  </p>\n);',
        ),
        ("a.go", "package a\nfunc f() { a(); b() }", "package a\n\nfunc f() {\n\ta()\n\tb()\n}"),
        ("a.rs", "fn f() { match a { 1 => b, _ => c } }", "/// Doc.\nfn f() { match a { 1 => b, _ => c, } }"),
        ("a.c", "#define M(a) (a+1) // Why", "#define M(a) \\\n  (a + 1)"),
        ("a.c", "#if A\n#define B 1\n#endif", "#if A\n#  define B 1\n#endif"),
        (
            "a.c",
            "#if A\nif (a &&\n#else\nif (b(1,2) &&\n#endif\nc) {}",
            "#if A\nif (a&&\n#else\nif (b(1, 2)&& // Why\n#endif\nc) {}",
        ),
        ("a.h", "class API A { int f() LOCKS(a,b); };", "class API A\n{\n  int\n  f()\n    LOCKS(a, b);\n};"),
        ("a.cs", "#if A\nf();\n#else\ng(1,2);\n#endif", "#if A\n  f();\n#else\n  g(1, 2); // Why\n#endif"),
        (
            "a.kt",
            "class A private constructor() { fun f() = 1 }",
            "class A\nprivate constructor() {\n  fun f() = 1\n}",
        ),
        ("a.rs", "fn f() { g(|a| a + 1) }", "fn f() { g(|a| { a + 1 }) }"),
        (
            "a.rs",
            "fn f() { match a { 1 => b(), _ => return, } }",
            "fn f() { match a { 1 => { b() } _ => { return; } } }",
        ),
        ("a.py", "f(.5, 1., 2.50)", "f(0.5, 1.0, 2.5)"),
        ("a.sh", "if a; then b 'c'; fi", 'if a\nthen\n  b \\\n    "c"\nfi'),
        ("a.rb", "def f; a; b; end", "def f\n  a\n  b\nend"),
        ("notes.md", "One\nTwo", "\ufeffOne  \r\nTwo\r\n"),
    ],
)
def test_what_formatters_do_is_no_change(path, before, after):
    assert difference(path, before, after) is None


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "if a:\n    b()\n    c()", "if a:\n    b()\nc()"),
        ("a.py", "f((a + b) * c)", "f(a + b * c)"),
        ("a.py", "f(a - (b - c))", "f(a - b - c)"),
        ("a.py", "f((await a).b)", "f(await a.b)"),
        ("a.py", "f((1,))", "f((1))"),
        ("a.py", "f(a[1,])", "f(a[1])"),
        ("a.py", "f((a, b))", "f(a, b)"),
        ("a.py", "f('a b')", "f('a  b')"),
        ("a.py", "f('# a')", "f('# b')"),
        ("a.py", "f(b'a')", "f('a')"),
        ("a.py", r"f(r'\n')", r"f('\n')"),
        ("a.py", "f(f'{a}')", "f('{a}')"),
        ("a.py", "f(f'{a:>3}')", "f(f'{a:<3}')"),
        ("a.py", "f'{a()}'", "f'{b()}'"),
        ("a.js", "function f() { return\na }", "function f() { return a }"),
        ("a.js", "f((a, b))", "f(a, b)"),
        ("a.h", "class A { int f() LOCKS(a); };", "class A { int f() LOCKS(b); };"),
        (
            "a.c",
            "#if A\nif (a &&\n#else\nif (b &&\n#endif\nc) {}",
            "#if A\nif (a &&\n#else\nif (d &&\n#endif\nc) {}",
        ),
        ("a.cs", "#if A\nf();\n#else\ng(1);\n#endif", "#if A\nf();\n#else\ng(2);\n#endif"),
        ("a.js", "for (a;;) {}", "for (;a;) {}"),
        ("a.js", "if (a);\nb()", "if (a)\nb()"),
        ("a.rs", "fn f() { g(|| { a(); }) }", "fn f() { g(|| a()) }"),
        ("a.py", "f(1.0)", "f(1)"),
        ("a.py", "f(10.)", "f(1.)"),
        ("a.rs", "fn f() { a(); }", "fn f() { a() }"),
        ("a.rs", "fn f() { g((a,)) }", "fn f() { g((a)) }"),
        ("a.sh", "echo '$a'", 'echo "$a"'),
        ("a.sh", "a; b", "a b"),
        ("a.sh", "rm $a/b", "rm $a /b"),
        ("a.php", "<?php f('$a');", '<?php f("$a");'),
        ("a.rb", r"f('\n')", r'f("\n")'),
        ("a.rb", "f('#{a}')", 'f("#{a}")'),
        ("notes.md", "- a\n  - b", "- a\n- b"),
    ],
)
def test_what_changes_meaning_is_a_change(path, before, after):
    assert difference(path, before, after) == "content"


@pytest.mark.parametrize(
    ("target", "before", "after", "expected"),
    [
        ("a.py::f", "def f(a): ...", "def f(a, b): ...", "signature"),
        ("a.py::f", "def f(a=1): ...", "def f(a=2): ...", "signature"),
        ("a.py::f", "def f(a) -> int: ...", "def f(a) -> str: ...", "signature"),
        ("a.py::f", "def f(a): ...", "async def f(a): ...", "signature"),
        ("a.py::f", "@a\ndef f(): ...", "@b\ndef f(): ...", "signature"),
        ("a.py::f", "def f(a): ...", "def f(a): ...\ndef f(a): ...", "signature"),
        ("a.py::f", "def f(a): ...", "def f(a): ...\nf = other", "signature"),
        ("a.py::f", "def f(a): ...", "def f(a): ...\nfrom b import g as f", "signature"),
        ("a.py::f", "def f(a): ...", "def f(a): ...\ndel f", "signature"),
        ("a.py::f", "def f(a): ...", "def g(): ...\ndef f(a): ...\nfrom b import h", None),
        ("a.py::LIMIT", "LIMIT = 5", "LIMIT = 6", "content"),
        ("a.py::C", "class C:\n def a(s): ...", "class C:\n def a(s, b): ...", "signature"),
        ("a.py::C", "class C:\n def a(s): ...", "class C:\n def b(s): ...", "signature"),
        ("a.py::C", "class C:\n def _a(s): ...", "class C:\n def _a(s, b): ...", "content"),
        (
            "a.py::C",
            "class C:\n def a(s): 1\n def b(s): 2",
            "class C:\n def b(s): 2\n def a(s): 1",
            "content",
        ),
        ("a.py::C", "class C:\n a: int\n b: int", "class C:\n b: int\n a: int", "signature"),
        ("a.py", "def f(a): ...", "def f(a): ...\ndef _g(): ...", "content"),
        ("a.py", "def f(a): ...", "def f(b): ...", "signature"),
        ("a.js::f", "export function f() {}", "function f() {}", "signature"),
        ("a.js::f", "function f() {}", "function f() {}\nf = other", "signature"),
        ("a.js::f", "const f = () => 1, g = () => 1", "const f = () => 1, g = (a) => 2", None),
        (
            "a.js",
            "export {f}; function f() {} function g() {}",
            "export {f}; function f() {} function g(a) {}",
            "content",
        ),
        ("a.ts::C.m", "class C { @a m() {} }", "class C { @b m() {} }", "signature"),
        ("a.ts::I", "interface I { a: string }", "interface I { a?: string }", "signature"),
        ("a.ts::E", "enum E { A }", "enum E { A, B }", "signature"),
        ("a.go::S", "package a\ntype S struct { a int }", "package a\ntype S struct { a, b int }", "content"),
        ("a.go::S.M", "package a\nfunc (s S) M() {}", "package a\nfunc (s *S) M() {}", "signature"),
        ("a.rs::S", "pub struct S { pub a: u8 }", "pub struct S { pub a: u8, b: u8 }", "content"),
        ("a.rs::f", "#[a]\nfn f() {}", "#[b]\nfn f() {}", "signature"),
        ("A.java::A.m", "class A { void m() {} }", "class A { void m() throws E {} }", "signature"),
        (
            "a.cs::A.P",
            "class A { int P { get { return 1; } } }",
            "class A { int P { get { return 2; } } }",
            "content",
        ),
        ("a.cs::A.P", "class A { int P { get; set; } }", "class A { int P { get; } }", "signature"),
        ("a.cpp::A.A", "struct A { A() : b(1) {} };", "struct A { A() : b(2) {} };", "content"),
        ("a.kt::f", "fun f(a: Int = 1) = 1", "fun f(a: Int = 2) = 1", "signature"),
        ("a.rb::f", "def f(a); end", "def f(a)\n  b\nend", "content"),
        ("a.h::f", "API int f(void);", "int f(void);", "signature"),
        ("a.kt::A", "class A private constructor()", "class A internal constructor()", "signature"),
    ],
)
def test_signature_against_content(target, before, after, expected):
    assert difference(target, before, after) == expected


def test_the_stored_form_is_short_and_reads_back():
    written = target_fingerprint("a.py", "def f(a): return a\n", "f")
    read = parse_fingerprint(str(written))
    assert len(str(written)) < 80
    assert (read.signature, read.content, read.resemblance(written)) == (
        written.signature,
        written.content,
        1,
    )


def test_a_digest_changes_only_with_its_scheme():
    """Records hold these. If this fails, raise `fingerprints._ALGORITHM`."""
    text = "@a\ndef f(b, c='d'):\n    return (b + 1) * g(c)\n"
    assert str(target_fingerprint("a.py", text, "f")).partition(".")[2][0] == "1"
    assert (
        str(target_fingerprint("a.py", text, "f")).partition("-")[2]
        == "ceb6acd81830-0b59f4f3e8b8-nrjv2vxy20r2asgqdp4a23n69s092qnt"
    )


@pytest.mark.parametrize("scheme", ["python.0abc", "cobol.1abc", "text.9", ""])
def test_another_scheme_is_unknown(scheme):
    digests = str(file_fingerprint("a.py", "x = 1")).partition("-")[2]
    assert parse_fingerprint(f"{scheme}-{digests}") is None


@pytest.mark.parametrize("text", [None, "", "abc", "text.1-a-b-c"])
def test_a_damaged_fingerprint_is_unknown(text):
    assert parse_fingerprint(text) is None


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "x = " + " + ".join(["a"] * 5000)),
        ("a.js", "x = " + "[" * 5000 + "]" * 5000),
        ("a.js", "function f() {" * 2000 + "}" * 2000),
        ("a.js", "const a = " + "{ b() {}, c: " * 2000 + "1" + "}" * 2000),
        ("a.js", "a" + ".b" * 5000 + " = () => 1"),
        ("a.cpp", "namespace a {" * 2000 + "}" * 2000),
        ("a.java", "class A {" * 2000 + "}" * 2000),
        ("a.go", "package a\nfunc (a " + "*" * 5000 + "T) F() {}"),
    ],
    ids=lambda value: value[:16],
)
def test_deep_nesting_is_no_trouble(path, text):
    assert parse_fingerprint(str(file_fingerprint(path, text)))


def test_files_without_symbols():
    assert outline("notes.md", "# Notes") is None
    assert outline("big.py", "x = 1\n" * 400_000) is None
