// The text around the picture: the selection, the scores, the caption, and what was run.

const LISTED_SPANS = 4;
const SCORE_COLUMNS = {
  planes: {
    True: "true",
    Correct: "correct",
    Over: "over",
    Under: "under",
    Missed: "missed",
    Noise: "noise",
  },
  objects: { "Overlap F": "overlap_f", "Boundary F": "boundary_f", "%75": "share_75" },
};

const settingText = (value) => (value === "" ? "none" : [value].flat().join(" ") || "none");

function describeSpans(spans) {
  const total = spans.reduce((sum, [start, stop]) => sum + stop - start, 0);
  const text = ([start, stop]) => (stop - start > 1 ? `${start}–${stop - 1}` : start);
  const listed = spans.slice(0, LISTED_SPANS).map(text).join(", ");
  const more = spans.length > LISTED_SPANS ? ` and ${spans.length - LISTED_SPANS} more` : "";
  return `In ${total} of ${frameCount} frames: ${listed}${more}`;
}

function drawSelection() {
  const { picture, selected } = state;
  const panel = byId("selection");
  const [heading, list] = [panel.querySelector("h2"), panel.querySelector("dl")];
  const region = regionOf(picture, selected);
  heading.replaceChildren();
  byId("deselect").hidden = !selected;
  fillList(list, region ? Object.entries(DETAILS[selected.kind](region)) : []);
  if (!selected) {
    heading.append("Nothing is selected");
    byId("selected-frames").textContent =
      "Click or tap a region in the picture, or its row, to keep its values here" +
      (frameCount > 1 ? " and to see the frames in which it exists." : ".") +
      (findsObjects ? " Click an object again for the plane at that pixel." : "");
    return;
  }
  addSwatch(heading, region?.color ?? selected.color);
  heading.append(nameOf(selected), region ? "" : ` is not in frame ${picture.frame}`);
  if (region && picture.frame !== state.frame) heading.append(` in frame ${picture.frame}`);
  byId("selected-frames").textContent = frameCount > 1 ? describeSpans(spansOf(selected)) : "";
}

function drawScores() {
  for (const part of all("#scores [data-kind]")) {
    const { kind } = part.dataset;
    part.hidden = !run.scores[kind];
    const columns = SCORE_COLUMNS[kind];
    const text = (value) => (kind === "planes" ? value : fixed(100 * value, 1));
    const table = part.querySelector("table");
    table.replaceChildren();
    const heading = table.insertRow();
    const title = kind === "planes" ? "Planes" : "Objects, %";
    for (const name of [title, ...Object.keys(columns)]) add(heading, "th", {}, name);
    const rows = [[`Frame ${state.picture.frame}`, state.picture.scores[kind]]];
    if (frameCount > 1) rows.push(["All frames", run.scores[kind]]);
    for (const [name, scores] of rows) {
      const cells = Object.values(columns).map((key) => (scores ? text(scores[key]) : "–"));
      const row = table.insertRow();
      for (const cell of [name, ...cells]) add(row, "td", {}, cell);
    }
  }
}

function drawCaption() {
  const { frame, picture } = state;
  const { name, stamp, depth } = picture;
  const isOwn = picture.frame === frame;
  const greys = `depth ${fixed(depth.near, 2)} m (white) to ${fixed(depth.far, 2)} m (dark)`;
  const facts = [
    isOwn && name,
    `${fixed(run.series.milliseconds[frame], 1)} ms`,
    showsDepth() && depth.share > 0 && greys,
    isOwn && stamp !== null && `stamp ${fixed(stamp, 3)} s`,
  ].filter(Boolean);
  Object.assign(byId("link"), { textContent: `Frame ${frame}`, href: linkHere() });
  byId("facts").textContent = facts.map((fact) => ` · ${fact}`).join("");
  byId("facts").title = facts.join("\n");
}

function drawSettings() {
  const settings = Object.entries({ ...run.parameters, ...state.picture.camera });
  fillList(byId("settings"), settings.map(([name, value]) => [name, settingText(value)]));
}

function describeTimes() {
  const sorted = Float64Array.from(run.series.milliseconds).sort();
  const at = (share) => `${fixed(sorted[Math.floor(share * sorted.length)], 1)} ms`;
  return frameCount > 1 ? `median time ${at(0.5)}, 99th percentile ${at(0.99)}` : `time ${at(0)}`;
}

function describeScores() {
  const { planes, objects } = run.scores;
  return [
    planes && `${planes.correct} of ${counted(planes.true, "true plane")} correct`,
    objects && `object overlap F ${fixed(100 * objects.overlap_f, 1)} %`,
  ].filter(Boolean);
}

function describeRun() {
  const changes = Object.entries(run.changed).map(([name, [value, usual]]) => ({
    brief: `${name} ${settingText(value)}`,
    usual: usual === null ? "" : ` (default: ${settingText(usual)})`,
  }));
  const frames =
    counted(frameCount, "frame") +
    (frameCount < run.length ? ` of ${run.length}` : "") +
    (run.pictured.length < frameCount ? `, ${run.pictured.length} with pictures` : "");
  document.title = `${run.title} · rgbd-seg`;
  byId("title").textContent = run.title;
  byId("summary").textContent = [
    frames,
    describeTimes(),
    ...describeScores(),
    changes.map((change) => change.brief).join(", ") || "default settings",
  ].join(" · ");
  byId("clock").textContent = run.parameters.threads > 1 ? "The elapsed time" : "The CPU time";
  fillList(byId("run"), [
    ["Input", run.input],
    ["Version", `rgbd_segmentation ${run.version}`],
    ["Frames", frames],
    ["Settings", changes.map(({ brief, usual }) => brief + usual).join(", ") || "the defaults"],
  ]);
}

function startPanels() {
  describeRun();
  byId("scores").hidden = !Object.keys(run.scores).length;
  byId("selection").hidden = KINDS.every((kind) => !Object.keys(run.spans[kind]).length);
  byId("deselect").onclick = () => select(null);
  watch(["frame", "picture", "selected"], drawSelection);
  watch(["frame", "picture", "selected", "layers"], drawCaption);
  watch(["picture"], drawScores);
  watch(["picture"], drawSettings);
}
