"""Times input inside the browser, from the input event to the painted frame."""

from collections.abc import Callable
from typing import NamedTuple

from scripts.browser_driver import Tab

IDLE_MILLISECONDS = 300  # before each input, so that no earlier work is timed
# Records the time of the last pointer events, and each frame whose charts show something new.
RECORD_FRAMES = """selector => {
  window.paints = [];
  for (const name of ["pointerdown", "pointerup"]) {
    addEventListener(name, (event) => (window[name] = event.timeStamp), true);
  }
  const readCharts = () => {
    const charts = document.querySelector(selector);
    // The baseline commit calls its query an address, and is busy only with a partial result.
    const query = charts?.dataset.query ?? charts?.dataset.address;
    const isFinal = (charts?.dataset.partial ?? charts?.ariaBusy) === "false";
    return query !== undefined && { query, isFinal };
  };
  const readPlainPage = () => {
    const titles = [...document.querySelectorAll(".gtitle")].map((title) => title.textContent);
    return titles.length === 2 && titles[0] === titles[1] && { query: titles[0], isFinal: true };
  };
  const onFrame = () => {
    const state = selector ? readCharts() : readPlainPage();
    if (state && JSON.stringify(state) !== JSON.stringify(window.shown)) {
      window.shown = state;
      // A timer that is set in an animation frame runs after that frame's paint.
      setTimeout(() => paints.push({ ...state, time: performance.now() }));
    }
    requestAnimationFrame(onFrame);
  };
  onFrame();
}"""
CLEAR_FRAMES = "() => { paints.length = 0; window.previousQuery = shown.query; }"
GET_LATENCY = """eventName => {
  const changed = paints.filter((paint) => paint.query !== previousQuery);
  const final = changed.find((paint) => paint.isFinal);
  return final && [changed[0], final].map((paint) => paint.time - window[eventName]);
}"""
COUNT_PICTURES = "new Set(paints.filter((each) => each.isFinal).map((each) => each.query)).size"


class Latency(NamedTuple):
    """Milliseconds to the first picture of a new value, and to its final picture."""

    first: float
    final: float


def record_frames(tab: Tab, charts_selector: str | None) -> None:
    """Call it after each page load. `charts_selector` is None for the plain page."""
    tab.page.evaluate(RECORD_FRAMES, charts_selector)


def clear_frames(tab: Tab) -> None:
    tab.page.wait_for_timeout(IDLE_MILLISECONDS)
    tab.page.evaluate(CLEAR_FRAMES)


def count_final_pictures(tab: Tab) -> int:
    return tab.page.evaluate(COUNT_PICTURES)


def measure_latency(tab: Tab, send_input: Callable[[], object], event_name: str) -> Latency:
    """The clock starts at the pointer event `event_name`, which `send_input` must cause."""
    clear_frames(tab)
    send_input()
    return Latency(
        *tab.page.wait_for_function(GET_LATENCY, arg=event_name, polling=50).json_value()
    )
