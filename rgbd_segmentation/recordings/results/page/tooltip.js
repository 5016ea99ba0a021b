// A box of values beside the pointer, always inside the window.

const TOOLTIP_GAP = 16; // pixels
const TOOLTIP_MARGIN = 4;

/** Show what `fill` puts into the box, beside a position in the window. */
function showTooltip({ clientX, clientY }, fill) {
  const tooltip = byId("tooltip");
  tooltip.replaceChildren();
  fill(tooltip);
  tooltip.hidden = false;
  const beside = (at, size, room) => {
    const last = room - size - TOOLTIP_MARGIN;
    const start = at + TOOLTIP_GAP <= last ? at + TOOLTIP_GAP : at - TOOLTIP_GAP - size;
    return `${Math.max(start, TOOLTIP_MARGIN)}px`;
  };
  const { clientWidth, clientHeight } = document.documentElement;
  tooltip.style.left = beside(clientX, tooltip.offsetWidth, clientWidth);
  tooltip.style.top = beside(clientY, tooltip.offsetHeight, clientHeight);
}

function hideTooltip() {
  byId("tooltip").hidden = true;
}
