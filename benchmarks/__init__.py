"""Each module measures Ister beside a peer or a floor, in one run. See docs/performance.md."""
