// What the page shows. Parts change it through `update`, and redraw through `watch`.

const state = {
  frame: 0,
  picture: null, // of this frame, or of the nearest one that has a picture
  layers: {}, // the values of the form above the picture
  pointed: null, // the choice under the pointer, or whose row has the focus
  selected: null, // the choice that stays; it also has the region's `color`
  isPlaying: false,
};
const watchers = [];
let wantedFrame = 0;

/** Call `draw` whenever one of these members of the state changes. */
function watch(names, draw) {
  watchers.push({ names, draw });
}

function update(changes) {
  const changed = Object.keys(changes).filter((name) => changes[name] !== state[name]);
  Object.assign(state, changes);
  if (!state.picture) return;
  for (const { names, draw } of watchers) {
    if (names.some((name) => changed.includes(name))) draw();
  }
}

/** Show a frame, unless another is asked for while its picture is unpacked. */
async function goTo(number) {
  const frame = (wantedFrame = clamp(number, 0, frameCount - 1));
  const pictured = nearestPictured(frame);
  const picture = state.picture?.frame === pictured ? state.picture : await loadPicture(pictured);
  if (frame === wantedFrame) update({ frame, picture });
}

function point(choice) {
  if (!isSameChoice(choice, state.pointed)) update({ pointed: choice });
}

function select(choice) {
  const color = regionOf(state.picture, choice)?.color ?? [128, 128, 128];
  update({ selected: choice && { ...choice, color } });
}

// The address, such as #frame=12&object=3, links to a frame and its selection.

const LINK_DELAY_MS = 250; // Browsers refuse a page that changes its address too often.
const singular = (kind) => kind.slice(0, -1);

function linkHere() {
  const { frame, selected } = state;
  return `#frame=${frame}${selected ? `&${singular(selected.kind)}=${selected.id}` : ""}`;
}

async function followLink() {
  const values = new URLSearchParams(location.hash.slice(1));
  const number = (name) => Number.parseInt(values.get(name), 10) || 0;
  await goTo(number("frame"));
  const kind = KINDS.find((kind) => number(singular(kind)) in run.spans[kind]);
  select(kind ? { kind, id: number(singular(kind)) } : null);
}

function startLinks() {
  let timer;
  watch(["frame", "selected"], () => {
    clearTimeout(timer);
    timer = setTimeout(() => history.replaceState(null, "", linkHere()), LINK_DELAY_MS);
  });
  addEventListener("hashchange", followLink);
}
