"""Decision regions as small PNG images, which a browser redraws faster than a heat map."""

import base64
import io
from functools import cache

import numpy as np
from PIL import Image

from dashboard.common.experiments.prediction_grid import PredictionGrid
from dashboard.common.figures.chart import Spec
from dashboard.common.figures.palette import THEME_COLORS, get_class_color, parse_hex_color

MAX_PALETTE_SIZE = 256  # the PNG limit
MIN_OPACITY, MAX_OPACITY = 10, 80  # of 255, for a tied vote and for a unanimous one
TRANSPARENT = (0, 0, 0, 0)
# A PNG cannot follow the theme, so each side of the boundary has one theme's text color.
BOUNDARY_PALETTE = bytes(
    (
        *TRANSPARENT,
        *parse_hex_color(THEME_COLORS["ink"][0]),
        255,
        *parse_hex_color(THEME_COLORS["ink"][1]),
        255,
    )
)
BOUNDARY_PIXELS = 2  # on each side
DISAGREEMENT_PALETTE = bytes((*TRANSPARENT, *parse_hex_color(THEME_COLORS["baseline"][0]), 220))


def create_region_images(grid: PredictionGrid, votes: np.ndarray, pixels: int) -> list[Spec]:
    """Return the layout images of the regions (below the points) and their boundary (above).

    The predicted class sets the hue, and its share of `votes` the opacity.
    """
    n_classes = votes.shape[1]
    top_class, share = _find_top_classes(grid, votes, pixels)
    levels = _count_opacity_levels(n_classes)
    coarse = np.s_[::2, ::2]  # half resolution; the boundary covers the jagged edge
    confidence = (share[coarse] - 1 / n_classes) * (levels / (1 - 1 / n_classes))
    regions = top_class[coarse] * np.uint8(levels) + confidence.clip(0, levels - 1).astype(np.uint8)
    return [
        _to_layout_image(grid, regions, _create_palette(n_classes), "below"),
        _to_layout_image(grid, _find_boundary(top_class), BOUNDARY_PALETTE, "above"),
    ]


def create_disagreement_image(
    grid: PredictionGrid, first: np.ndarray, second: np.ndarray, pixels: int
) -> Spec:
    differs = first.argmax(axis=1) != second.argmax(axis=1)
    is_marked = _upsample(grid, differs, pixels) > 0.4
    return _to_layout_image(grid, is_marked.astype(np.uint8), DISAGREEMENT_PALETTE, "below")


def _find_boundary(top_class: np.ndarray) -> np.ndarray:
    """1 on the lower class's side of a boundary, 2 on the higher's, and 0 elsewhere."""
    lower, higher = np.zeros((2, *top_class.shape), bool)
    near, far = slice(-BOUNDARY_PIXELS), slice(BOUNDARY_PIXELS, None)
    for a, b in ((np.s_[near, :], np.s_[far, :]), (np.s_[:, near], np.s_[:, far])):
        for source, neighbor in ((a, b), (b, a)):
            is_lower = top_class[source] < top_class[neighbor]
            lower[source] |= is_lower
            higher[neighbor] |= is_lower
    return np.maximum(lower, higher * np.uint8(2))


def _find_top_classes(
    grid: PredictionGrid, votes: np.ndarray, pixels: int
) -> tuple[np.ndarray, np.ndarray]:
    top_class = np.zeros((pixels, pixels), dtype=np.uint8)
    top_share = np.zeros((pixels, pixels), dtype=np.float32)
    for class_index in np.unique(votes.argmax(axis=1)):
        share = _upsample(grid, votes[:, class_index], pixels)
        np.putmask(top_class, share > top_share, np.uint8(class_index))
        np.maximum(top_share, share, out=top_share)
    return top_class, top_share


def _upsample(grid: PredictionGrid, values: np.ndarray, pixels: int) -> np.ndarray:
    image = values.astype(np.float32).reshape(-1, grid.size)[::-1]
    # Crop half a cell on each side, so that the outermost grid points lie on the image's edge.
    box = (0.5, 0.5 * (len(image) > 1), grid.size - 0.5, max(1, len(image) - 0.5))
    return np.asarray(
        Image.fromarray(image).resize((pixels, pixels), Image.Resampling.BILINEAR, box)
    )


def _count_opacity_levels(n_classes: int) -> int:
    return min(12, MAX_PALETTE_SIZE // n_classes)


@cache
def _create_palette(n_classes: int) -> bytes:
    opacities = np.linspace(MIN_OPACITY, MAX_OPACITY, _count_opacity_levels(n_classes)).astype(int)
    colors = [
        (*parse_hex_color(get_class_color(n)), opacity)
        for n in range(n_classes)
        for opacity in opacities
    ]
    return np.array(colors, dtype=np.uint8).tobytes()


def _to_layout_image(
    grid: PredictionGrid, color_indices: np.ndarray, palette: bytes, layer: str
) -> Spec:
    image, buffer = Image.fromarray(color_indices), io.BytesIO()
    image.putpalette(palette, "RGBA")
    image.save(buffer, "png", compress_level=1)
    (left, right), (bottom, top) = (*grid.axis_ranges, (0.0, 1.0))[:2]
    return {
        "source": "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode(),
        **{"xref": "x", "yref": "y", "x": left, "y": top},
        **{"sizex": right - left, "sizey": top - bottom, "sizing": "stretch", "layer": layer},
    }
