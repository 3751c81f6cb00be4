"""The chapter's two flats, whose Shapley values can be worked by hand."""

from ..attribution.games import Game, solve
from ..studies.study import INDEX
from .figures.lattice import lattice
from .figures.style import Gallery
from .report import FLATS_FIGURES, FLATS_REPORT, Block, Claim, Finding, Report, Section
from .words import listed

COALITIONS = ["", "A", "B", "C", "AB", "AC", "BC", "ABC"]
# By figure number: what A, B and C stand for, the price of each coalition, and the values as printed.
FLATS: dict[int, tuple[list[str], list[float], list[float]]] = {
    29: (["central", "new", "sunny"], [100, 150, 140, 160, 180, 190, 200, 250], [45, 45, 60]),
    30: (["rural", "old", "sunny"], [100, 80, 50, 130, 40, 90, 80, 90], [-11.667, -31.667, -33.333]),
}


def present_flats(figure_format: str) -> None:
    gallery, claims, findings = Gallery(FLATS_FIGURES, INDEX, figure_format), [], []
    blocks: list[Block] = [
        "A model prices a flat, in thousands of euros, from any subset of three facts. A fact's Shapley "
        "value is "
        "what it adds to the price, averaged over the six orders in which the facts could be learned."
    ]
    for number, (facts, prices, printed) in FLATS.items():
        table = dict(zip(COALITIONS, prices, strict=True))
        values = solve(Game.from_table(table))
        flat, measured = ", ".join(facts), listed(f"{value:.5g}" for value in values.values())
        holds = all(abs(value - x) < 1e-3 for value, x in zip(values.values(), printed, strict=True))
        caption = (
            f"Each path from left to right is one order. The Shapley values are {measured}, and they sum to "
            f"{prices[-1] - prices[0]}."
        )
        if not holds:
            caption += f" The chapter prints {listed(printed)}, which sum to {sum(printed):.5g}."
        blocks.append(gallery.add(name := "-".join(facts), lattice(table, facts, values), caption))
        claims.append(
            Claim(
                f"Shapley values of the {flat} flat",
                f"chapter, figure {number}",
                listed(printed),
                measured,
                holds,
                [name],
            )
        )
        verdict = "as the chapter prints them" if holds else "which is not what the chapter prints"
        findings.append(Finding(f"The Shapley values of the {flat} flat are {measured}, {verdict}.", [name]))
    title = "Shapley values by hand: two flats"
    Report(title, findings, "", [], [Section("", blocks)], claims).save(FLATS_REPORT)
