// Moving through time: the buttons, the scrubber, and the strip of frames beneath it.

const PLAY_INTERVAL_MS = 66;

let playTimer;

function stopAt(frame) {
  update({ isPlaying: false });
  goTo(frame);
}

const stepFrames = (step) => stopAt(wantedFrame + step);
const togglePlay = () => update({ isPlaying: !state.isPlaying && frameCount > 1 });

function stepPictures(step) {
  const ahead = run.pictured.filter((frame) => step * (frame - wantedFrame) > 0);
  stopAt(ahead.at(step > 0 ? 0 : -1) ?? wantedFrame);
}

/** Each picture waits for the one before, so that a slow machine plays slowly and skips none. */
function play() {
  clearTimeout(playTimer);
  byId("play").textContent = state.isPlaying ? "Pause" : "Play";
  if (!state.isPlaying) return;
  // The slowest frames lie between the evenly spaced ones, and would make the motion jerk.
  const next = () => run.pictured.find((frame) => frame > wantedFrame && frame % run.stride === 0);
  playTimer = setTimeout(() => goTo(next() ?? 0).then(play), PLAY_INTERVAL_MS);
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
  scrubber.oninput = () => {
    const frame = scrubber.valueAsNumber;
    stopAt(scrubber.matches(":active") ? nearestPictured(frame) : frame);
  };
  byId("presence").setAttribute("viewBox", `0 0 ${frameCount - 1} 1`);
  byId("previous").onclick = () => stepPictures(-1);
  byId("next").onclick = () => stepPictures(1);
  byId("play").onclick = togglePlay;
  watch(["frame"], () => (scrubber.value = state.frame));
  watch(["selected"], drawPresence);
  watch(["isPlaying"], play);
}
