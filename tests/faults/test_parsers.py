"""Each parser of ours reads or refuses whatever a few edits make of a valid input."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.faults.parsers import EXAMPLES

HEAD_BYTES = 600  # Where the structure is, in the examples that are longer.
ODD = [b"\0", b"\xff" * 4, b"9" * 25, b"\n", b'"', "²".encode(), b"\xed\xa0\x80"]
edits = st.tuples(
    st.integers(0, HEAD_BYTES), st.integers(0, 4), st.sampled_from(ODD) | st.binary(max_size=4)
)


@pytest.mark.parametrize("check", EXAMPLES, ids=lambda check: check.__name__)
def test_damaged_input(check):
    @settings(max_examples=60)
    @given(st.sampled_from(EXAMPLES[check]()), st.lists(edits, max_size=3))
    def holds(data, changes):
        for position, length, replacement in changes:
            start = position % (len(data) + 1)
            data = data[:start] + replacement + data[start + length :]
        check(data)

    holds()
