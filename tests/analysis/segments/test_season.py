"""Which shared sounds become marks, and how much is decoded to find them."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from ister.catalog.kinds import SegmentType
from scanning.analysis.segments.episodes import HopRange
from scanning.analysis.segments.fingerprints import HOP_MS, hops
from scanning.analysis.segments.matching import Voice, align
from scanning.analysis.segments.season import detect
from tests.analysis.segments.sounds import RATE, episode_sound, in_memory, silence, sound

INTRO, OUTRO = SegmentType.INTRO, SegmentType.OUTRO
THEME, OTHER, SHORT, JINGLE = sound(1, 20), sound(2, 25), sound(3, 11), sound(4, 6)
TONE = (np.sin(np.arange(20 * RATE) * 0.3) * 0.2).astype("float32")


def theme(at, piece=THEME):
    """An episode's pieces, and the mark that it should get."""
    return [(at, piece)], (at, at + len(piece) / RATE)


def unmarked(*pieces):
    return list(pieces), None


def talked_over(number):
    syllables = np.repeat(np.random.default_rng(number).random(100) < 0.55, RATE // 5)
    return THEME + sound(50 + number, 20) * syllables * 2


def in_one_key(seed):
    """A held chord, which all share, under a tune of its own."""
    pitches = np.random.default_rng(0).uniform(0.05, 1.2, (30, 1))
    return (np.sin(pitches * np.arange(20 * RATE)).sum(axis=0) * 0.02).astype("f4") + sound(
        seed, 20
    )


def beside(piece, episode):
    return [piece, *episode[0]], episode[1]


SEASONS = {
    "short intro at zero": (INTRO, 120, [theme(0, SHORT)] * 3),
    "lags between hashes": (INTRO, 120, [theme(at) for at in (3, 10.016, 21.008, 30.024, 7.5)]),
    "longest intro": (INTRO, 400, [theme(at, sound(5, 150)) for at in (3, 20, 41)]),
    "intro at minute 11": (INTRO, 2100, [theme(660), theme(671)]),
    "talked-over score before an intro at minute 11": (
        INTRO,
        1500,
        [beside((7 * n, talked_over(n)), theme(660 + n, OTHER)) for n in range(5)],
    ),
    "quiet, at differing loudness": (INTRO, 120, [theme(9 * n, THEME / 4**n) for n in range(4)]),
    "voice-over": (INTRO, 120, [theme(7 * n, talked_over(n)) for n in range(5)]),
    "theme changes": (INTRO, 120, [theme(4 * n, THEME if n < 3 else OTHER) for n in range(7)]),
    "pilot without": (INTRO, 120, [unmarked(), theme(4), theme(30)]),
    "pilot and finale without": (INTRO, 120, [unmarked(), *map(theme, range(7)), unmarked()]),
    "one shortened": (INTRO, 120, [*map(theme, (3, 9, 14, 20)), theme(5, THEME[: 12 * RATE])]),
    "logo in two": (
        INTRO,
        120,
        [beside((4, JINGLE), theme(10)), beside((9, JINGLE), theme(15)), theme(30)],
    ),
    "silence before is no part": (INTRO, 120, [beside((0, silence(8)), theme(8))] * 3),
    "other music in the theme's key": (
        INTRO,
        120,
        [*(theme(at, in_one_key(8)) for at in (0, 8, 16)), unmarked((9, in_one_key(9)))],
    ),
    "jingle": (INTRO, 120, [unmarked((5, JINGLE))] * 3),
    "jingle in silence": (INTRO, 120, [unmarked((0, silence(30)), (12, JINGLE))] * 3),
    "hiss": (INTRO, 120, [unmarked((0, THEME / 300))] * 3),
    "test tone": (INTRO, 120, [unmarked((0, TONE))] * 3),
    "recap": (INTRO, 120, [unmarked((20, THEME)), unmarked((0, THEME)), *[unmarked()] * 3]),
    "overlapping pieces of a score": (
        INTRO,
        120,
        [unmarked((5, sound(7, 60)[at * RATE :][: 35 * RATE])) for at in (0, 6, 12, 18, 24)],
    ),
    "too long": (INTRO, 500, [unmarked((at, sound(5, 200))) for at in (3, 20)]),
    "one film twice": (INTRO, 400, [unmarked((0, sound(6, 400)))] * 2),
    "alone": (INTRO, 120, [unmarked((0, THEME))]),
    "credits are no intro": (INTRO, 120, [unmarked((100, THEME))] * 3),
    "credits": (OUTRO, 120, [theme(100)] * 3),
    "scene after the credits": (OUTRO, 240, [theme(at) for at in (150, 171, 200)]),
    "tune before the credits": (OUTRO, 240, [beside((130 + n, OTHER), theme(220)) for n in (0, 9)]),
    "stock tune and more story": (OUTRO, 400, [unmarked((at, THEME)) for at in (255, 270, 281)]),
    "long credits and a long scene": (
        OUTRO,
        400,
        [theme(at, sound(5, 70)) for at in (205, 220, 231)],
    ),
    "talked-over credits": (OUTRO, 120, [theme(95 - n, talked_over(n)) for n in range(5)]),
    "talked-over tune and more story": (
        OUTRO,
        240,
        [unmarked((150 + 3 * n, talked_over(n))) for n in range(5)],
    ),
    "thinking tune": (
        OUTRO,
        240,
        [unmarked((125 + n, THEME), (170 - n, THEME)) for n in (0, 4, 9)],
    ),
}


@pytest.mark.parametrize(("kind", "seconds", "plan"), SEASONS.values(), ids=SEASONS)
def test_marks(kind, seconds, plan):
    season = [
        in_memory(n, episode_sound(n, seconds, *pieces)) for n, (pieces, _) in enumerate(plan)
    ]
    found = detect(kind, season)
    marks = [
        (span.start * HOP_MS / 1000, span.stop * HOP_MS / 1000) if (span := found.get(e)) else None
        for e in season
    ]
    assert marks == [mark and pytest.approx(mark, abs=0.5) for _, mark in plan]


def test_a_known_theme_is_found_in_a_tenth_of_the_window_and_decodes_nothing_else():
    log = Counter()
    season = [in_memory(n, episode_sound(n, 600, (31 * n, THEME)), log) for n in range(6)]
    found = detect(SegmentType.INTRO, season[:5])
    earlier = [replace(e, fresh=False, settled={INTRO: found[e]}) for e in season[:5]]
    log.clear()
    assert list(detect(INTRO, [*earlier, season[5]])) == [season[5]]
    assert list(log) == [5]
    assert log[5] < 30_000


def test_a_lag_that_is_seconds_off_is_corrected_by_the_whole_run():
    one, other = (in_memory(n, episode_sound(n, 60, (8 + 8 * n, talked_over(n)))) for n in (0, 1))
    span = HopRange(hops(8), hops(28))
    assert align(Voice(other, hops(10)), one.listen(span), span).lag == hops(8)


def test_copies_of_one_episode_prove_nothing():
    copies = [in_memory(0, episode_sound(n, 120, (5, THEME))) for n in range(3)]
    assert detect(INTRO, copies) == {}
