// Zooming and panning: the sheet of layers is sized and moved inside the stage.

const ZOOM_STEP = 1.5;
const LARGEST_PIXEL = 32; // screen pixels
const WHEEL_PER_DOUBLING = 300;

// `zoom` is 1 where the picture just fits. x and y are the shares of the picture's width and
// height that lie at the stage's centre.
const view = { zoom: 1, x: 0.5, y: 0.5 };

function placeSheet() {
  const [stage, sheet, { camera }] = [byId("stage"), byId("sheet"), state.picture];
  stage.style.setProperty("--aspect", camera.width / camera.height);
  const room = stage.getBoundingClientRect();
  const fit = Math.min(room.width / camera.width, room.height / camera.height);
  view.zoom = clamp(view.zoom, 1, Math.max(LARGEST_PIXEL / fit, 1));
  const [width, height] = [camera.width, camera.height].map((side) => side * fit * view.zoom);
  const keepInside = (share, side, space) =>
    side <= space ? 0.5 : clamp(share, space / side / 2, 1 - space / side / 2);
  view.x = keepInside(view.x, width, room.width);
  view.y = keepInside(view.y, height, room.height);
  Object.assign(sheet.style, {
    width: `${width}px`,
    height: `${height}px`,
    left: `${Math.round(room.width / 2 - view.x * width)}px`,
    top: `${Math.round(room.height / 2 - view.y * height)}px`,
  });
  sheet.classList.toggle("enlarged", fit * view.zoom >= 2);
  stage.classList.toggle("zoomed", view.zoom > 1);
}

/** The shares of the picture's width and height at a position in the window. */
function sharesAt({ clientX, clientY }) {
  const { left, top, width, height } = byId("sheet").getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height];
}

/** Zoom by a factor, and bring what lay at the position `from` to the position `to`. */
function moveView(factor, from, to = from) {
  const held = sharesAt(from);
  view.zoom *= factor;
  placeSheet();
  const reached = sharesAt(to);
  view.x += held[0] - reached[0];
  view.y += held[1] - reached[1];
  placeSheet();
}

/** Centre the view on a region, if it is in the picture. */
function centreOn(choice) {
  if (!regionOf(state.picture, choice)) return;
  const { camera, maps } = state.picture;
  let [count, columns, rows] = [0, 0, 0];
  maps[choice.kind].forEach((label, at) => {
    if (label !== choice.id) return;
    count += 1;
    columns += at % camera.width;
    rows += Math.floor(at / camera.width);
  });
  [view.x, view.y] = [columns / count / camera.width, rows / count / camera.height];
  placeSheet();
}

/** Zoom towards the selected region, or else about the centre. A factor of 0 fits the picture. */
function zoomBy(factor) {
  view.zoom *= factor;
  placeSheet();
  centreOn(state.selected);
}

function startZoom() {
  byId("zoom-in").onclick = () => zoomBy(ZOOM_STEP);
  byId("zoom-out").onclick = () => zoomBy(1 / ZOOM_STEP);
  byId("zoom-fit").onclick = () => zoomBy(0);
  const onWheel = (event) => {
    event.preventDefault();
    moveView(2 ** (-event.deltaY / WHEEL_PER_DOUBLING), event);
  };
  byId("stage").addEventListener("wheel", onWheel, { passive: false });
  new ResizeObserver(() => {
    if (state.picture) placeSheet();
    // In one column, a row that takes the focus must scroll to below the picture.
    const height = `${byId("pinned").offsetHeight}px`;
    document.documentElement.style.setProperty("--pinned-height", height);
  }).observe(byId("stage"));
  watch(["picture"], placeSheet);
}
