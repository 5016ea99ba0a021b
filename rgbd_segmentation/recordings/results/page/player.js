// Moving through time: the buttons, the scrubber, and the strip of frames beneath it.

const PLAY_INTERVAL_MS = 66;

let playTimer;

function stopAt(frame) {
  update({ isPlaying: false });
  goTo(frame);
}

const stepFrames = (step) => stopAt(wantedFrame + step);
const nextPictured = () => run.pictured.find((frame) => frame > wantedFrame);
const previousPictured = () => run.pictured.findLast((frame) => frame < wantedFrame);
const stepPictures = (step) => stopAt((step > 0 ? nextPictured() : previousPictured()) ?? wantedFrame);
const togglePlay = () => update({ isPlaying: !state.isPlaying && frameCount > 1 });

/** Each picture waits for the one before, so that a slow machine plays slowly and skips none. */
function play() {
  clearTimeout(playTimer);
  byId("play").textContent = state.isPlaying ? "Pause" : "Play";
  if (!state.isPlaying) return;
  playTimer = setTimeout(() => goTo(nextPictured() ?? 0).then(play), PLAY_INTERVAL_MS);
}

function drawPresence() {
  const [strip, { selected }] = [byId("presence"), state];
  const bar = ([start, stop]) => `M${start - 0.5},0H${stop - 0.5}V1H${start - 0.5}Z`;
  strip.firstChild.setAttribute("d", selected ? spansOf(selected).map(bar).join("") : "");
  strip.style.color = selected ? cssColor(selected.color) : "";
  strip.classList.toggle("shown", Boolean(selected));
}

function startPlayer() {
  const scrubber = byId("scrubber");
  scrubber.max = frameCount - 1;
  // Dragging is for looking, so it stops only at frames that have pictures.
  scrubber.oninput = () => stopAt(nearestPictured(scrubber.valueAsNumber));
  byId("presence").setAttribute("viewBox", `0 0 ${frameCount - 1} 1`);
  byId("previous").onclick = () => stepPictures(-1);
  byId("next").onclick = () => stepPictures(1);
  byId("play").onclick = togglePlay;
  watch(["frame"], () => (scrubber.value = state.frame));
  watch(["selected"], drawPresence);
  watch(["isPlaying"], play);
}
