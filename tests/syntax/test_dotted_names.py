"""The facts are the same whether or not the parser takes a dotted name for one identifier."""

import msgspec
import pytest

from stratagraph.model.languages import language_of
from stratagraph.syntax.dotted_names import parse_with_dotted_names
from stratagraph.syntax.extraction import extract

PYTHON = b"""
import a.b.c as d
from e.f import g

class Kettle(d.base.Base):
    def boil(self, tap: d.taps.Tap, cups: d.Many[d.Cup]) -> d.Maybe[d.Tea].inner.Brew:
        self.heat: d.Heat = self.spout.angle = g().first.second
        self.count += d.step.size
        self.left, other.right = tap.open(*d.flows, rate=d.rates.fast).close.soon()
        if tap.__class__ is d.Mixer and isinstance(self.heat.source, d.Gas):
            tap.mix(self.heat.source.valve, f"{self.name.upper} a.b")
        with g.lock() as self.held:
            for self.cup in [cup.rim for cup in cups]:
                del self.cup.handle
        match tap.kind:
            case d.COLD:
                return tap.__class__.__name__.lower()
"""
GO = b"""package tea

import (
\t"shop/models"
\t"gorm.io/gorm"
)

type Cup = models.Cup

type Kettle struct {
\tmodels.Base
\ttap *models.Tap
}

func (k *Kettle) Boil(db *gorm.DB, f func(models.Cup, int)) (models.Tea, error) {
\tk.tap.rate += models.Rates.Fast
\tk.count++
\tgorm.G[models.Cup](db).Find(&k.cups)
\tk.taps.byName[k.name](db, "a.b")
\tfor k.at = range k.tap.Open().flows.all {
\t}
\treturn models.Tea{Cup: k.cup, models.Key: models.Heat(k.heat)}, nil
}
"""


@pytest.mark.parametrize(("name", "source"), [("tea.py", PYTHON), ("tea.go", GO)])
def test_the_facts_are_those_of_the_plain_tree(name, source, monkeypatch):
    language = language_of(name)
    assert parse_with_dotted_names(source, language.grammar) is not None
    joined = extract(source, language)
    monkeypatch.setattr(f"{language.package}.walker.parse_with_dotted_names", lambda *_: None)
    assert joined.problem is None
    assert msgspec.to_builtins(joined) == msgspec.to_builtins(extract(source, language))


def test_a_number_that_looks_like_a_dotted_name_is_still_read():
    facts = extract(b"LIMIT = 1.e5\n", language_of("tea.py"))
    assert facts.problem is None
    assert facts.expressions[facts.definitions[0].values[0]].text == "1.e5"
