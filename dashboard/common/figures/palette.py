"""Chart colors, one per role. The hues follow Okabe and Ito's color-blind-safe palette."""

# (light theme, dark theme)
THEME_COLORS = {
    "ink": ("#1b1f2a", "#eef0f5"),  # text, and the model under study
    "muted": ("#4d5566", "#b9c0cf"),  # secondary text
    "paper": ("#ffffff", "#11141b"),
    "panel": ("#f1f3f7", "#20252f"),
    "grid": ("#dde1e9", "#343b49"),
    "accent": ("#3b4cc0", "#93a4ff"),  # interactive elements
    "train": ("#7d8798", "#8b95a7"),
    "test": ("#d1490b", "#ff8a4c"),
    "oob": ("#008561", "#2fd0a0"),
    "baseline": ("#7b3fc4", "#c49bff"),  # what the model is compared with
}
INK, MUTED, PAPER, PANEL, GRID, TRAIN, TEST, OOB, BASELINE = (
    f"var(--{name})"
    for name in ("ink", "muted", "paper", "panel", "grid", "train", "test", "oob", "baseline")
)
# The same in both themes, since they are encoded in PNG images.
CLASS_COLORS = (
    *("#1f83d1", "#e6a800", "#d873ab", "#5cd0e6", "#8f5f2f"),
    *("#b8c934", "#3d4f9e", "#9a2555", "#f2c6a0", "#5f8a86"),
)


def get_class_color(class_index: int) -> str:
    return CLASS_COLORS[class_index % len(CLASS_COLORS)]


def get_contrast_color(color: str) -> str:
    """Return black or white, whichever is more legible on the background `color`."""
    red, green, blue = ((channel / 255) ** 2.2 for channel in parse_hex_color(color))
    return "#000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 else "#fff"


def parse_hex_color(color: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(color[1:]))


def get_translucent_color(role: str, opacity: float) -> str:
    """Return the mean of the light and dark colors of `role`, as CSS `rgba` with `opacity`."""
    light, dark = map(parse_hex_color, THEME_COLORS[role])
    channels = ",".join(str((a + b) // 2) for a, b in zip(light, dark, strict=True))
    return f"rgba({channels},{opacity})"
