// The layers of the picture. Canvases have the depth image's size, so a pixel is a pixel.

// In the order of their numbers in the terrain map, from 1.
const TERRAIN = { ground: [40, 220, 90], obstacles: [255, 60, 50], drops: [255, 225, 0] };
const DOTS_ACROSS = 320; // A dot is this share of the width, so that thinned points stay apart.
const HATCH_PERIOD = 8; // pixels

const packed = ([red, green, blue], alpha = 255) =>
  (red | (green << 8) | (blue << 16) | (alpha << 24)) >>> 0;
const WHITE = packed([255, 255, 255]);
const BLACK = packed([0, 0, 0]);
const SHADE = packed([0, 0, 0], 110);
const showsDepth = () => state.layers.depth || !state.picture.photo;

/** Clear a canvas, and let `draw` set its pixels to packed colours. */
function paint(canvas, draw) {
  const { width, height } = state.picture.camera;
  const image = new ImageData(width, height);
  draw(new Uint32Array(image.data.buffer), width);
  Object.assign(canvas, { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
}

/** Whether a pixel's label differs from a neighbour's inside the image. */
function isBorder(labels, at, width) {
  const label = labels[at];
  const column = at % width;
  return (
    (column > 0 && labels[at - 1] !== label) ||
    (column < width - 1 && labels[at + 1] !== label) ||
    (at >= width && labels[at - width] !== label) ||
    (at + width < labels.length && labels[at + width] !== label)
  );
}

function tintRegions(pixels, width, kind) {
  const labels = state.picture.maps[kind] ?? [];
  const alpha = Math.round(2.55 * state.layers.opacity);
  const [inside, border] = [new Uint32Array(2 ** 16), new Uint32Array(2 ** 16)];
  for (const { id, color } of state.picture[kind]) {
    [inside[id], border[id]] = [packed(color, alpha), packed(color, Math.min(4 * alpha, 255))];
  }
  for (let at = 0; at < labels.length; at++) {
    if (labels[at]) pixels[at] = (isBorder(labels, at, width) ? border : inside)[labels[at]];
  }
}

function dotTerrain(pixels, width, name) {
  const classes = state.picture.maps.terrain;
  const number = Object.keys(TERRAIN).indexOf(name) + 1;
  // Drops are few and matter most.
  const size = Math.ceil(width / DOTS_ACROSS) * (name === "drops" ? 2 : 1);
  const before = size >> 1;
  for (let at = classes.indexOf(number); at >= 0; at = classes.indexOf(number, at + 1)) {
    const [row, column] = [Math.floor(at / width), at % width];
    const [left, right] = [Math.max(column - before, 0), Math.min(column - before + size, width)];
    for (let y = Math.max(row - before, 0); y < row - before + size; y++) {
      pixels.fill(packed(TERRAIN[name]), y * width + left, y * width + right);
    }
  }
}

const diagonalOf = (at, width) => (at % width) + Math.floor(at / width);

function outlineTruth(pixels, width, name) {
  const labels = state.picture.maps[name] ?? [];
  for (let at = 0; at < labels.length; at++) {
    if (labels[at] && isBorder(labels, at, width)) {
      pixels[at] = diagonalOf(at, width) % HATCH_PERIOD < 2 ? BLACK : WHITE;
    }
  }
}

function hatchUnscored(pixels, width) {
  const labelled = state.picture.maps.labelled ?? [];
  for (let at = 0; at < labelled.length; at++) {
    if (!labelled[at] && diagonalOf(at, width) % HATCH_PERIOD === 0) pixels[at] = SHADE;
  }
}

const PAINTERS = {
  planes: tintRegions,
  objects: tintRegions,
  ground: dotTerrain,
  obstacles: dotTerrain,
  drops: dotTerrain,
  truePlanes: outlineTruth,
  trueObjects: (pixels, width, name) => {
    hatchUnscored(pixels, width);
    outlineTruth(pixels, width, name);
  },
};

function drawLabels() {
  paint(byId("labels"), (pixels, width) => {
    for (const [name, painter] of Object.entries(PAINTERS)) {
      if (state.layers[name] && state.layers.opacity) painter(pixels, width, name);
    }
  });
}

function drawBoxes() {
  const { picture, layers, selected } = state;
  const chosen = regionOf(picture, selected);
  const svg = byId("boxes");
  svg.replaceChildren();
  svg.setAttribute("viewBox", `-0.5 -0.5 ${picture.camera.width} ${picture.camera.height}`);
  for (const object of layers.boxes && layers.opacity ? picture.objects : []) {
    const d = picture.boxes[object.id].map(polyline).join("");
    const { classList } = add(svg, "path", { d, stroke: cssColor(object.color) });
    classList.toggle("incomplete", !object.is_complete);
    classList.toggle("selected", object === chosen);
    classList.toggle("shaded", Boolean(chosen) && object !== chosen);
  }
}

/** Shade all but the selected region, and outline it and the one that is pointed at. */
function drawHighlight() {
  const { picture, selected, pointed } = state;
  paint(byId("highlight"), (pixels, width) => {
    for (const choice of [selected, pointed].filter((choice) => regionOf(picture, choice))) {
      const labels = picture.maps[choice.kind];
      const shades = choice === selected && state.layers.opacity > 0;
      for (let at = 0; at < labels.length; at++) {
        if (labels[at] !== choice.id) {
          if (shades) pixels[at] = SHADE;
        } else if (isBorder(labels, at, width)) pixels[at] = WHITE;
      }
    }
  });
}

function drawBackdrop() {
  const { photo, depth } = state.picture;
  byId("backdrop").src = `data:image/jpeg;base64,${showsDepth() ? depth.jpeg : photo}`;
}

/** Say over the picture whatever could make it mislead. */
function drawNotice() {
  const { frame, picture, layers } = state;
  const isStandIn = picture.frame !== frame;
  const showsTerrain = Object.keys(TERRAIN).some((name) => layers[name]);
  const lines = [
    isStandIn && `Frame ${frame} has no picture. You see its neighbour, frame ${picture.frame}.`,
    KINDS.every((kind) => !picture[kind].length) && "Nothing was found in this frame.",
    showsTerrain && picture.floorProblem,
  ].filter(Boolean);
  Object.assign(byId("notice"), { textContent: lines.join("\n"), hidden: !lines.length });
  byId("sheet").classList.toggle("stand-in", isStandIn);
}

function readLayers() {
  const value = (input) => (input.type === "range" ? input.valueAsNumber : input.checked);
  const inputs = [...byId("layers").elements];
  update({ layers: Object.fromEntries(inputs.map((input) => [input.name, value(input)])) });
}

function startPicture() {
  const form = byId("layers");
  for (const [name, color] of Object.entries(TERRAIN)) {
    form.querySelector(`.swatch.${name}`).style.background = cssColor(color);
  }
  const { truePlanes, trueObjects } = form.elements;
  truePlanes.parentElement.hidden = !run.truths.includes("planes");
  trueObjects.parentElement.hidden = !run.truths.includes("objects");
  trueObjects.checked = Boolean(run.scores.objects);
  truePlanes.checked = Boolean(run.scores.planes) && !trueObjects.checked;
  form.oninput = readLayers;
  readLayers();
  watch(["picture", "layers"], drawBackdrop);
  watch(["picture", "layers"], drawLabels);
  watch(["picture", "layers", "selected"], drawBoxes);
  watch(["picture", "layers", "selected", "pointed"], drawHighlight);
  watch(["frame", "picture", "layers"], drawNotice);
}
