// Plots of every frame's values. A click goes to the frame that it points at.

const SERIES = {
  milliseconds: { title: "Segmenting time", unit: " ms", digits: 1 },
  planes: { title: "Planes", unit: "", digits: 0 },
  objects: { title: "Objects", unit: "", digits: 0 },
  correct: { title: "Correct planes", unit: " %", digits: 0 },
  overlap: { title: "Object overlap F", unit: " %", digits: 1 },
};
const PLOT_BOX = { left: 34, right: 8, top: 6, bottom: 46 }; // `right` is a margin
const PEAK_REACH = 6; // screen pixels to each side in which a click may mean a peak

function valueText(name, frame) {
  const [value, { unit, digits }] = [run.series[name][frame], SERIES[name]];
  return value === null ? "no truth" : fixed(value, digits) + unit;
}

/** A round number, no less than the value. */
function roundAbove(value) {
  const step = 10 ** Math.max(Math.floor(Math.log10(value / 2)), 0);
  return Math.max(Math.ceil(value / step), 1) * step;
}

class Plot {
  constructor(parent, names) {
    this.names = names;
    const values = names.flatMap((name) => run.series[name]);
    this.top = roundAbove(values.reduce((most, value) => Math.max(most, value), 0));
    const figure = add(parent, "figure");
    const caption = add(figure, "figcaption");
    this.readouts = names.map((name) => add(caption, "span", { class: `series-${name}` }));
    this.svg = add(figure, "svg", { "aria-hidden": true });
    this.svg.onpointerdown = (event) => {
      this.svg.setPointerCapture(event.pointerId);
      this.follow(event);
    };
    this.svg.onpointermove = (event) => this.follow(event);
    this.svg.onpointerleave = hideTooltip;
    new ResizeObserver(() => this.draw()).observe(figure);
    this.draw();
  }

  x(frame) {
    return PLOT_BOX.left + (this.width * frame) / (frameCount - 1);
  }

  y(value) {
    return PLOT_BOX.bottom - ((PLOT_BOX.bottom - PLOT_BOX.top) * value) / this.top;
  }

  /** A line with gaps where there is no value. Each piece ends in a dot, so a lone one shows. */
  line(values) {
    const step = (value, frame) => {
      if (value === null) return "";
      const position = `${this.x(frame).toFixed(1)},${this.y(value).toFixed(1)}`;
      return (values[frame - 1] ?? null) === null ? `M${position}h0` : `L${position}`;
    };
    return values.map(step).join("");
  }

  draw() {
    const { svg } = this;
    const { left, right, bottom } = PLOT_BOX;
    this.width = Math.max(svg.getBoundingClientRect().width - left - right, 1);
    svg.replaceChildren();
    this.exists = add(svg, "path", { class: "exists" });
    for (const value of [0, this.top]) {
      add(svg, "path", { class: "grid", d: `M${left},${this.y(value)}h${this.width}` });
      add(svg, "text", { x: left - 6, y: this.y(value) + 4, "text-anchor": "end" }, value);
    }
    // Only the last plot is tall enough to show these.
    const y = bottom + 17;
    add(svg, "text", { x: left, y }, "frame 0");
    add(svg, "text", { x: left + this.width, y, "text-anchor": "end" }, frameCount - 1);
    for (const name of this.names) {
      add(svg, "path", { class: `series-${name}`, d: this.line(run.series[name]) });
    }
    this.cursor = add(svg, "path", { class: "cursor" });
    this.drawMarks();
  }

  drawMarks() {
    const { frame, selected } = state;
    const { top, bottom } = PLOT_BOX;
    this.cursor.setAttribute("d", `M${this.x(frame)},${top}V${bottom}`);
    const edge = (frame) => this.x(clamp(frame - 0.5, 0, frameCount - 1));
    const band = ([start, stop]) =>
      `M${edge(start)},${top}H${edge(stop)}V${bottom}H${edge(start)}Z`;
    this.exists.setAttribute("d", selected ? spansOf(selected).map(band).join("") : "");
    this.exists.style.color = selected ? cssColor(selected.color) : "";
    this.names.forEach((name, index) => {
      this.readouts[index].textContent = `${SERIES[name].title}: ${valueText(name, frame)}`;
    });
  }

  /**
   * The frame that a position points at. Where several frames share a screen pixel, that is the
   * one whose stem, from its neighbours' median to its own value, passes nearest.
   */
  frameAt({ clientX, clientY }) {
    const box = this.svg.getBoundingClientRect();
    const [x, y] = [clientX - box.left, clientY - box.top];
    const frameOf = (at) =>
      clamp(Math.round(((at - PLOT_BOX.left) / this.width) * (frameCount - 1)), 0, frameCount - 1);
    const [first, last] = [frameOf(x - PEAK_REACH), frameOf(x + PEAK_REACH)];
    let best = { frame: frameOf(x), distance: Infinity };
    if (this.x(1) - this.x(0) > PEAK_REACH) return best.frame;
    for (const name of this.names) {
      const heights = run.series[name].slice(first, last + 1).map((value) => this.y(value));
      const median = Float64Array.from(heights).sort()[heights.length >> 1];
      heights.forEach((height, index) => {
        const onStem = clamp(y, Math.min(height, median), Math.max(height, median));
        const distance = Math.hypot(x - this.x(first + index), y - onStem);
        if (distance < best.distance) best = { frame: first + index, distance };
      });
    }
    return best.frame;
  }

  follow(event) {
    const frame = this.frameAt(event);
    if (event.buttons) stopAt(frame);
    showTooltip(event, (box) => {
      add(box, "h2", {}, `Frame ${frame}`);
      const values = this.names.map((name) => [SERIES[name].title, valueText(name, frame)]);
      fillList(add(box, "dl"), values);
    });
  }
}

function startPlots() {
  const scores = ["correct", "overlap"].filter((name) => name in run.series);
  const plots = [
    new Plot(byId("plots"), ["milliseconds"]),
    new Plot(byId("plots"), [...KINDS].reverse()),
    ...(scores.length ? [new Plot(byId("score-plots"), scores)] : []),
  ];
  watch(["frame", "selected"], () => plots.forEach((plot) => plot.drawMarks()));
}
