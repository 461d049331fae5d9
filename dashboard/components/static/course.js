// What the course needs from the browser: guesses that outlast the tab, focus, and key filtering.

/** @typedef {{ storage_key: string, record: string, received: string | null, position: string }} CourseData */

const FOCUS_DELAY_MS = 100; // the question and the answer arrive after this component

let lastPosition = "";
let written = ""; // the record that this tab last stored

/** @param {{ data: CourseData, setStateValue: (name: string, value: object) => void }} component */
export default function render({ data, setStateValue }) {
  try {
    // The server merges a record that it has not seen, such as another tab's, before it is replaced.
    const stored = localStorage.getItem(data.storage_key) ?? "";
    if (data.received === null || ![data.received, written].includes(stored)) setStateValue("event", { stored, written, time: Date.now() });
    else localStorage.setItem(data.storage_key, (written = data.record));
  } catch {
    // A cross-site frame may block storage. Guesses then last as long as the session.
  }
  if (lastPosition !== data.position) {
    lastPosition = data.position;
    setTimeout(focusHeader, FOCUS_DELAY_MS);
  }
}

/** Scrolls to the new question, and focuses it or its answer for screen readers. */
function focusHeader() {
  const header = document.querySelector(".st-key-course_header");
  for (let element = header; element; element = element.parentElement) element.scrollTop = 0;
  const target = header?.querySelector(".st-key-course_answer") ?? header?.querySelector("h1");
  if (!(target instanceof HTMLElement) || document.activeElement?.matches(".st-key-course_guess input")) return;
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
  if (target.tagName !== "H1") target.scrollIntoView({ block: "nearest" });
}

// Streamlit's shortcuts listen on `document`. They repeat while a key is held, take keys that a
// chart or a group of options has used, and ignore a clicker while a slider has the focus.
document.body.addEventListener("keydown", (event) => {
  const button = document.querySelector(`.st-key-shortcut_${CSS.escape(event.key?.replace("Arrow", ""))} button`);
  if (!(button instanceof HTMLElement && event.target instanceof Element)) return;
  const isForWidget = event.key.startsWith("Arrow") && event.target.closest("[role=radiogroup], [role=dialog]");
  if (event.repeat || event.defaultPrevented || isForWidget) {
    event.stopPropagation();
  } else if (event.key.startsWith("Page") && event.target.matches("input")) {
    event.preventDefault();
    button.click();
  }
});
