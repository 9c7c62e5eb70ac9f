"""Times the indexing of a large catalog, and searches against a LIKE scan of its titles.

Under `scripts/with-services` it also measures on PostgreSQL.
"""

import random
import time
from itertools import accumulate
from statistics import mean, median

from benchmarks.command_line import print_head, print_row
from benchmarks.databases import catalogs_to_measure
from benchmarks.measuring import elapsed_ms

COMMON = "the of a and in love you to my me night man i on day life time world girl last"
ITEMS, WORDS, TERMS, PAGE, FAMILY = 200_000, 60_000, 60, 20, 12


def titles(count: int) -> list[str]:
    """Words follow Zipf's law, and letters their frequency in English."""
    chance = random.Random(1)
    letters = "eeeeeeetttttaaaaaoooooiiiinnnnsssshhhrrrrdddlllccuummwffggyppbvkjxqz"
    made = ["".join(chance.choices(letters, k=chance.randint(3, 10))) for _ in range(WORDS)]
    words = [*COMMON.split(), *made]
    weights = list(accumulate(1 / rank for rank in range(2, len(words) + 2)))
    return [
        " ".join(chance.choices(words, cum_weights=weights, k=chance.randint(1, 5))).title()
        for _ in range(count)
    ]


def fill(count: int) -> None:
    """Each artist has one album, and the rest of the family are its tracks."""
    from django.db import connection, transaction

    from ister.catalog.models import Item, Library
    from ister.catalog.search.index import index_pending
    from ister.db import bulk

    library = Library.objects.create(name="Music", type="music")
    names = titles(count)
    with transaction.atomic():
        ids, rows = bulk.reserve_ids(Item, count), []
        for number, (pk, name) in enumerate(zip(ids, names, strict=True)):
            place = number % FAMILY
            kind = ("person", "album", "track")[min(place, 2)]
            person = ids[number - place] if place else None
            album = ids[number - place + 1] if place > 1 else None
            rows.append((pk, str(pk), kind, name, name, name.lower(), person, album))
        columns = ("id", "key", "kind", "name", "title", "sort_name", "person_id", "parent_id")
        bulk.insert(Item, columns, rows, library_id=library.pk)
    connection.cursor().execute("ANALYZE")
    started = time.perf_counter()
    while index_pending():
        pass
    print(f"Indexed {count:,} items in {time.perf_counter() - started:.2f} s.", flush=True)


def with_typo(title: str) -> str:
    word = max(title.split(), key=len)
    return title.replace(word, word[0] + word[2:0:-1] + word[3:], 1)


def measure() -> None:
    from ister.catalog.models import Item, Library
    from ister.catalog.queries.scope import Scope
    from ister.catalog.search.query import search

    scope = Scope.of(Library.objects.all())
    visible = Item.objects.filter(visible=True, library__in=scope.library_ids)
    sample = random.Random(2).sample(list(visible.values_list("title", flat=True)), TERMS)

    def scan(term: str) -> list[Item]:
        return list(visible.filter(title__icontains=term).order_by("sort_name")[:PAGE])

    cases = {
        "Whole title": sample,
        "One word": [max(title.split(), key=len) for title in sample],
        "Half typed": [title[: len(title) // 2 + 1] for title in sample],
        "Typo": [with_typo(title) for title in sample],
        "Common word": COMMON.split(),
        "No result": [f"zq{title[::-1]}x" for title in sample],
    }
    print_head("Term", "Search, median ms", "Mean ms", "LIKE, median ms", "Ratio")
    for name, terms in cases.items():
        ours = [elapsed_ms(search, term, scope, PAGE) for term in terms]
        like = median(elapsed_ms(scan, term) for term in terms[:10])
        usual = median(ours)
        print_row(name, f"{usual:.2f}", f"{mean(ours):.2f}", f"{like:.1f}", f"{like / usual:.1f}")


def main() -> None:
    for [catalog] in catalogs_to_measure(__doc__, [ITEMS], fill):
        catalog.run(measure)


if __name__ == "__main__":
    main()
