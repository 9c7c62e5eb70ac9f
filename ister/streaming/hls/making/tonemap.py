"""The colour table that turns HDR (PQ or HLG, BT.2020) into SDR (BT.709).

FFmpeg's own tone mapping needs a library that PyAV lacks, or seconds of set-up for each seek.
"""

import numpy as np
from numpy.typing import NDArray

GRID_POINTS = 33
# BT.2408: where HDR puts the white of a page or a caption.
REFERENCE_WHITE_NITS = 203
HLG_PEAK_NITS = 1000
# Light up to this share of reference white is kept; all above it is bent to fit below white.
KNEE = 0.5
DISPLAY_GAMMA = 2.4

_BT2020_LUMA = np.array([0.2627, 0.6780, 0.0593])
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)

Colours = NDArray[np.float64]


def cube_text(*, is_hlg: bool) -> str:
    """Return the table in the .cube format, where red changes fastest."""
    signal = np.indices((GRID_POINTS,) * 3).reshape(3, -1).T[:, ::-1] / (GRID_POINTS - 1)
    nits = _hlg_nits(signal) if is_hlg else _pq_nits(signal)
    light = np.maximum(nits @ _BT2020_TO_BT709.T / REFERENCE_WHITE_NITS, 0)
    # One factor for all three channels keeps the hue.
    peak = np.maximum(light.max(axis=1, keepdims=True), KNEE)
    bent = KNEE + (1 - KNEE) * (peak - KNEE) / (peak - KNEE + 1 - KNEE)
    shown = (light * bent / peak) ** (1 / DISPLAY_GAMMA)
    return f"LUT_3D_SIZE {GRID_POINTS}\n" + "%.4f %.4f %.4f\n" * len(shown) % tuple(shown.flat)


def _pq_nits(signal: Colours) -> Colours:
    """Convert a PQ signal to nits, by SMPTE ST 2084."""
    power = signal ** (32 / 2523)
    ratio = np.maximum(power - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * power)
    return 10_000 * ratio ** (8192 / 1305)


def _hlg_nits(signal: Colours) -> Colours:
    """Convert an HLG signal to nits, by BT.2100."""
    upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene = np.where(signal <= 0.5, signal**2 / 3, upper)
    return HLG_PEAK_NITS * (scene @ _BT2020_LUMA)[:, None] ** 0.2 * scene
