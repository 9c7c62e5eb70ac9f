"""Which result is taken for an item."""

import pytest

from metadata.findings import Candidate, Subject
from metadata.matching import choose

# Name, year, the results as title, year and votes, and which of them is meant.
CASES = {
    "same title": ("Heat", 1995, [("Heat Wave", 1995, 9), ("Heat", 1995, 1)], 1),
    "punctuation and accents": ("Leon The Pro", None, [("Léon: The Pro", 1994, 1)], 0),
    "article": ("Matrix, The", 1999, [("The Matrix", 1999, 1)], 0),
    "numeral": ("Rocky 2", None, [("Rocky III", 1982, 1), ("Rocky II", 1979, 1)], 1),
    "qualifier": ("The Office (US)", 2005, [("The Office", 2001, 9), ("The Office", 2005, 9)], 1),
    "the year decides": ("Dune", 1984, [("Dune", 2021, 12000), ("Dune", 1984, 3000)], 1),
    "a year off": ("Dune", 2020, [("Dune", 2021, 5), ("Dune", 1984, 5)], 0),
    "fame beats a year off": ("Up", 2008, [("Up", 2008, 1), ("Up", 2009, 9000)], 1),
    "an obscure namesake": ("Heat", None, [("Heat", 2012, 3), ("Heat", 1995, 7000)], 1),
    "remakes without a year": ("Dune", None, [("Dune", 2021, 12000), ("Dune", 1984, 3000)], None),
    "twins": ("Crash", 2004, [("Crash", 2004, 30), ("Crash", 2004, 1)], None),
    "wrong year": ("Dune", 2000, [("Dune", 2021, 12000)], None),
    "only similar": ("Alien", None, [("Aliens", 1986, 9000)], None),
    "nothing": ("Alien", None, [], None),
}


@pytest.mark.parametrize(("name", "year", "results", "meant"), CASES.values(), ids=CASES)
def test_choice(name, year, results, meant):
    candidates = [
        Candidate(str(n), (t,), y, renown=votes) for n, (t, y, votes) in enumerate(results)
    ]
    verdict = choose(Subject(1, 1, "movie", "movie", (name,), year), candidates)
    assert verdict.candidate == (None if meant is None else candidates[meant])
    assert bool(verdict.reason) == (meant is None)


def test_an_album_needs_its_artist_and_may_be_a_reissue():
    subject = Subject(1, 1, "music", "album", ("Blue [Deluxe Edition]",), 2021, "J.J. Cale")
    own, other = (
        Candidate("1", ("Blue",), 1971, ("JJ Cale",)),
        Candidate("2", ("Blue",), 2021, ("X",)),
    )
    assert choose(subject, [other, own], reissued=True).candidate == own
    assert choose(subject, [other], reissued=True).candidate is None
