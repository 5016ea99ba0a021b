// A region's values as text, for the tooltip, the selection and the tables.

const fixed = (value, digits) =>
  value.toFixed(digits).replace(/^-(?=[0.]+$)/, "").replace("-", "−");
const vector = (values, digits) => values.map((value) => fixed(value, digits)).join(", ");
const centimetres = (size) => size.map((side) => fixed(100 * side, 1)).join(" × ");
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const nameOf = ({ kind, id }) => `${kind === "planes" ? "Plane" : "Object"} ${id}`;
const plusMinus = (error, scale, unit) =>
  error == null ? "" : ` ± ${Number((scale * error).toPrecision(2))}${unit}`;

const DETAILS = {
  planes: (plane) => ({
    Kind: plane.kind,
    Pixels: plane.pixel_count,
    Normal: vector(plane.normal, 3) + plusMinus(plane.normal_error, 180 / Math.PI, "°"),
    Area: `${fixed(plane.area, 3)} m²`,
    Offset: `${fixed(plane.offset, 3)} m${plusMinus(plane.offset_error, 1000, " mm")}`,
    RMS: `${fixed(1000 * plane.rms, 1)} mm`,
    Centroid: `${vector(plane.centroid, 3)} m`,
  }),
  objects: (object) => ({
    Shape: `${object.shape}, ${object.is_complete ? "complete" : "not complete"}`,
    Pixels: object.pixel_count,
    Size: `${centimetres(object.size)} cm`,
    Confidence: fixed(object.confidence, 2),
    Centre: `${vector(object.center, 3)} m`,
    Age: counted(object.age, "frame"),
    Faces: object.plane_ids.length ? `plane ${object.plane_ids.join(", ")}` : "none",
    Support: object.support_id ? `plane ${object.support_id}` : "none",
  }),
};

const COLUMNS = {
  planes: {
    Kind: (plane) => plane.kind,
    Normal: (plane) => vector(plane.normal, 2),
    "Offset, m": (plane) => fixed(plane.offset, 3),
    "Area, m²": (plane) => fixed(plane.area, 3),
    "RMS, mm": (plane) => fixed(1000 * plane.rms, 1),
  },
  objects: {
    Shape: (object) => object.shape,
    "Size, cm": (object) => centimetres(object.size),
    Complete: (object) => (object.is_complete ? "yes" : "no"),
    Confidence: (object) => fixed(object.confidence, 2),
    "On plane": (object) => object.support_id || "none",
  },
};
