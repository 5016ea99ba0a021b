"use strict";

const byId = (id) => document.getElementById(id);
const run = JSON.parse(document.querySelector("script.run").textContent);
const pictures = [...document.querySelectorAll("script.picture")];
const scrubber = byId("scrubber");
const frameCount = run.milliseconds.length;
const PLOT = { width: 640, height: 96, left: 40, right: 632, top: 6, bottom: 78 };
const PLAY_INTERVAL_MS = 66;
// A corner's three bits say which end of each axis it is at.
const BOX_FACES = [
  [0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5],
];

const fixed = (values, digits, unit = 1) =>
  [values]
    .flat()
    .map((value) => (value * unit).toFixed(digits).replace(/^-(?=[0.]+$)/, "").padStart(digits + 3))
    .join("  ");

const COLUMNS = {
  planes: {
    Kind: (plane) => plane.kind,
    Pixels: (plane) => plane.pixel_count,
    Normal: (plane) => fixed(plane.normal, 2),
    "Offset, m": (plane) => fixed(plane.offset, 3),
    "Area, m²": (plane) => fixed(plane.area, 3),
    "RMS, mm": (plane) => fixed(plane.rms, 1, 1000),
  },
  objects: {
    "On plane": (object) => object.support_id || "none",
    Pixels: (object) => object.pixel_count,
    "Centre, m": (object) => fixed(object.center, 3),
    "Size, cm": (object) => object.size.map((side) => (100 * side).toFixed(1)).join(" × "),
  },
};

function add(parent, tag, attributes = {}, text = "") {
  const namespace = tag === "svg" ? byId("shapes").namespaceURI : parent.namespaceURI;
  const element = document.createElementNS(namespace, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

const polyline = (points) => `M${points.join("L")}`;

function quantile(values, share) {
  return Float64Array.from(values).sort()[Math.floor(share * values.length)];
}

// Shapes over the picture

function project([px, py, pz], camera) {
  const [k1 = 0, k2 = 0, p1 = 0, p2 = 0, k3 = 0, k4 = 0, k5 = 0, k6 = 0] = camera.distortion;
  const [x, y] = [px / pz, py / pz];
  const r = x * x + y * y;
  const radial = (1 + r * (k1 + r * (k2 + r * k3))) / (1 + r * (k4 + r * (k5 + r * k6)));
  return [
    camera.cx + camera.fx * (x * radial + 2 * p1 * x * y + p2 * (r + 2 * x * x)),
    camera.cy + camera.fy * (y * radial + 2 * p2 * x * y + p1 * (r + 2 * y * y)),
  ];
}

function boxFaces({ center, rotation, size }) {
  const corner = (bits) =>
    center.map((middle, row) =>
      size.reduce(
        (sum, side, axis) => sum + rotation[row][axis] * side * (((bits >> axis) & 1) - 0.5),
        middle,
      ),
    );
  return BOX_FACES.map((face) => face.map(corner));
}

function drawShape(kind, region, camera) {
  const path = (rings) => rings.map((ring) => `${polyline(ring.map((p) => project(p, camera)))}Z`);
  const group = add(byId("shapes"), "g");
  add(group, "title", {}, `${kind.slice(0, -1)} ${region.id}`);
  if (kind === "planes") {
    return [add(group, "path", { d: path([region.outline, ...region.holes]).join("") })];
  }
  const faces = boxFaces(region).filter((face) => face.every((point) => point[2] > 0));
  return path(faces).map((d) => add(group, "path", { d, class: "box" }));
}

// The selected frame

function lightTogether(elements) {
  const light = (on) => () => elements.forEach((element) => element.classList.toggle("lit", on));
  for (const element of elements) {
    element.onpointerenter = light(true);
    element.onpointerleave = light(false);
  }
}

function showRegions(kind, regions, camera) {
  const table = byId(kind).querySelector("table");
  table.replaceChildren();
  const heading = table.createTHead().insertRow();
  for (const name of ["Id", ...Object.keys(COLUMNS[kind])]) add(heading, "th", {}, name);
  const body = table.createTBody();
  for (const region of regions) {
    const row = body.insertRow();
    const first = row.insertCell();
    add(first, "span", { class: "swatch", style: `background: rgb(${region.color})` });
    first.append(region.id);
    for (const value of Object.values(COLUMNS[kind])) add(row, "td", {}, value(region));
    lightTogether([row, ...drawShape(kind, region, camera)]);
  }
}

function show(position) {
  scrubber.value = position;
  const { record, camera, jpeg } = JSON.parse(pictures[scrubber.value].textContent);
  byId("overlay").src = `data:image/jpeg;base64,${jpeg}`;
  byId("overlay").style.aspectRatio = camera.width / camera.height;
  byId("shapes").replaceChildren();
  byId("shapes").setAttribute("viewBox", `-0.5 -0.5 ${camera.width} ${camera.height}`);
  showRegions("planes", record.planes, camera);
  showRegions("objects", record.objects, camera);
  byId("caption").textContent = [
    `Frame ${record.frame}`,
    record.name,
    ...(record.stamp === null ? [] : [`${record.stamp.toFixed(3)} s`]),
    `segmented in ${run.milliseconds[record.frame].toFixed(1)} ms`,
  ].join(" · ");
  byId("settings").replaceChildren();
  for (const [name, value] of Object.entries({ ...run.parameters, ...camera })) {
    add(byId("settings"), "dt", {}, name);
    add(byId("settings"), "dd", {}, value);
  }
  for (const cursor of document.querySelectorAll(".cursor")) {
    cursor.setAttribute("d", `M${plotX(record.frame)},${PLOT.top}V${PLOT.bottom}`);
  }
}

// Plots

const plotX = (frame) => PLOT.left + ((PLOT.right - PLOT.left) * frame) / Math.max(frameCount - 1, 1);

function roundAbove(value) {
  const step = 2 * 10 ** Math.max(Math.floor(Math.log10(value / 2)), 0);
  return Math.max(Math.ceil(value / step), 1) * step;
}

function drawPlot(figure, names) {
  const svg = add(figure, "svg", { viewBox: `0 0 ${PLOT.width} ${PLOT.height}` });
  const top = roundAbove(names.flatMap((name) => run[name]).reduce((a, b) => Math.max(a, b)));
  const plotY = (value) => PLOT.bottom - ((PLOT.bottom - PLOT.top) * value) / top;
  for (const value of [0, top / 2, top]) {
    add(svg, "path", { class: "grid", d: `M${PLOT.left},${plotY(value)}H${PLOT.right}` });
    add(svg, "text", { x: PLOT.left - 6, y: plotY(value) + 4, "text-anchor": "end" }, value);
  }
  add(svg, "text", { x: PLOT.left, y: PLOT.height - 4 }, "frame 0");
  add(svg, "text", { x: PLOT.right, y: PLOT.height - 4, "text-anchor": "end" }, frameCount - 1);
  for (const name of names) {
    const points = run[name].map((value, frame) => [plotX(frame), plotY(value)]);
    add(svg, "path", { class: name, d: `${polyline(points)}h0` });
  }
  add(svg, "path", { class: "cursor" });
  svg.onpointerdown = svg.onpointermove = (event) => {
    if (!event.buttons) return;
    const x = (event.clientX - svg.getBoundingClientRect().left) * (PLOT.width / svg.clientWidth);
    show(Math.round(((x - PLOT.left) / (PLOT.right - PLOT.left)) * (frameCount - 1) / run.stride));
  };
}

// Start

let player = null;

function togglePlay() {
  const advance = () => show((scrubber.valueAsNumber + 1) % pictures.length);
  player = player ? clearInterval(player) : setInterval(advance, PLAY_INTERVAL_MS);
  byId("play").textContent = player ? "Pause" : "Play";
}

const findsObjects = run.parameters.pipeline === "gmm";
document.title = `${run.title} · rgbd-seg`;
byId("title").textContent = run.title;
byId("summary").textContent = [
  `Frames: ${frameCount}${frameCount < run.length ? ` of ${run.length}` : ""}`,
  ...(run.stride > 1 ? [`one in ${run.stride} shown`] : []),
  `${run.parameters.pipeline}, ${run.parameters.profile}`,
  `median ${quantile(run.milliseconds, 0.5).toFixed(1)} ms`,
  `99th percentile ${quantile(run.milliseconds, 0.99).toFixed(1)} ms`,
].join(" · ");
byId("objects").hidden = document.querySelector("span.objects").hidden = !findsObjects;
drawPlot(byId("times"), ["milliseconds"]);
drawPlot(byId("counts"), findsObjects ? ["planes", "objects"] : ["planes"]);
scrubber.max = pictures.length - 1;
scrubber.oninput = () => show(scrubber.value);
byId("play").onclick = togglePlay;
scrubber.focus({ preventScroll: true });
show(0);
