// The tables of planes and objects, in the order of their ids.
//
// A row lives as long as its region. While the pointer is on a table, no row moves: one whose
// region has gone is greyed, and a new one joins at the end.

class RegionTable {
  constructor(kind) {
    this.kind = kind;
    this.section = byId(kind);
    this.scroller = this.section.querySelector(".rows");
    this.table = this.section.querySelector("table");
    this.rows = new Map(); // by id
    this.isHeld = false;

    const heading = this.table.createTHead().insertRow();
    for (const name of ["Id", ...Object.keys(COLUMNS[kind])]) add(heading, "th", {}, name);
    this.body = this.table.createTBody();
    const mostRows = run.pictured.reduce((most, at) => Math.max(most, run.series[kind][at]), 0);
    this.scroller.style.setProperty("--most-rows", mostRows);
    this.scroller.style.setProperty("--tallest", `${Math.floor(60 / KINDS.length)}vh`);
    this.scroller.onpointerenter = () => (this.isHeld = true);
    this.scroller.onpointerleave = () => {
      this.isHeld = false;
      this.draw();
    };
    this.body.onkeydown = (event) => this.moveFocus(event);
  }

  choiceOf(id) {
    return { kind: this.kind, id };
  }

  addRow(id) {
    const row = this.body.insertRow();
    const name = nameOf(this.choiceOf(id));
    const button = add(row.insertCell(), "button", { type: "button", "aria-label": name });
    addSwatch(button, [0, 0, 0]);
    button.append(id);
    for (const _ of Object.keys(COLUMNS[this.kind])) row.insertCell();
    row.onclick = () => {
      select(isSameChoice(this.choiceOf(id), state.selected) ? null : this.choiceOf(id));
      centreOn(state.selected);
    };
    row.onpointerenter = button.onfocus = () => point(this.choiceOf(id));
    row.onpointerleave = button.onblur = () => point(null);
    this.rows.set(id, row);
    return row;
  }

  fillRow(row, region) {
    row.classList.toggle("absent", !region);
    if (region) row.querySelector(".swatch").style.background = cssColor(region.color);
    Object.values(COLUMNS[this.kind]).forEach((text, column) => {
      row.cells[column + 1].textContent = region ? text(region) : column ? "" : "absent";
    });
  }

  /** Moving the row that has the focus would lose it, so the others move around that one. */
  sortRows() {
    const rows = [...this.rows].sort(([a], [b]) => a - b).map(([, row]) => row);
    if (rows.every((row, position) => row === this.body.rows[position])) return;
    const anchor = Math.max(rows.findIndex((row) => row.contains(document.activeElement)), 0);
    rows[anchor].before(...rows.slice(0, anchor));
    rows[anchor].after(...rows.slice(anchor + 1));
  }

  draw() {
    const regions = new Map(state.picture[this.kind].map((region) => [region.id, region]));
    for (const id of regions.keys()) if (!this.rows.has(id)) this.addRow(id);
    for (const [id, row] of this.rows) {
      const isInUse =
        row.contains(document.activeElement) || isSameChoice(this.choiceOf(id), state.selected);
      if (regions.has(id) || this.isHeld || isInUse) this.fillRow(row, regions.get(id));
      else if (this.rows.delete(id)) row.remove();
    }
    if (!this.isHeld) this.sortRows();
    this.table.hidden = !this.rows.size;
    this.section.querySelector(".count").textContent = regions.size;
    this.section.querySelector(".empty").textContent = this.rows.size ? "" : whyNone(this.kind);
    this.mark();
  }

  mark() {
    for (const [id, row] of this.rows) {
      const isSelected = isSameChoice(this.choiceOf(id), state.selected);
      row.classList.toggle("selected", isSelected);
      row.classList.toggle("pointed", isSameChoice(this.choiceOf(id), state.pointed));
      row.querySelector("button").setAttribute("aria-pressed", isSelected);
    }
  }

  /** Scroll the table to a marked row, without moving the page. */
  reveal(mark) {
    const row = this.body.querySelector(mark);
    if (!row || this.isHeld) return;
    const [inner, outer] = [row, this.scroller].map((box) => box.getBoundingClientRect());
    const [above, below] = [outer.top + inner.height - inner.top, inner.bottom - outer.bottom];
    this.scroller.scrollTop += Math.max(below, 0) - Math.max(above, 0);
  }

  moveFocus(event) {
    const sibling = { ArrowUp: "previousSibling", ArrowDown: "nextSibling" }[event.key];
    if (!sibling) return;
    event.preventDefault();
    event.target.closest("tr")[sibling]?.querySelector("button").focus();
  }
}

function whyNone(kind) {
  const { min_depth, max_depth, min_plane_pixels } = run.parameters;
  const range = `depth from ${min_depth} to ${max_depth} m`;
  const { share } = state.picture.depth;
  const reason = share
    ? `${fixed(100 * share, 0)} % of its pixels have ${range}.`
    : `None of its pixels has ${range}; check min_depth, max_depth and the depth scale.`;
  const least = share && kind === "planes" ? ` A plane needs ${min_plane_pixels} pixels.` : "";
  return `No ${singular(kind)} was found in this frame. ${reason}${least}`;
}

function startTables() {
  for (const table of KINDS.map((kind) => new RegionTable(kind))) {
    watch(["picture", "selected"], () => table.draw());
    watch(["selected"], () => table.reveal(".selected"));
    watch(["pointed"], () => {
      table.mark();
      table.reveal(".pointed");
    });
  }
}
