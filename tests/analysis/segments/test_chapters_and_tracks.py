"""What is decided from a file's facts alone."""

import pytest

from ister.catalog.kinds import SegmentType
from ister.media.facts import ChapterMark, StreamFacts
from scanning.analysis.segments.decoder_calls import choose_tracks
from scanning.analysis.segments.marks import Mark, from_chapters

CHAPTERS = {
    "opening": ("intro", [(60, 150, "Opening")], 60),
    "numbered": ("intro", [(60, 150, "02. OPENING CREDITS")], 60),
    "anime": ("intro", [(60, 150, "OP1 - Blue")], 60),
    "intro needs the audio": ("intro", [(0, 90, "Intro")], None),
    "a scene's name": ("intro", [(60, 150, "Opening Night")], None),
    "a word that starts alike": ("outro", [(1100, 1190, "Eddie")], None),
    "too long": ("intro", [(0, 400, "Opening")], None),
    "too short": ("outro", [(1100, 1104, "Credits")], None),
    "credits at the start": ("outro", [(60, 150, "Credits")], None),
    "ending": ("outro", [(1100, 1190, "Ending")], 1100),
    "last scene, then credits": ("outro", [(1000, 1100, "Ending"), (1100, 1190, "Credits")], 1100),
    "scene after them": ("outro", [(1100, 1190, "Post-credits")], None),
    "untitled": ("intro", [(60, 150, None)], None),
}


@pytest.mark.parametrize(("kind", "chapters", "start"), CHAPTERS.values(), ids=CHAPTERS)
def test_chapter(kind, chapters, start):
    marks = [ChapterMark(a * 1000, b * 1000, title) for a, b, title in chapters]
    expected = start and Mark(start * 1000, (start + 90) * 1000)
    assert from_chapters(SegmentType(kind), marks, Mark(0, 1_200_000)) == expected


TRACKS = {
    "order differs": ([["eng", "deu"], ["deu", "eng"]], [1, 0]),
    "the language that all have": ([["deu", "eng"], ["eng"]], [1, 0]),
    "commentary": ([["eng Commentary", "eng"], ["eng"]], [1, 0]),
    "no sound": ([[], ["eng"]], [None, 0]),
}


@pytest.mark.parametrize(("files", "expected"), TRACKS.values(), ids=TRACKS)
def test_track(files, expected):
    streams = [
        [StreamFacts(n, "audio", "aac", text[:3], text[4:]) for n, text in enumerate(tracks)]
        for tracks in files
    ]
    assert choose_tracks(streams) == expected
