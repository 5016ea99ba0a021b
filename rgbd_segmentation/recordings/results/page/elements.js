// Making elements. Text always goes in as text, so that no name can become markup.

const SVG = "http://www.w3.org/2000/svg";

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const cssColor = (rgb) => `rgb(${rgb})`;
const polyline = (points) => `M${points.join("L")}`;

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(tag === "svg" ? SVG : parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function addSwatch(parent, rgb) {
  add(parent, "i", { class: "swatch" }).style.background = cssColor(rgb);
}

function fillList(list, entries) {
  list.replaceChildren();
  for (const [name, value] of entries) {
    add(list, "dt", {}, name);
    add(list, "dd", {}, value);
  }
}
