"""Half-typed and damaged code is an everyday case: no rule may fail on it."""

import random

import pytest

from pinlore_guard.findings import Change
from pinlore_guard.rules.judging import judge, judge_buffer
from tests.rules.support import checked, rules_for

SOURCES = {
    "a.py": "import a.b as c\nfrom ..a import (b as z, w)\n@dataclass\nclass A(B):\n  x: int = 1\n"
    "  def f(self, /, b: Optional[int] = 1, *c: int, d, **k) -> int: c.b(1)\n",
    "a.ts": 'import d, {b as e} from "a"; const {b: f} = require("a"); import q = require("a/b");\n'
    "export function f(this: A, {b, c = 1}: {b: A, c?: B} = {}, ...r: A[]): void { e(new A.b()) }\n"
    "export interface I { a?: string; b(): void }\nexport const g = x => require('a').b(1)",
    "a.go": 'package p\nimport (f "a/b"\n . "a")\ntype T struct { A int }\nfunc (t T) X() { f.b(1) }',
    "src/a.rs": "use a::{b as c, d::*, self}; use super::a; extern crate a as l;\nfn f() { b::<T>(1); }",
    "A.java": "import static a.b.C; import a.*; public class A { public void f() { a.b(new b<T>()); } }",
    "a.cs": "using a.b; using C = a.E; public class A { public void F() { a?.b<T>(1); } }",
    "a.kt": "import a.b.C as D\nclass A(val x: Int) { fun f() { a.b?.b { 1 } } }",
    "a.php": '<?php use a\\{b, F as G}; require_once "a/b.php"; function f($a) { $a->b(1); exit(1); }',
    "a.rb": 'require "a/b"\nrequire_relative "../a"\nclass A\n  def f(a)\n    a.b(1) { b }\n  end\nend\n',
    "a.lua": 'local a = require("a.b")\nfunction f(x) a:b(1) end',
    "a.cpp": "#include <a/b.h>\nstruct S { int x; }; void f() { a::b<T>(1); p->b(); }",
    "a.sh": 'source ./a/b.sh\nf() { X=1 b "x"; }',
}


@pytest.mark.parametrize("protect", ["signature", "compatible", "content"])
@pytest.mark.parametrize("path", SOURCES)
def test_every_rule_gives_a_verdict(path, protect):
    chance, source = random.Random(1), SOURCES[path]
    forbids = {"forbid_call": ("a.b", "b"), "forbid_import": ("a",), "forbid_pattern": "b($$$)"}
    rules = rules_for({path: source}, path, protect=protect, **forbids)

    def garbled():
        text = source
        for _ in range(chance.randint(1, 3)):
            at, other = chance.randrange(len(text) + 1), chance.randrange(len(source))
            piece = chance.choice(["", "é", "\r", source[other : other + chance.randrange(9)]])
            text = text[:at] + piece + text[at + chance.randrange(6) :]
        return text

    found = []
    for _ in range(60):
        found += checked(judge(rules, [Change(path, chance.choice([source, garbled()]), garbled())]))
        found += checked(judge_buffer(rules, path, garbled()))
    assert found
    assert all(finding.span[:2] <= finding.span[2:] for finding in found)
