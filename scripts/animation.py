"""Records the README's animation. Run `python -m scripts.animation`."""

import io

import numpy as np
from PIL import Image

from scripts.browser_driver import ROOT, Tab, launch_chromium, start_server

OUTPUT_DIRECTORY = ROOT / "docs" / "images"
SIZE = (911, 512)
STEP_MS, PAUSE_MS = 170, 1100


class Recorder:
    def __init__(self, tab: Tab) -> None:
        self.tab = tab
        self.frames: list[Image.Image] = []
        self.durations: list[int] = []

    def capture_frame(self, milliseconds: int = STEP_MS) -> None:
        self.tab.page.wait_for_timeout(300)
        image = Image.open(io.BytesIO(self.tab.page.screenshot())).convert("RGB")
        self.frames.append(image.resize(SIZE, Image.Resampling.LANCZOS))
        self.durations.append(milliseconds)

    def record_values(self, link: str, key: str, values: tuple[int, ...]) -> None:
        self.tab.open(link)
        for value in values:
            self.tab.type_value(key, value)
            self.tab.wait_until_settled()
            self.capture_frame(PAUSE_MS if value in (values[0], values[-1]) else 3 * STEP_MS)

    def record_drag(
        self, start: tuple[float, float], end: tuple[float, float], step_count: int
    ) -> None:
        mouse = self.tab.page.mouse
        self.capture_frame(PAUSE_MS)
        mouse.move(*start)
        mouse.down()
        for x, y in np.linspace(start, end, step_count + 1)[1:].tolist():
            mouse.move(x, y)
            self.capture_frame()
        mouse.up()
        mouse.move(0, 0)
        self.capture_frame(PAUSE_MS)

    def save_gif(self, name: str) -> None:
        first, *rest = (frame.quantize(256, Image.Quantize.FASTOCTREE) for frame in self.frames)
        first.save(
            OUTPUT_DIRECTORY / name,
            save_all=True,
            append_images=rest,
            duration=self.durations,
            loop=0,
        )


def main() -> None:
    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    with launch_chromium() as browser, start_server() as server:
        tab = Tab(browser, server.url)
        recorder = Recorder(tab)
        recorder.record_values(
            "/bagging?n_estimators=1", "n_estimators", (1, 2, 3, 5, 10, 25, 100, 500)
        )
        tab.open("/?residuals=squares")
        recorder.record_drag(tab.get_chart_position(4.138, 13.8), tab.get_chart_position(5, 40), 8)
        recorder.record_values("/tree?max_depth=1", "max_depth", (1, 2, 3, 4, 6))
        recorder.record_values("/boosting?n_estimators=1", "n_estimators", (1, 3, 6, 10, 20, 40))
        recorder.save_gif("tour.gif")


if __name__ == "__main__":
    main()
