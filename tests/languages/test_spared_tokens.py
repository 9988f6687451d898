"""Dotted names and plain imports, which the parser is spared, give the facts that it would give."""

import re

import pytest

from stratagraph.model.languages import language_of
from stratagraph.syntax.extraction import extract
from stratagraph.syntax.prelude import DOTTED_NAME, Prelude

CSHARP = """\
/* A licence,
   with a.b in it. */
#nullable enable
global using Shop.Core;
using System.Linq; // why
using Till = Shop.Tills.Till;
using Shop.Late;
namespace Shop.Orders;
[Shop.Audited(Level.High)]
class Order<T> : Shop.Base, Shop.Lists.IList<T>.IView where T : Shop.Item
{
    Shop.Lines.Line first = Shop.Lines.Line.Empty;
    int Shop.ISized.Count => items.Count;
    void IDisposable.Dispose() => base.Close.Invoke();
    Order(Cart cart) { this.first = cart.First; this.first.Order.Id = 1; cart.Total += 2.Cents(); }
    object Run(Cart cart, object o)
    {
        var name = nameof(cart.Owner.Name) + string.Empty.Trim() + true.ToString() + "a.b";
        cart?.Owner.Name.Cast<Shop.Name>().Rest.Print(out cart.Last, $"{cart.Id.Text}");
        if (o is Shop.Item || o is Shop.Item { Price.Net: > Limits.Low } item) Log.Info(o);
        var pair = (cart.Id, new { cart.Owner.Name }, (Shop.Id)cart.Id, global::Shop.Id.None);
        return o switch { Colour.Red when cart.Paid => Cart.Of<T>(), _ => int.MaxValue };
    }
}
"""
JAVA = """\
/** A licence. */
package shop.orders;

import java.util.*;
import static shop.Limits.LOW; // why
import shop.lines.Line;

@shop.Audited(Level.HIGH)
class Order<T extends shop.Item> extends shop.Base implements Outer<T>.Inner.View {
  shop.lines.Line first = Line.EMPTY.next;
  Order(Cart cart) { super(cart.id); this.first = cart.first; this.first.order.id = 1; }
  Object run(Cart cart, Object o) {
    cart.total.cents += 1.e5 + Order.this.first.size + "a.b".length();
    cart.lines().last.price.print(shop.Item.class.getName(), cart.owner::name, cart.new Slot());
    if (o instanceof shop.Item item) super.log.info(item.price, shop.Lists.<T>of());
    switch (cart.colour) { case Colour.RED: return new shop.Receipt(cart.id); default: }
    return View.super.run(cart, o);
  }
}
"""


def spaced(source):
    """With a space before each dot outside a string, and two after `import` and `using`."""
    source = re.sub(r'"a\.b"|(?<=[A-Za-z])\.(?=[A-Za-z])', lambda m: m[0].rjust(2), source)
    return re.sub(r"\b(import|using) ", r"\1  ", source)


def outline(facts):
    return [
        (each.name, each.line, each.flags, each.type, each.bases, each.values, each.annotations)
        for each in facts.definitions
    ]


@pytest.mark.parametrize(("path", "source"), [("A.cs", CSHARP), ("A.java", JAVA)])
def test_spacing_changes_no_fact(path, source):
    tight, loose = (extract(each.encode(), language_of(path)) for each in (source, spaced(source)))
    assert tight.problem is None
    assert loose.problem is None
    assert tight.expressions == loose.expressions
    assert list(tight.sites()) == list(loose.sites())
    assert outline(tight) == outline(loose)
    assert (tight.data, tight.bindings) == (loose.data, loose.bindings)


def test_a_prelude_ends_at_the_first_other_statement_and_keeps_the_lines():
    prelude = Prelude(rb"(use) (%b);" % DOTTED_NAME)
    source = b"// use x;\nuse a.b; /* use y;\n*/ use c;\n/* /* */ use d;"
    assert prelude.split(source) == ([("use", "a.b", 2), ("use", "c", 3)], b"\n\n\n/* /* */ use d;")
