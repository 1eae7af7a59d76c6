// Centiles against the first covariate, at the patient's value of any second, with the patient.

const STEPS = 240;
const MARGIN = { left: 58, right: 36, top: 14, bottom: 44 };

/** Closer together at the start, where growth is fastest. */
function spaced(low, high) {
  return Array.from({ length: STEPS + 1 }, (_, i) => low + (high - low) * (i / STEPS) ** 1.5);
}

/** The stretch of the first covariate that the chart covers, or that is near an infant. */
function stretch(curves, [first, ...others]) {
  const [low, high] = rangesOf(curves)[0];
  const covered = spaced(low, high).filter((x) => distributionAt(curves, [x, ...others]));
  const [start, end] = [Math.min(first, ...covered), Math.max(first, ...covered)];
  if (start === end) return [low, high];
  return [start, first - start < 0.1 * (end - start) ? start + 0.15 * (end - start) : end];
}

function ticks(low, high, most) {
  const unit = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = unit * [1, 2, 5, 10].find((times) => (high - low) / (unit * times) <= most);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

/** The range of the lines, widened for the patient, but not so far that they merge. */
function heights(values, patient) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const marked = clip(patient, 2 * low - high, 2 * high - low);
  const [bottom, top] = [Math.min(low, marked), Math.max(high, marked)];
  return { bottom: bottom - 0.05 * (top - bottom), top: top + 0.05 * (top - bottom), marked };
}

function axes(frame, labels) {
  const { across, up, width, height, start, end, bottom, top } = frame;
  const text = (x, y, anchor, words, more = {}) =>
    svg("text", { x, y, "text-anchor": anchor, ...more }, words);
  return [
    ...ticks(start, end, width / 60).flatMap((x) => [
      svg("path", { class: "grid", d: `M${across(x)},${up(bottom)}V${up(top)}` }),
      text(across(x), up(bottom) + 16, "middle", short(x, 7)),
    ]),
    ...ticks(bottom, top, 8).flatMap((y) => [
      svg("path", { class: "grid", d: `M${across(start)},${up(y)}H${across(end)}` }),
      text(MARGIN.left - 7, up(y) + 4, "end", short(y, 7)),
    ]),
    text(across((start + end) / 2), height - 8, "middle", labels[0]),
    text(-up((bottom + top) / 2), 15, "middle", labels[1], { transform: "rotate(-90)" }),
  ];
}

/** A line breaks where it has no value, and loses its label where the one below is too near. */
function centileLines({ across, up }, xs, lines) {
  let taken = Infinity;
  return lines.flatMap(({ centile, limit, ys }) => {
    const known = ys.map(Number.isFinite);
    const steps = ys.map((y, i) => `${known[i - 1] ? "L" : "M"}${across(xs[i])},${up(y)}`);
    const kind = limit ? "limit" : centile === 50 ? "median" : "centile";
    const path = svg("path", { class: kind, d: steps.filter((_, i) => known[i]).join("") });
    const last = known.lastIndexOf(true);
    if (last < 0 || taken - up(ys[last]) < 10) return [path];
    taken = up(ys[last]);
    return [path, svg("text", { x: across(xs[last]) + 5, y: taken + 4 }, short(centile))];
  });
}

function drawChart(curves, centiles, point, value, labels, width) {
  const height = clip(0.7 * width, 280, 400);
  const [start, end] = stretch(curves, point);
  const xs = [...spaced(start, end), point[0]].sort((a, b) => a - b);
  const found = xs.map((x) => distributionAt(curves, [x, ...point.slice(1)]));
  const lines = centiles.map((line) => ({ ...line, ys: found.map((d) => d?.value(line.z) ?? NaN) }));
  const values = [...lines.flatMap((line) => line.ys), ...found.flatMap((d) => [d?.value(-1), d?.value(1)])];
  const { bottom, top, marked } = heights(values.filter(Number.isFinite), value);
  const across = (x) =>
    MARGIN.left + ((x - start) / (end - start)) * (width - MARGIN.left - MARGIN.right);
  const up = (y) => MARGIN.top + ((top - y) / (top - bottom)) * (height - MARGIN.top - MARGIN.bottom);
  const frame = { across, up, width, height, start, end, bottom, top };
  const [x, y, tip] = [across(point[0]), up(marked), value > marked ? -9 : 9];
  const patient =
    marked === value
      ? svg("circle", { class: "patient", cx: x, cy: y, r: 6 })
      : svg("polygon", { class: "patient", points: `${x - 8},${y - tip} ${x + 8},${y - tip} ${x},${y + tip}` });
  const name = `Centiles of ${labels[1]} by ${labels[0]}, with the patient marked`;
  const attributes = { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": name };
  const chart = svg("svg", attributes, ...axes(frame, labels), ...centileLines(frame, xs, lines), patient);
  return marked === value ? [chart] : [chart, note("The arrow points to a value off the chart.")];
}
