import pytest

from tests.rules.support import edit


def reason(path, name, before, after, pinned=None):
    found = edit(path, before, after, f"{path}::{name}", pinned=pinned, protect="compatible")
    return " ".join(finding.what for finding in found)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("(a)", "(a, b=1)", ""),
        ("(a)", "(a, *, b=1)", ""),
        ("(a)", "(a, *args, **options)", ""),
        ("(a)", "(a=1)", ""),
        ("(a=1)", "(a=2)", ""),
        ("(a)", "(a: int) -> str", ""),
        ("(a, /)", "(b)", ""),
        ("(*, a, b)", "(*, b, a)", ""),
        ("(a, *, b)", "(a, b)", ""),
        ("(*args, **kw)", "(*rest, **options)", ""),
        ("(a: int)", "(a: int | None = None)", ""),
        ("(a: Optional[int])", "(a: int | str | None)", ""),
        ("(a: list[int])", "(a: Any)", ""),
        ("(a) -> int | None", "(a) -> int", ""),
        ("(a: t.Dict[str, Optional[List[int]]])", "(a: dict[str, None | list[int]])", ""),
        ("(a: 'Cart | None') -> 'list[Cart]'", "(a: Optional[Cart]) -> list[Cart]", ""),
        ("(a: Literal['x'])", "(a: Literal['x', 'y'])", ""),
        ("(a: Literal['x', 'y'])", "(a: Literal['x'])", "type of `a`"),
        ("(a: tuple[int, str])", "(a: tuple[str, int])", "type of `a`"),
        ("(a)", "(a, b)", "the new `b` is required"),
        ("(a)", "(a, *, b)", "the new `b` is required"),
        ("(a)", "(b)", "`a` was removed"),
        ("(a, b=1)", "(a)", "`b` was removed"),
        ("(a, b)", "(b, a)", "position"),
        ("(a, b=1)", "(a, c=2, b=1)", "position"),
        ("(a, b=1)", "(a, *, b=1)", "position"),
        ("(a, *args)", "(a, b=1, *args)", "position"),
        ("(a)", "(a, /)", "by name"),
        ("(a=1)", "(a)", "now required"),
        ("(a, **kw)", "(a)", "removed"),
        ("(a: int)", "(a: str)", "type of `a`"),
        ("(a: dict[str, int | None])", "(a: dict[str, int] | None)", "type of `a`"),
        ("(a) -> int", "(a) -> int | None", "return type"),
    ],
)
def test_python(old, new, said):
    found = reason("a.py", "f", f"def f{old}: ...", f"def f{new}: ...")
    assert said in found if said else not found


@pytest.mark.parametrize(
    ("path", "old", "new", "said"),
    [
        ("a.js", "(a)", "(a, b = 1)", ""),
        ("a.js", "(a)", "(renamed, ...rest)", ""),
        ("a.js", "({a})", "({a, b = 1})", ""),
        ("a.js", "(a)", "(a, b)", "required"),
        ("a.js", "(a, b)", "(b, a)", "position"),
        ("a.js", "(a, b = 1)", "(a, c = 2, b = 1)", "position"),
        ("a.js", "(a, b)", "(a)", "removed"),
        ("a.js", "({a})", "({b})", "`a` was removed"),
        ("a.js", "({a})", "({a, b})", "`b` is now required"),
        ("a.ts", "(a: string)", "(a: string, b?: number)", ""),
        ("a.ts", "(a: string)", "(a?: string | number)", ""),
        ("a.ts", "(o: {a: string})", "(o: {a: string; b?: number})", ""),
        ("a.ts", "({a}: {a: string})", "({a, b}: {a: string; b?: number})", ""),
        ("a.ts", "(): {a: string}", "(): {a: string; b: number}", ""),
        ("a.ts", "(o: {a: string})", "(o: {a: string; b: number})", "type of `o`"),
        ("a.ts", "(a?: string)", "(a: string)", "now required"),
        ("a.ts", "(a: string | number)", "(a: string)", "type of `a`"),
        ("a.ts", "(): {a: string; b: number}", "(): {a: string}", "return type"),
        ("a.ts", "({a}: Props)", "({a, b}: Props)", ""),
        ("a.ts", "(a: (A | B)[])", "(a: A | B[])", "type of `a`"),
        ("a.tsx", "(): Promise<A>", "(): Promise<B>", "return type"),
    ],
)
def test_javascript_and_typescript(path, old, new, said):
    found = reason(path, "f", f"export function f{old} {{}}", f"export function f{new} {{}}")
    assert said in found if said else not found


DATA = "@dataclass\nclass A:\n    a: int\n    b: int = 1\n"
GETTER = "class A:\n    @property\n    def x(self): ...\n"


@pytest.mark.parametrize(
    ("path", "name", "old", "new", "breaks"),
    [
        ("a.py", "f", "def f(a): ...", "async def f(a): ...", True),
        ("a.py", "f", "def f(a): ...", "@property\ndef f(a): ...", True),
        ("a.py", "f", "def f(a): ...", "def f(a): ...\ndef f(a): return 1", True),
        ("a.py", "f", "def f(a): ...", "@overload\ndef f(a: int): ...\ndef f(a): ...", False),
        ("a.py", "A", GETTER, GETTER + "    @x.setter\n    def x(self, v): ...\n", False),
        ("a.py", "A.f", "class A:\n  def f(self): ...", "class A:\n  def f(this, a=1): ...", False),
        ("a.py", "A", "class A(B): ...", "class A(B, C): ...", False),
        ("a.py", "A", "class A(B): ...", "class A(C): ...", True),
        ("a.py", "A", "class A: ...", "class A:\n  def __init__(self, a=1): ...", False),
        ("a.py", "A", "class A: ...", "class A:\n  def __init__(self, a): ...", True),
        ("a.py", "A", DATA, DATA + "    c: int = 2\n", False),
        ("a.py", "A", DATA, DATA.replace("    b:", "    c: int = 2\n    b:"), True),
        ("a.py", "A", DATA, DATA.replace("b: int = 1", "b: int"), True),
        ("a.py", "A", DATA, DATA + "    c: int\n", True),
        ("a.js", "f", "function f(a) {}", "const f = (a, b = 1) => {}", False),
        ("a.js", "f", "const f = a => a", "const f = (a, b = 1) => a", False),
        ("a.js", "f", "export function f(a) {}", "export default function f(a) {}", True),
        ("a.ts", "I", "interface I { a: string }", "interface I { a: string; b?: number }", False),
        ("a.ts", "I", "interface I { a: string }", "interface I { a: string; b: number }", True),
        ("a.ts", "I", "interface I { a: string }", "interface I { a: number }", True),
        ("a.ts", "E", "enum E { A, B }", "enum E { A }", True),
        ("a.ts", "E", "enum E { A, B }", "enum E { A, B, C }", False),
        ("a.ts", "E", "enum E { A, B }", "enum E { A, C, B }", True),
        ("a.ts", "T", "type T = 'a'", "type T = 'a' | 'b'", False),
        ("a.ts", "T", "type T = { a: 1 }", "type T = { a: 1; b?: 2 }", False),
        ("a.ts", "T", "type T = { a: 1 }", "type T = { a: 1; b: 2 }", True),
        ("a.ts", "A", "class A extends B { f() {} }", "class A extends B { public override f() {} }", False),
        ("a.ts", "A", "abstract class A {}", "abstract class A { abstract f(): void }", True),
        ("a.py", "f", "def f(a): ...", "@deprecated('Use g.')\ndef f(a): ...", False),
        ("a.py", "A", "class A(Protocol): ...", "class A(Protocol):\n  def f(self): ...", True),
        ("a.py", "A", "class A(ABC): ...", "class A(ABC):\n  @abstractmethod\n  def f(self): ...", True),
        ("a.py", "A", DATA, DATA.replace("= 1", "= 2"), False),
        ("a.py", "A", DATA, DATA + "    c: int = field(repr=False)\n", True),
        ("a.py", "A", DATA, DATA + "    c: list = field(default_factory=list)\n", False),
        ("a.py", "A", "class A(BaseModel):\n  a: int", "class A(BaseModel):\n  b: int = 1\n  a: int", False),
        (
            "a.py",
            "A",
            "class A(TypedDict, total=False): ...",
            "class A(TypedDict, total=False):\n  a: int",
            False,
        ),
        ("A.java", "A.f", "class A { void f() {} }", "class A { void f() {} void f(int a) {} }", False),
        ("A.java", "A.f", "class A { void f() {} }", "class A { void f(int a) {} }", True),
    ],
)
def test_modifiers_members_and_overloads(path, name, old, new, breaks):
    assert bool(reason(path, name, old, new)) == breaks


def test_an_uncommitted_addition_may_still_be_reworked():
    assert not reason("a.py", "f", "def f(a, b=1): ...", "def f(a, c=1): ...", pinned="def f(a): ...")
    assert reason("a.py", "f", "def f(a, b=1): ...", "def f(a, b): ...", pinned="def f(a): ...")
