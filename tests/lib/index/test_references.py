"""References in each language. A line that is expected ends in a comment: its kind, and `?` if by name alone."""

import re

import pytest

from quoth.lib.index.corpus import Target
from tests.lib.index.support import MemoryCorpus

MARK = re.compile(r"(?:#|//) ((?:call|import|subclass|implementation|type|use)\??)$")

PYTHON = {
    "shop/__init__.py": "from .cart import total as cart_total  # import\n",
    "shop/cart.py": '''def total(items):
    """total() adds up."""
    return total(items[1:])  # call
def shadowed(total):
    return total(), "total", dict(total=1)
''',
    "shop/tax.py": "def total(): ...\ntotal()\n",
    "main.py": """import shop.cart
from shop import cart, tax
from shop.cart import total as add_up  # import
from shop import cart_total  # import
def run(basket):
    add_up([])  # call
    cart_total([])  # call
    tax.total()
    basket.total()
    print(f"{cart.total([])}")  # call
    return shop.cart.total  # use
""",
    "other.py": "from elsewhere import total\ntotal()\n",
}
PYTHON_METHODS = {
    "a.py": """class Base:
    def run(self): ...
    def start(self):
        self.run()  # call?
class App(Base):
    def run(self):
        super().run()
class Other:
    def run(self): ...
def make() -> "App": ...
""",
    "b.py": """import subprocess
from a import App, Other, make
class Holder:
    def __init__(self, other: Other | None):
        self.app, self.other = 1, 2
        self.own = App()
        other.run()
    def go(self, unknown):
        self.own.run()  # call
        make().run()  # call
        unknown.run()  # call?
        subprocess.run()
        run()
""",
}
TYPESCRIPT = {
    "package.json": '{"name": "shop"}',
    "src/cart.ts": "export const total = (items: number[]) => 1;\n",
    "src/index.ts": 'export * from "./cart.js";\nexport { total as sum } from "./cart"; // import\n',
    "src/main.tsx": """import * as shop from "shop";
import { sum } from "./index"; // import
shop.total([]); // call
sum([]); // call
const other = { total: 1 }, text = "total"; /* total */
function local({ total }) { return total; }
""",
}
JAVASCRIPT = {
    "cart.js": "function total() {}\nmodule.exports = { total }; // use\n",
    "main.js": """const { total: sum } = require("./cart"); // import
sum(); // call
require("./cart").x.total();
""",
}
GO = {
    "go.mod": "module example.com/shop\n",
    "cart/cart.go": """package cart
type Cart struct{}
type Bill struct{ Total int }
func New() (error, *Cart) { return nil, nil }
func (c *Cart) Total() int { return 0 }
""",
    "main.go": """package main
import c "example.com/shop/cart"
type Big struct{ *c.Cart }
type Summer interface { Total() int }
func run(big Big, bill c.Bill, any Summer) {
	_, cart := c.New()
	cart.Total() // call
	big.Total() // call
	any.Total() // call?
	all := make([]Big, 1)
	for _, each := range all { each.Total() } // call
	all[0].Cart.Total() // call
	_ = c.Bill{Total: bill.Total}
}
""",
}
JAVA = {
    "a/shop/Cart.java": """package shop;
class Cart {
  int total() { return 1; }
  int twice() { return total(); } // call
}
""",
    "a/tax/Tax.java": "package tax;\nclass Tax { int total() { return total(); } }\n",
    "a/app/Main.java": """import shop.Cart;
import tax.Tax;
class Main {
  Cart cart;
  void run(Tax tax) {
    cart.total(); // call
    tax.total();
    var fresh = new Cart();
    fresh.total(); // call
  }
}
""",
}
KOTLIN = {
    "shop/Cart.kt": "package shop\nopen class Cart {\n}\n",
    "app/Main.kt": """import shop.Cart as Basket // import
class Big : Basket() { // subclass
  fun run(cart: Basket) { // type
    val other = Basket() // call
  }
}
""",
}
C_SHARP = {
    "Cart.cs": "class Cart {\n  public int Total() => 1;\n}\nclass Tax {\n  public int Total() => 1;\n}\n",
    "Main.cs": """class Main {
  void Run(Cart cart) {
    cart.Total(); // call
    var tax = new Tax();
    tax.Total();
    Find()?.Total(); // call?
  }
}
""",
}
RUST = {
    "src/cart.rs": """pub struct Cart;
impl Cart {
    pub fn new() -> Self { Cart }
    pub fn total(&self) -> u8 { 1 }
    fn twice(&self) -> u8 { self.total() } // call
}
""",
    "src/main.rs": """use crate::{cart::{Cart as Basket}, tax};
fn run(text: &str) {
    let cart = Basket::new();
    cart.total(); // call
    assert_eq!(cart.total(), 1); // call?
    let total = 1;
}
""",
}
RUST_MACRO = {
    "a.rs": "wrap! {\n  impl A {\n    fn total(&self) {}\n  }\n}\nfn f() { g().total() } // call?\n"
}
RUBY = {
    "cart.rb": """class Cart
  def empty?
  end
  def full
    empty? # call
  end
end
cart = Cart.new
cart.empty? # call
[].empty?
unknown.empty? # call?
""",
}
PHP = {
    "src/Shop/Cart.php": "<?php\nnamespace Shop;\nclass Cart {\n  function total() { $total = 1; }\n}\n",
    "src/App/Main.php": """<?php
use Shop\\Cart as Basket;
function run(Basket $cart, $any) {
  $cart->total(); // call
  $any->total(); // call?
  total();
}
""",
}
C = {
    "cart.h": 'int total(int n);\n#define TWICE(n) \\\n  (2 * total(n)) // call?\n#define NAME "total"\n',
    "cart.c": "/* total */\nint total(int n)\n{\n\treturn total(n); // call\n}\n",
    "own.c": "static int total(void)\n{\n\treturn total();\n}\n",
    "main.c": """static struct ops ops = { .total = 1 };
static struct ops more = { .sum = total }; // use?
int one(struct cart *cart)
{
	int total = cart->total;
	return total;
}
int two(void)
{
	return total(1); // call?
}
""",
}
C_TYPES = {
    "a.c": "struct page { int n; };\nint f(void)\n{\n\tstruct page *page; // type\n\treturn page->n;\n}\n"
}
CPP = {
    "cart.hpp": "class Cart {\n public:\n  int total();\n  int twice();\n};\n",
    "cart.cpp": """int Cart::total() { return 1; }
int Cart::twice() { return total(); } // call
int run(Cart *cart) { return cart->total(); } // call?
class Tax {
  int total() { return total(); }
};
""",
}
HIERARCHIES = {
    "a.py": "class Shape: ...\nclass Box(Shape[int]): ...  # subclass\nclass No(list[Shape]): ...\n",
    "a.ts": "interface Shape {}\nclass Box implements Shape {} // subclass\nlet s: Shape;\n",
    "a.js": "class Shape {}\nclass Box extends Shape {} // subclass\n",
    "A.java": "interface Shape {}\nclass Box implements Other, Shape {} // subclass\n",
    "a.cs": "interface Shape {}\nclass Box : Shape {} // subclass\n",
    "a.cpp": "class Shape {};\nclass Box : public Shape {}; // subclass\n",
    "a.rs": "trait Shape {}\nimpl Shape for Box {} // subclass\n",
    "a.rb": "module Shape\nend\nclass Box\n  include Shape # subclass\nend\n",
    "a.php": "<?php\ninterface Shape {}\nclass Box implements Shape {} // subclass\n",
    "a.go": """package a
type Shape interface {
	Area() int
	Name() string
}
type Solid interface { Shape } // subclass
type Box struct{} // implementation?
func (b Box) Area() int { return 1 }
func (b Box) Name() string { return "" }
type Half struct{}
func (h Half) Area() int { return 1 }
""",
}


def references(searcher, targets, name, kinds=(), depth=1, page=slice(0, 100), count_all=False):
    symbols, _ = searcher.symbols(targets)
    return searcher.reference_search(symbols).run(name, kinds, depth, None, page, count_all)


def labels(found):
    return {(each.path, each.line): each.kind + "?" * each.by_name for each in found.page}


def marked(files):
    lines = ((path, *line) for path, text in files.items() for line in enumerate(text.split("\n"), 1))
    return {(path, number): mark[1] for path, number, line in lines if (mark := MARK.search(line))}


@pytest.mark.parametrize(
    ("files", "name"),
    [
        *[(PYTHON, "cart.total"), (PYTHON_METHODS, "App.run"), (TYPESCRIPT, "total"), (JAVASCRIPT, "total")],
        *[(GO, "Cart.Total"), (JAVA, "Cart.total"), (KOTLIN, "Cart"), (C_SHARP, "Cart.Total")],
        *[(RUST, "Cart::total"), (RUBY, "Cart#empty?"), (PHP, "Cart::total"), (C, "cart.c:total")],
        *[(RUST_MACRO, "total"), (C_TYPES, "page"), (CPP, "Cart::total")],
    ],
    ids=lambda value: value if isinstance(value, str) else list(value)[-1],
)
def test_references_are_the_marked_lines_with_or_without_an_index(searcher, build, files, name):
    for target in build.index(files), Target(MemoryCorpus(files)):
        assert labels(references(searcher, [target], name)) == marked(files)


@pytest.mark.parametrize("path", HIERARCHIES)
def test_subclasses_and_implementations(searcher, build, path):
    files = {path: HIERARCHIES[path]}

    assert labels(references(searcher, [build.index(files)], "Shape", ["subclass"])) == marked(files)


def test_the_implementations_of_a_method_are_its_overrides(searcher, build):
    target = build.index(PYTHON_METHODS | {"a.go": HIERARCHIES["a.go"]})

    for name, expected in ("Base.run", "App.run"), ("Shape.Area", "Box.Area"):
        found = references(searcher, [target], name, ["implementation"])
        assert [each.scope.qualified_name for each in found.page] == [expected]


def test_a_name_that_the_sources_do_not_define_is_matched_by_name(searcher, build):
    text = (
        "import os\nfrom os import getcwd  # import?\nos.getcwd()  # call?\ngetcwd()  # call?\nftp.getcwd()\n"
    )
    target = build.index({"a.py": text})

    assert labels(references(searcher, [target], "os.getcwd")) == marked({"a.py": text})
    assert references(searcher, [target], "getcwd").total == 4


def test_names_do_not_reach_other_languages_nor_leave_their_folder_if_static(searcher, build):
    call = "int g(void) { return f(); }"
    files = {"a/a.c": "static int\nf(void) { return 1; }\n", "a/unity.c": f"{call} // call?\n", "b/b.c": call}
    assert labels(references(searcher, [build.index(files)], "f")) == marked(files)

    files = {"a.c": "int f(void) { return 1; }\n", "b/b.cpp": f"{call} // call?\n", "c.rb": "f()\n"}
    assert labels(references(searcher, [build.index(files)], "f")) == marked(files)


def test_imports_lead_into_other_sources(searcher, build):
    library = build.index({"src/shop/__init__.py": "def total(): ...\n", "src/tax.py": "def total(): ...\n"})
    files = {"main.py": "import shop, tax\nshop.total()  # call\ntax.total()\n"}

    assert labels(references(searcher, [library, build.index(files)], "shop.total")) == marked(files)


def test_an_index_of_another_revision_gives_the_present_lines(searcher, build):
    old = build.index({"a.py": "def f(): ...\n", "b.py": "from a import f\n", "gone.py": "from a import f\n"})
    files = {
        "a.py": "def f(): ...\n",
        "b.py": "import a\n\na.f()  # call\n",
        "new.py": "from a import f  # import\n",
    }
    assert references(searcher, [old], "f").total == 2

    assert labels(references(searcher, [Target(MemoryCorpus(files), old.index)], "f")) == marked(files)


def test_a_page_parses_only_what_it_needs_and_says_whether_its_total_is_exact(searcher, build):
    target = build.index(
        {f"m{n:02}.py": "from lib import f\nf()\n" for n in range(30)} | {"lib.py": "def f(): 1"}
    )
    target.corpus.read.clear()

    first = references(searcher, [target], "f", page=slice(0, 3))
    assert (len(first.page), first.total, first.total_is_exact) == (3, 4, False)
    assert len(set(target.corpus.read)) == 3

    last = references(searcher, [target], "f", page=slice(3, 6), count_all=True)
    assert (last.page[0].path, last.page[0].line, last.total, last.total_is_exact) == ("m01.py", 2, 60, True)


def test_callers_are_followed_once_each_and_within_bounds(searcher, build):
    chain = "def a(): b()\ndef b(): a()\ndef c(): b()\ndef d(): c()\ndef e(): d()\n"
    found = references(searcher, [build.index({"a.py": chain})], "a", ["call"], depth=3)
    steps = [(each.level, each.via, each.scope.block.name) for each in found.page]
    assert steps == [(1, None, "b"), (2, "b", "a"), (2, "b", "c"), (3, "c", "d")] and found.total_is_exact

    wide = "def a(): ...\n" + "".join(f"def b{n}(): a()\ndef c{n}(): b{n}()\n" for n in range(25))
    found = references(searcher, [build.index({"a.py": wide})], "a", ["call"], depth=2)
    assert (found.total, found.total_is_exact, found.is_incomplete) == (45, False, True)


@pytest.mark.parametrize(
    "text",
    [
        "class A(B): ...\nclass B(A): ...\nA().f()\n",
        "x = x.y\nx.f()\n",
        "from a import x\nx.f()\n",
        "x" + ".y()\\\n" * 300 + ".f()\n",
        "x = x\n" + "(\n" * 3000 + "x.f()" + ")" * 3000,
    ],
    ids=["bases", "itself", "import", "chain", "nesting"],
)
def test_cycles_and_deep_code_end_in_a_match_by_name(searcher, build, text):
    target = build.index({"a.py": text, "b.py": "class C:\n    def f(self): ...\n"})

    assert [each.by_name for each in references(searcher, [target], "C.f").page] == [True]


def test_functions_are_definitions_however_javascript_assigns_them(searcher, build):
    text = """const a = () => 1, b = (async function () {});
c = () => 1;
exports.d = module.exports.e = function () {};
Cart.prototype.f = function () {};
class Till { g = () => 1; }
const h = memo(() => 1);
const table = { "i": () => 1 };
"""
    symbols, _ = searcher.symbols([build.index({"a.js": text})])

    found = [each.qualified_name for name in "abcdefghi" for each in symbols.definitions(name)]
    assert [name.rpartition(".")[2] for name in found] == list("abcdefghi")
    assert found[5:7] == ["Cart.f", "Till.g"]
