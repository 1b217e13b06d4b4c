"""One small program in each language, and the names that a person would give its symbols."""

from typing import NamedTuple


class Sample(NamedTuple):
    path: str
    comment: str
    head: str
    charge: str
    """A function named `charge`, which the tests rename, move, edit and delete."""
    tail: str
    names: str
    """All symbols in order; a private one ends in `-`."""

    @property
    def text(self):
        return self.head + self.charge + self.tail

    @property
    def name(self):
        return next(name for name in self.names.replace("-", "").split() if name.endswith("charge"))

    @property
    def target(self):
        return f"{self.path}::{self.name}"


_CURLY = """\
    total = amount + shipping(order) * 2;
    if (total > limit(order, "daily")) {
        return refuse(order, total);
    }
    return capture(order, total);
}
"""
_JAVASCRIPT = """\
export const LIMIT = 5, round = (x) => x;
export class Cart {
    #lines = [];
    #sum() { return 0; }
    get total() { return this.#sum(); }
    set total(value) {}
    static empty = () => new Cart();
}
const api = { get(url) {}, put: (url) => url, base: "/", auth: { login() {} } };
"""
_JAVASCRIPT_NAMES = (
    "charge LIMIT round Cart Cart.#lines- Cart.#sum- Cart.total Cart.empty "
    "api- api.get api.put api.auth.login"
)
_TYPESCRIPT = """\
export interface Order { id: string; pay(): void }
export type Id = string | number;
enum Color { Red }
export namespace Tax { export function rate(): number { return 1; } }
export function parse(text: string): number;
export function parse(text: any) { return 1; }
export abstract class Shape { private size = 1; @logged area(): number { return 1; } abstract draw(): void; }
"""
_TYPESCRIPT_NAMES = (
    "Order Order.id Order.pay Id Color- Tax Tax.rate parse Shape Shape.size- Shape.area Shape.draw"
)

SAMPLES = {
    "python": Sample(
        "shop/billing.py",
        "#",
        "LIMIT = 5\ntype Id = int\n",
        """\
@retry(times=3)
def charge(order, amount):
    total = amount + shipping(order) * 2
    if total > limit(order, "daily"):
        return refuse(order, total)
    return capture(order, total)
""",
        """\
class Cart:
    size: int = 0
    @property
    def total(self):
        def add(a, b):
            return a + b
        return add(1, 2)
    @total.setter
    def total(self, value):
        self._total = value
    class _Line:
        async def __aenter__(self): ...
if TYPE_CHECKING:
    def hint(): ...
""",
        "LIMIT Id charge Cart Cart.size Cart.total Cart.total.add- Cart._Line- Cart._Line.__aenter__ hint",
    ),
    "javascript": Sample(
        "shop/billing.js",
        "//",
        "",
        "export function charge(order, amount) {\n" + _CURLY,
        _JAVASCRIPT,
        _JAVASCRIPT_NAMES,
    ),
    "typescript": Sample(
        "shop/billing.ts",
        "//",
        "",
        "export const charge = async (order: Order, amount: number) => {\n" + _CURLY,
        _TYPESCRIPT,
        "charge " + _TYPESCRIPT_NAMES,
    ),
    "tsx": Sample(
        "shop/billing.tsx",
        "//",
        "",
        "export function charge(order: Order, amount: number) {\n" + _CURLY,
        'export const Pay = (props: Props) => <button className="pay">Pay now</button>;\n'
        "export default function Page() { return <Pay />; }\n",
        "charge Pay Page",
    ),
    "go": Sample(
        "shop/billing.go",
        "//",
        "package shop\n",
        """\
func charge(order Order, amount int) int {
    total := amount + shipping(order) * 2
    if total > limit(order, "daily") {
        return refuse(order, total)
    }
    return capture(order, total)
}
""",
        """\
const (
    Limit = 5
    step = 1
)
type Cart[T any] struct {
    Lines []T
}
type Payer interface {
    Pay(amount int) error
}
func (c *Cart[T]) Total() int { return 0 }
""",
        "charge- Limit step- Cart Cart.Lines Payer Payer.Pay Cart.Total",
    ),
    "rust": Sample(
        "src/billing.rs",
        "//",
        "",
        """\
#[inline]
pub fn charge(order: &Order, amount: u32) -> u32 {
    let total = amount + shipping(order) * 2;
    if total > limit(order, "daily") {
        return refuse(order, total);
    }
    capture(order, total)
}
""",
        """\
pub const LIMIT: u32 = 5;
pub struct Cart<T> { lines: Vec<T> }
impl<T> Cart<T> { pub fn total(&self) -> u32 { 0 } }
impl<T> fmt::Display for Cart<T> { fn fmt(&self) {} }
pub trait Payer { fn pay(&self); }
mod tax { pub fn rate() {} }
""",
        "charge LIMIT Cart Cart.lines- Cart.total Cart.fmt Payer Payer.pay tax- tax.rate",
    ),
    "java": Sample(
        "shop/Billing.java",
        "//",
        "package shop;\npublic class Billing {\n",
        "@Override\npublic int charge(Order order, int amount) {\n" + _CURLY,
        """\
    public static final int LIMIT = 5;
    public Billing() {}
    private int round(int x) { return x; }
    private int round(long x) { return 0; }
    public interface Payer { void pay(); }
}
""",
        "Billing Billing.charge Billing.LIMIT Billing.Billing Billing.round- Billing.Payer Billing.Payer.pay",
    ),
    "c": Sample(
        "shop/billing.c",
        "//",
        "#define LIMIT 5\n",
        "int charge(struct order *order, int amount) {\n" + _CURLY,
        """\
typedef struct { int count; } cart_t;
struct line { int price; };
static const char *label(void);
static const char *label(void) { return "x"; }
""",
        "LIMIT charge cart_t cart_t.count line line.price label-",
    ),
    "cpp": Sample(
        "shop/billing.cpp",
        "//",
        "namespace shop {\n",
        "template <class T> int charge(const T &order, int amount) {\n" + _CURLY,
        """\
class Cart {
    int lines;
public:
    ~Cart();
    int total() const;
    bool operator==(const Cart &other) { return true; }
};
int Cart::total() const { return 0; }
}
""",
        "shop shop.charge shop.Cart shop.Cart.lines- shop.Cart.~Cart shop.Cart.total shop.Cart.operator==",
    ),
    "csharp": Sample(
        "shop/Billing.cs",
        "//",
        "namespace Acme.Shop {\npublic class Billing {\n",
        "[Audited]\npublic int charge(Order order, int amount) {\n" + _CURLY,
        """\
    const int Limit = 5;
    public int Total { get; set; }
    public Billing() {}
}
public record Line(int Price);
}
""",
        "Billing Billing.charge Billing.Limit- Billing.Total Billing.Billing Line",
    ),
    "ruby": Sample(
        "lib/billing.rb",
        "#",
        "module Shop\n",
        """\
  def self.charge(order, amount)
    total = amount + shipping(order) * 2
    return refuse(order, total) if total > limit(order, "daily")
    capture(order, total)
  end
""",
        """\
  LIMIT = 5
  class Cart
    def empty?
      true
    end
    def total=(value)
      @total = value
    end
    private
    def round
      1
    end
  end
end
""",
        "Shop Shop.charge Shop.LIMIT Shop.Cart Shop.Cart.empty? Shop.Cart.total= Shop.Cart.round-",
    ),
    "php": Sample(
        "src/billing.php",
        "//",
        "<?php\nnamespace Acme\\Shop;\n",
        """\
function charge($order, $amount) {
    $total = $amount + shipping($order) * 2;
    if ($total > limit($order, "daily")) {
        return refuse($order, $total);
    }
    return capture($order, $total);
}
""",
        """\
const LIMIT = 5;
class Cart {
    private $lines = [];
    public function total() { return 0; }
}
""",
        "charge LIMIT Cart Cart.lines- Cart.total",
    ),
    "kotlin": Sample(
        "shop/Billing.kt",
        "//",
        "package shop\n",
        """\
fun charge(order: Order, amount: Int): Int {
    val total = amount + shipping(order) * 2
    if (total > limit(order, "daily")) {
        return refuse(order, total)
    }
    return capture(order, total)
}
""",
        """\
const val LIMIT = 5
class Cart(val size: Int) {
    private fun round(): Int = 1
    companion object {
        fun empty() = Cart(0)
    }
}
object Tax
""",
        "charge LIMIT Cart Cart.round- Cart.empty Tax",
    ),
    "bash": Sample(
        "bin/billing.sh",
        "#",
        "readonly LIMIT=5\n",
        """\
charge() {
    local total=$(( $2 + $(shipping "$1") * 2 ))
    if over_limit "$total" "daily"; then
        refuse "$1" "$total"
    fi
    capture "$1" "$total"
}
""",
        "function _round {\n    echo 1\n}\n",
        "LIMIT charge _round-",
    ),
    "lua": Sample(
        "lua/billing.lua",
        "--",
        "local M = {}\n",
        """\
function M.charge(order, amount)
    local total = amount + shipping(order) * 2
    if total > limit(order, "daily") then
        return refuse(order, total)
    end
    return capture(order, total)
end
""",
        """\
local function round(x) return x end
function M.Cart:total() return 0 end
M.empty = function() return {} end
return M
""",
        "M- M.charge round- M.Cart.total M.empty",
    ),
}
