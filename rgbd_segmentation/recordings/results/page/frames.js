// The data that report.py and pictures.py wrote into the page.

const run = JSON.parse(document.querySelector("script.run").textContent);
const pictureElements = all("script.picture");
const frameCount = run.series.milliseconds.length;
const findsObjects = run.parameters.pipeline === "gmm";
// Objects come first, since they cover planes.
const KINDS = findsObjects ? ["objects", "planes"] : ["planes"];

function nearestPictured(frame) {
  const isNearer = (a, b) => Math.abs(a - frame) < Math.abs(b - frame);
  return run.pictured.reduce((best, other) => (isNearer(other, best) ? other : best));
}

/** A label for each pixel, from runs: all their lengths, and then all their labels. */
async function unpackMap(packed, { width, height }) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const runs = await new Response(stream).arrayBuffer();
  const count = runs.byteLength / (Uint32Array.BYTES_PER_ELEMENT + Uint16Array.BYTES_PER_ELEMENT);
  const lengths = new Uint32Array(runs, 0, count);
  const labels = new Uint16Array(runs, lengths.byteLength);
  const map = new Uint16Array(width * height);
  let start = 0;
  lengths.forEach((length, index) => map.fill(labels[index], start, (start += length)));
  return map;
}

/** A pictured frame, with each of its `maps` as a label for each pixel, row by row. */
async function loadPicture(frame) {
  const picture = JSON.parse(pictureElements[run.pictured.indexOf(frame)].textContent);
  const unpack = async ([name, packed]) => [name, await unpackMap(packed, picture.camera)];
  picture.maps = Object.fromEntries(await Promise.all(Object.entries(picture.maps).map(unpack)));
  return picture;
}

// A choice is { kind, id, section }. Ids start afresh where the camera changes or time jumps, so
// an id names one thing only within its section of the recording.

const sectionOf = (frame) => run.restarts.findLastIndex((start) => start <= frame);
const choiceIn = (frame, kind, id) => ({ kind, id, section: sectionOf(frame) });
const isSameChoice = (a, b) =>
  Boolean(a && b) && a.kind === b.kind && a.id === b.id && a.section === b.section;

/** The chosen region's values in a picture, or undefined if it is not there. */
function regionOf(picture, choice) {
  if (choice?.section !== sectionOf(picture.frame)) return undefined;
  return picture[choice.kind].find((region) => region.id === choice.id);
}

/** The stretches [start, stop) of frames in which the chosen region exists. */
function spansOf({ kind, id, section }) {
  const [first, end = frameCount] = run.restarts.slice(section);
  return (run.spans[kind][id] ?? [])
    .map(([start, stop]) => [Math.max(start, first), Math.min(stop, end)])
    .filter(([start, stop]) => start < stop);
}
