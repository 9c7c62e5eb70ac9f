"""From files to catalog: naming, walk, compare, read, register, analysis."""
