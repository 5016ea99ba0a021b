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

// A choice, { kind, id }, names a region in whichever frame is shown.

const isSameChoice = (a, b) => Boolean(a && b) && a.kind === b.kind && a.id === b.id;

/** The chosen region's values in a picture, or undefined if it is not there. */
const regionOf = (picture, choice) =>
  choice ? picture[choice.kind].find((region) => region.id === choice.id) : undefined;

/** The stretches [start, stop) of frames in which the chosen region exists. */
const spansOf = ({ kind, id }) => run.spans[kind][id];
