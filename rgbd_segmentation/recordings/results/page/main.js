// The keys, which work wherever the focus is, and the start.

const KEYS = {
  ArrowLeft: (event) => (event.shiftKey ? stepPictures : stepFrames)(-1),
  ArrowRight: (event) => (event.shiftKey ? stepPictures : stepFrames)(1),
  " ": togglePlay,
  Escape: () => select(null),
  "+": () => zoomBy(ZOOM_STEP),
  "=": () => zoomBy(ZOOM_STEP),
  "-": () => zoomBy(1 / ZOOM_STEP),
  0: () => zoomBy(0),
};

/** Whether the browser, or the control that has the focus, has its own use for a key. */
function isTaken({ key, target, altKey, ctrlKey, metaKey }) {
  if (altKey || ctrlKey || metaKey) return true;
  if (key === " ") return target.matches("button, summary, [type=checkbox]");
  return key.startsWith("Arrow") && target.name === "opacity";
}

function onKey(event) {
  if (!state.picture || !(event.key in KEYS) || isTaken(event)) return;
  event.preventDefault();
  KEYS[event.key](event);
}

function hideWhatDoesNotApply() {
  const applies = {
    ".for-objects": findsObjects,
    ".for-sequences": frameCount > 1,
    ".for-truth": run.truths.length > 0,
  };
  for (const [selector, isShown] of Object.entries(applies)) {
    for (const element of all(selector)) element.hidden = !isShown;
  }
}

hideWhatDoesNotApply();
startLinks();
startPicture();
startZoom();
startPointer();
startTables();
startPanels();
if (frameCount > 1) {
  startPlayer();
  startPlots();
}
addEventListener("keydown", onKey);
followLink();
