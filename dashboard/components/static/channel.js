// Sends events to Python one at a time, so that a drag never outruns the server.

const RENDER_TIMEOUT_MS = 500; // after this, a newer event interrupts a long computation
const RETRY_MS = 2000; // an event without a receipt may have met a lost connection

/** @typedef {{ source: EventSender, payload: Record<string, unknown>, streamId: unknown, sequence: number }} Message */
/** @type {Message[]} */
let queue = [];
/** @type {(Message & { isReceived?: boolean }) | null} */
let inFlight = null;
let timer = 0;
let lastSequence = Date.now(); // a session can outlive a reload, so numbers must keep rising

/**
 * A queued event is replaced by the next one of the same stream, such as one drag.
 * @param {EventSender} source @param {Record<string, unknown>} payload @param {unknown} [streamId]
 */
export function sendEvent(source, payload, streamId) {
  if (streamId && queue.at(-1)?.streamId === streamId) queue.pop();
  queue.push({ source, payload, streamId, sequence: ++lastSequence });
  if (!inFlight) sendNext();
}

/**
 * @param {number} sequence The last event that Python has applied.
 * @param {"applied" | "computed" | "painted"} stage Of that event's charts.
 */
export function acknowledge(sequence, stage) {
  if (!inFlight || sequence < inFlight.sequence) return;
  // Python starts on a drag's next move while this one is drawn. A release would only delay it.
  if (stage === "painted" || (stage === "computed" && queue[0]?.payload.is_live)) return sendNext();
  if (inFlight.isReceived) return;
  inFlight.isReceived = true;
  clearTimeout(timer);
  timer = setTimeout(sendNext, RENDER_TIMEOUT_MS);
}

/** Whether Python has yet to apply an event of this source. @param {EventSender} source */
export function hasPendingEvents(source) {
  return (inFlight?.source === source && !inFlight.isReceived) || queue.some((each) => each.source === source);
}

export const isChannelIdle = () => !inFlight;

/** @param {EventSender} source */
export function discardEvents(source) {
  queue = queue.filter((each) => each.source !== source);
  if (inFlight?.source === source) sendNext();
}

function sendNext() {
  inFlight = queue.shift() ?? null;
  transmit(0);
}

/** Streamlit reports only a changed value, hence `attempt`. @param {number} attempt */
function transmit(attempt) {
  clearTimeout(timer);
  if (!inFlight) return;
  const { source, payload, sequence } = inFlight;
  source.component.setStateValue("event", { payload, sequence, attempt });
  timer = setTimeout(transmit, RETRY_MS, attempt + 1);
}
