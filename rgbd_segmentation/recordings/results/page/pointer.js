// The mouse and fingers on the picture. Every answer is read from the label images.

const DRAG_DISTANCE = 5; // screen pixels, from which a press is no click
const TRUTH_NAMES = { trueObjects: "True object", truePlanes: "True plane" };

let hover = null; // where the mouse is, while it is over the picture
const presses = new Map(); // each pressed pointer's position, by its id
let isDragging = false;

/** The pixel at a position in the window, or null outside the picture. */
function pixelAt(position) {
  const { width, height } = state.picture.camera;
  const [x, y] = sharesAt(position);
  if (x < 0 || x >= 1 || y < 0 || y >= 1) return null;
  const [column, row] = [Math.floor(x * width), Math.floor(y * height)];
  return { column, row, at: row * width + column };
}

/** The regions at a pixel, in the layers that are on: the object, and then the plane. */
function choicesAt(pixel) {
  const { maps } = state.picture;
  const kinds = KINDS.filter((kind) => pixel && state.layers[kind] && maps[kind]?.[pixel.at]);
  return kinds.map((kind) => ({ kind, id: maps[kind][pixel.at] }));
}

function describePixel(box, pixel) {
  const { picture, layers } = state;
  const [first, second] = choicesAt(pixel);
  const heading = add(box, "h2");
  if (first) {
    const region = regionOf(picture, first);
    addSwatch(heading, region.color);
    fillList(add(box, "dl"), Object.entries(DETAILS[first.kind](region)));
  }
  heading.append(first ? nameOf(first) : "No region");
  const truths = Object.entries(TRUTH_NAMES)
    .filter(([name]) => layers[name] && picture.maps[name])
    .map(([name, title]) => `${title}: ${picture.maps[name][pixel.at] || "none"}`);
  const notes = [`Pixel (${pixel.column}, ${pixel.row})`, second && nameOf(second), ...truths];
  add(box, "p", {}, notes.filter(Boolean).join(" · "));
}

function answerAt(position) {
  const pixel = position && pixelAt(position);
  point(choicesAt(pixel)[0] ?? null);
  if (pixel) showTooltip(position, (box) => describePixel(box, pixel));
  else hideTooltip();
}

/** Each click on one spot goes a layer down: the object, the plane, and then nothing. */
function selectAt(position) {
  const choices = choicesAt(pixelAt(position));
  const current = choices.findIndex((choice) => isSameChoice(choice, state.selected));
  select(choices[current + 1] ?? null);
}

/** The middle of the pressed pointers, and the distance between the first and the last. */
function grip() {
  const [a, b = a] = presses.values();
  return {
    clientX: (a.clientX + b.clientX) / 2,
    clientY: (a.clientY + b.clientY) / 2,
    span: Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1,
  };
}

function drag(event) {
  const { clientX, clientY } = presses.get(event.pointerId);
  isDragging ||= Math.hypot(event.clientX - clientX, event.clientY - clientY) > DRAG_DISTANCE;
  if (!isDragging) return;
  const before = grip();
  presses.set(event.pointerId, event);
  const after = grip();
  moveView(after.span / before.span, before, after);
}

function startPointer() {
  const sheet = byId("sheet");
  sheet.onpointerdown = (event) => {
    if (event.button !== 0) return;
    sheet.setPointerCapture(event.pointerId);
    presses.set(event.pointerId, event);
    isDragging = presses.size > 1;
  };
  sheet.onpointermove = (event) => {
    if (presses.has(event.pointerId)) drag(event);
    if (event.pointerType !== "touch") answerAt((hover = event));
  };
  sheet.onpointerup = (event) => {
    if (presses.delete(event.pointerId) && !isDragging) selectAt(event);
  };
  sheet.onpointercancel = (event) => presses.delete(event.pointerId);
  sheet.onpointerleave = () => answerAt((hover = null));
  // What lies under a mouse at rest changes with the frame and the zoom.
  const answerAgain = () => hover && answerAt(hover);
  watch(["picture", "layers"], answerAgain);
  new ResizeObserver(answerAgain).observe(sheet);
}
