"""Which symbol a name stands for. `‸` is the cursor, and a case's last file is the one that is open."""

import random
import textwrap

import pytest

from pinlore_indexing.symbol_index import SymbolIndex
from pinlore_indexing.symbols import outline
from pinlore_indexing.uses.resolver import Resolver


def resolver_for(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(textwrap.dedent(text).replace("‸", ""))
    index = SymbolIndex(str(root), ":memory:")
    index.refresh()
    resolver = Resolver(str(root))
    resolver.use_index(index)
    return resolver


def meant(root, files):
    resolver = resolver_for(root, files)
    path, text = list(files.items())[-1]
    before, _, after = textwrap.dedent(text).partition("‸")
    line, column = before.count("\n"), len(before.rpartition("\n")[2].encode())
    use = resolver.at(path, outline(path, before + after), line, column, lambda _: None)
    return " ".join(use.targets) if use else None


SHOP = {
    "shop/__init__.py": "from .billing import charge as pay\nfrom .billing import *\nfrom . import billing\n",
    "shop/billing.py": """
        def charge(order): ...
        class Cart:
            def total(self): ...
            def __enter__(self) -> "Cart": ...
        def new_cart() -> Cart | None: ...
        default = Cart()
        """,
    "shop/phone.py": "def charge(): ...\nclass Invoice:\n    def total(self): ...\n",
    "libs/tax/src/tax/__init__.py": "def rate(): ...\n",
    "loop/a.py": "from loop.b import x\n",
    "loop/b.py": "from loop.a import x\n",
}
CHARGE, TOTAL = "shop/billing.py::charge", "shop/billing.py::Cart.total"
IMPORT = "from shop.billing import Cart, charge, default, new_cart\n"


@pytest.mark.parametrize(
    ("code", "target"),
    [
        ("from shop.billing import ‸charge", CHARGE),
        ("from shop.billing import charge as c\nc‸(1)", CHARGE),
        ("from shop.phone import charge\n‸charge()", "shop/phone.py::charge"),
        ("from .billing import charge\n‸charge()", CHARGE),
        ("from . import billing\nbilling.‸charge()", CHARGE),
        ("from .. import shop\nshop.billing.‸charge()", CHARGE),
        ("import shop.billing\nshop.billing.‸charge()", CHARGE),
        ("import shop.billing as b\nb.‸charge()", CHARGE),
        ("from shop import pay\n‸pay()", CHARGE),
        ("from shop import *\n‸charge()", CHARGE),
        ("from tax import rate\n‸rate()", "libs/tax/src/tax/__init__.py::rate"),
        ("def f():\n    from shop.billing import charge\n    ‸charge()", CHARGE),
        (
            "try:\n    from shop.billing import charge\nexcept ImportError:\n    charge = None\n‸charge()",
            CHARGE,
        ),
        ("from stripe import charge\n‸charge()", None),
        ("import stripe\nstripe.‸charge()", None),
        ("‸charge()", None),
        ("from loop.a import x\n‸x", None),
        (IMPORT + "# ‸charge\n", None),
        (IMPORT + "'‸charge'", None),
        (IMPORT + "f'{‸charge(1)}'", CHARGE),
        (IMPORT + "f(‸charge=1)", None),
        (IMPORT + "def f(charge):\n    ‸charge()", None),
        (IMPORT + "def f(*charge):\n    ‸charge()", None),
        (IMPORT + "def f(a=‸charge, charge=1): ...", CHARGE),
        (IMPORT + "def f():\n    ‸charge()\n    a, (b, charge) = g()", None),
        (IMPORT + "def f():\n    for charge in all:\n        ‸charge", None),
        (IMPORT + "def f():\n    with open() as charge:\n        ‸charge", None),
        (IMPORT + "def f():\n    try: ...\n    except E as charge:\n        ‸charge", None),
        (IMPORT + "def f(x):\n    match x:\n        case [charge]:\n            ‸charge", None),
        (IMPORT + "def f():\n    global charge\n    ‸charge()", CHARGE),
        (IMPORT + "[‸charge for charge in all]", None),
        (IMPORT + "[charge for charge in all]\n‸charge()", CHARGE),
        (IMPORT + "lambda charge: ‸charge", None),
        (IMPORT + "class A:\n    def charge(self):\n        ‸charge()", CHARGE),
        (IMPORT + "def f():\n    def charge(): ...\n    ‸charge()", "shop/app.py::f.charge"),
        (IMPORT + "Cart.‸total", TOTAL),
        (IMPORT + "Cart().‸total()", TOTAL),
        (IMPORT + "default.‸total()", TOTAL),
        (IMPORT + "new_cart().‸total()", TOTAL),
        (IMPORT + "def f():\n    c = Cart()\n    c.‸total()", TOTAL),
        (IMPORT + "def f():\n    c = Cart()\n    ‸c.total()", None),
        (IMPORT + "def f():\n    c = Cart()\n    c = other()\n    c.‸total()", None),
        (IMPORT + "def f():\n    method = Cart().total\n    ‸method()", None),
        (IMPORT + "Kind = Cart\ndef f():\n    Kind().‸total()", TOTAL),
        (IMPORT + "def f(c: Cart = None):\n    c = c or other()\n    c.‸total()", TOTAL),
        (IMPORT + "class A(Cart):\n    def f(  # Why.\n        self):\n        self.‸total()", TOTAL),
        (IMPORT + "def f(c: 'Cart'):\n    c.‸total()", TOTAL),
        (IMPORT + "def f(c: Optional[Cart] = None):\n    c.‸total()", TOTAL),
        (IMPORT + "def f(c: list[Cart]):\n    c.‸total()", None),
        (IMPORT + "def f(c: Cart | Invoice):\n    c.‸total()", None),
        (IMPORT + "def f():\n    with Cart() as c:\n        c.‸total()", TOTAL),
        (IMPORT + "class A(Cart):\n    def f(self):\n        self.‸total()", TOTAL),
        (IMPORT + "class A(Cart):\n    def total(self):\n        super().‸total()", TOTAL),
        (IMPORT + "class A(Cart):\n    def total(self):\n        self.‸total()", "shop/app.py::A.total"),
        (IMPORT + "class A:\n    def f(self):\n        self.c = Cart()\n        self.c.‸total()", TOTAL),
        ("class A(A):\n    def f(self):\n        self.‸total()", None),
        ("def f(old_cart):\n    old_cart.‸total()", TOTAL),
        ("def f(cart: Other):\n    cart.‸total()", None),
        ("def f(thing):\n    thing.‸total()", None),
    ],
)
def test_python(tmp_path, code, target):
    assert meant(tmp_path, SHOP | {"shop/app.py": code}) == target


WEB = {
    "tsconfig.json": '{"extends": "./base", // Shared.\n}',
    "base.json": '{"compilerOptions": {"paths": {"@/*": ["src/*"], /* "x": [] */},}}',
    "src/billing.ts": """
        export function charge(n: number) {}
        export default class Cart { total() {} }
        export async function load(): Promise<Cart> {}
        export const api = { get() {} };
        function hidden() {}
        export { hidden as refund };
        """,
    "src/index.ts": 'export * from "./billing";\nexport { charge as pay } from "./billing";\n'
    'export * as billing from "./billing";\nexport * from ".";',
    "src/phone.ts": "export function charge() {}",
    "src/old.js": "function send() {}\nmodule.exports = { post: send, put() {} };",
    "src/whole.js": "function Mail() {}\nMail.prototype.send = function () {};\nmodule.exports = Mail;",
    "src/parts.js": "exports.parse = function () {};",
}
PAY, SUM = "src/billing.ts::charge", "src/billing.ts::Cart.total"
FROM = 'import Cart, { charge, load, api } from "./billing";\n'


@pytest.mark.parametrize(
    ("code", "target"),
    [
        ('import { ‸charge } from "./billing";', PAY),
        ('import { charge as c } from "./billing.js"; ‸c();', PAY),
        ('import { charge } from "./phone"; ‸charge();', "src/phone.ts::charge"),
        ('import { charge } from "@/billing"; ‸charge();', PAY),
        ('import { charge } from "stripe"; ‸charge();', None),
        ('import { charge } from "../../../outside"; ‸charge();', None),
        ('import * as b from "./billing"; b.‸charge();', PAY),
        ('import { charge } from "."; ‸charge();', PAY),
        ('import { pay } from "./index"; ‸pay();', PAY),
        ('import { billing } from "."; billing.‸charge();', PAY),
        ('import { nothing } from "."; ‸nothing();', None),
        ('import { refund } from "./billing"; ‸refund();', "src/billing.ts::hidden"),
        ('import Basket from "./billing"; let a = <‸Basket />;', "src/billing.ts::Cart"),
        ('export { ‸charge as x } from "./billing";', PAY),
        ('const { post } = require("./old"); ‸post();', "src/old.js::send"),
        ('const { put: p } = require("./old"); ‸p();', "src/old.js::put"),
        ('const old = require("./old"); old.‸post();', "src/old.js::send"),
        ('const M = require("./whole"); new M().‸send();', "src/whole.js::Mail.send"),
        ('const parse = require("./parts").parse; ‸parse();', "src/parts.js::parse"),
        ('async function f() { (await import("./billing")).‸charge(); }', PAY),
        ("‸charge();", None),
        (FROM + "api.‸get();", "src/billing.ts::api.get"),
        (FROM + "function f() { const get = api.get; ‸get(); }", None),
        (FROM + "f({ ‸charge });", PAY),
        (FROM + "f({ ‸charge: 1 });", None),
        (FROM + "window.‸charge();", None),
        (FROM + "function f(charge) { ‸charge(); }", None),
        (FROM + "function f({ a: [charge = 1] }) { ‸charge(); }", None),
        (FROM + "g(charge => ‸charge());", None),
        (FROM + "function f() { if (a) { var charge; } ‸charge(); }", None),
        (FROM + "function f() { if (a) { let charge; } ‸charge(); }", PAY),
        (FROM + "for (const charge of all) ‸charge();", None),
        (FROM + "try {} catch (charge) { ‸charge; }", None),
        (FROM + "function f() { const c = new Cart(); c.‸total(); }", SUM),
        (FROM + "async function f() { const c = await load(); c!.‸total(); }", SUM),
        (FROM + "function f(c: Cart | null) { c?.‸total(); }", SUM),
        (FROM + "function f(c: Cart[]) { c.‸total(); }", None),
        (FROM + "class A extends Cart { f() { g(() => this.‸total()); } }", SUM),
        (FROM + "class A extends Cart { f() { g(function () { this.‸total(); }); } }", None),
        (FROM + "class A extends Cart { total() { super.‸total(); } }", SUM),
        (FROM + "class A { constructor(private c: Cart) {} f() { this.c.‸total(); } }", SUM),
        (FROM + "class A { c = new Cart(); f() { this.c.‸total(); } }", SUM),
        ("class A { #key() {} f() { this.‸#key(); } }", "src/app.tsx::A.#key"),
        ("function f(cart) { cart.‸total(); }", SUM),
        ("function f(thing) { thing.‸total(); }", None),
    ],
)
def test_javascript_and_typescript(tmp_path, code, target):
    assert meant(tmp_path, WEB | {"src/app.tsx": code}) == target


OTHERS = {
    "pay/pay.go": "package pay\nfunc Charge() {}\nfunc Split() {}\nfunc Open() {}\nfunc (c Cart) Total() {}",
    "db/db.go": "package db\nfunc Open() {}",
    "src/pay.rs": "pub fn charge() {}\npub struct Cart;\nimpl Cart { pub fn new() {} }",
    "Cart.java": "class Cart { Cart() {} int total() {} int size() {} static void of() {} }",
    "Box.java": "class Box { int size() {} void close() {} private void seal() {} }",
    "pay.h": "int charge(int n);",
    "pay.c": "int charge(int n) { return n; }\nstatic int help() {}",
    "Pay.cs": "class Pay { public static void Charge() {} }",
    "pay.rb": "class Cart\n  def total\n  end\nend",
    "pay.php": "<?php function charge() {} class Cart { function total() {} }",
    "pay.sh": "charge() { :; }",
    "pay.lua": "local M = {}\nfunction M.charge() end\nreturn M",
}


@pytest.mark.parametrize(
    ("path", "code", "target"),
    [
        ("a.go", "func f() { pay.‸Charge() }", "pay/pay.go::Charge"),
        ("a.go", "func f() { c.‸Total() }", "pay/pay.go::Cart.Total"),
        ("a.go", "func f() { db.‸Open() }", "db/db.go::Open"),
        ("a.go", "func f() { os.‸Open() }", None),
        ("a.go", "func f() { strings.‸Split() }", None),
        ("a.go", "func f() { Charge := 1; g(‸Charge) }", None),
        ("a.rs", "fn f() { ‸charge(); }", "src/pay.rs::charge"),
        ("a.rs", "fn f() { Cart::‸new(); }", "src/pay.rs::Cart.new"),
        ("a.rs", "fn f() { Vec::‸new(); }", None),
        ("a.rs", "fn f() { Vec::<u8>::‸new(); }", None),
        ("a.rs", "fn f(charge: u8) { g(‸charge); }", None),
        ("A.java", "class A { void f() { c.‸total(); } }", "Cart.java::Cart.total"),
        ("A.java", "class A { void f() { new ‸Cart(); } }", "Cart.java::Cart"),
        ("A.java", "class A { void f() { c.‸size(); } }", None),
        ("A.java", "class A { int size() {} void f() { ‸size(); } }", "A.java::A.size"),
        ("A.java", "class A { void f() { List.‸of(); } }", None),
        ("A.java", "class A { void f() { int total = 1; g(‸total); } }", None),
        ("A.java", "class A { void f() { stream.‸close(); } }", None),
        ("A.java", "class A { void f() { giftBox.‸close(); } }", "Box.java::Box.close"),
        ("A.java", "class A { void f() { letter.‸seal(); } }", None),
        ("a.go", 'package a\nimport "example.com/stats"\nfunc f() { stats.‸Total() }', None),
        ("a.lua", "vim.‸charge()", None),
        ("A.kt", "fun f() { c.‸total() }", "Cart.java::Cart.total"),
        ("a.c", "int f() { return ‸charge(1); }", "pay.c::charge pay.h::charge"),
        ("a.cpp", "int help() {}\nint f() { return ‸help(); }", "a.cpp::help"),
        ("A.cs", "class A { void F() { Pay.‸Charge(); } }", "Pay.cs::Pay.Charge"),
        ("a.rb", "cart.‸total", "pay.rb::Cart.total"),
        ("a.php", "<?php 'a' . ‸charge();", "pay.php::charge"),
        ("a.php", "<?php $c->‸total();", "pay.php::Cart.total"),
        ("a.php", "<?php $‸charge = 1;", None),
        ("a.sh", "‸charge now", "pay.sh::charge"),
        ("a.sh", "echo ‸charge", None),
        ("a.lua", 'local pay = require("pay")\npay.‸charge()', "pay.lua::M.charge"),
    ],
)
def test_the_other_languages_go_by_unique_name(tmp_path, path, code, target):
    assert meant(tmp_path, OTHERS | {path: code}) == target


@pytest.mark.parametrize("files", [SHOP | {"shop/app.py": IMPORT}, WEB | {"src/app.tsx": FROM}, OTHERS])
def test_no_position_in_garbled_code_raises(tmp_path, files):
    resolver, chance, found = resolver_for(tmp_path, files), random.Random(1), 0
    for path, text in list(files.items()) * 6:
        words = textwrap.dedent(text).split(" ")
        for _ in range(chance.randrange(3)):
            words[chance.randrange(len(words))] = chance.choice([*words, "(", ".", "", "\n", "'", "é"])
        if parsed := outline(path, " ".join(words)):
            for line, content in enumerate(parsed.lines):
                for column in range(0, len(content) + 2, 2):
                    found += bool(resolver.at(path, parsed, line, column, lambda _: None))
    assert found > 100
