// L, M and S at a patient's covariates, as in reference/curves.py and numerics/bsplines.py.

const clip = (value, low, high) => Math.min(Math.max(value, low), high);

function within(value, low, high) {
  const slack = 1e-9 * (high - low);
  return value >= low - slack && value <= high + slack;
}

function intervalOf(knots, value) {
  let place = 0;
  while (place < knots.length - 2 && knots[place + 1] <= value) place++;
  return place;
}

// A basis is {size, weights}: how many functions it has, and [place, weight] for those near a value.

function linearBasis(nodes, value) {
  const left = intervalOf(nodes, value);
  const part = clip((value - nodes[left]) / (nodes[left + 1] - nodes[left]), 0, 1);
  return { size: nodes.length, weights: [[left, 1 - part], [left + 1, part]] };
}

function cubicBasis(knots, value) {
  const first = intervalOf(knots, value);
  const knot = (offset) => knots[clip(first + offset, 0, knots.length - 1)];
  let basis = [1];
  for (const degree of [1, 2, 3]) {
    const next = Array(degree + 1).fill(0);
    basis.forEach((weight, place) => {
      const [left, right] = [knot(place + 1 - degree), knot(place + 1)];
      next[place] += (weight * (right - value)) / (right - left);
      next[place + 1] += (weight * (value - left)) / (right - left);
    });
    basis = next;
  }
  return { size: knots.length + 2, weights: basis.map((weight, place) => [first + place, weight]) };
}

/** The weights of a tensor product that are not 0. The last covariate's index runs fastest. */
function tensor(bases) {
  const extend = (cells, { size, weights }) =>
    cells.flatMap(([cell, a]) => weights.map(([place, b]) => [cell * size + place, a * b]));
  return bases.reduce(extend, [[0, 1]]).filter(([, weight]) => weight !== 0);
}

function weighted(weights, valueAt) {
  return weights.reduce((sum, [place, weight]) => sum + weight * valueAt(place), 0);
}

function scaled({ low, high, origin, power, warp }, value) {
  const [first, last, own] = [low, high, clip(value, low, high)].map((x) => (x - origin) ** power);
  const unit = clip((own - first) / (last - first), 0, 1);
  if (!warp) return unit;
  return clip(weighted(cubicBasis(warp.knots, unit).weights, (i) => warp.coefficients[i]), 0, 1);
}

function rangesOf(curves) {
  return curves.kind === "table"
    ? curves.nodes.map((nodes) => [nodes[0], nodes[nodes.length - 1]])
    : curves.scales.map(({ low, high }) => [low, high]);
}

/** The limits of the second covariate at this value of the first. */
function bandAt(band, first) {
  const { weights } = linearBasis(band.at, first);
  return [band.lower, band.upper].map((edge) => weighted(weights, (place) => edge[place]));
}

/** Null outside the region that the reference covers. */
function distributionAt(curves, point) {
  if (!rangesOf(curves).every((ends, place) => within(point[place], ...ends))) return null;
  return curves.kind === "table" ? tableAt(curves, point) : splinesAt(curves, point);
}

function splinesAt({ model, scales, knots, coefficients, band }, point) {
  if (band && !within(point[1], ...bandAt(band, point[0]))) return null;
  const weights = tensor(point.map((x, i) => cubicBasis(knots[i], scaled(scales[i], x))));
  const [power, level, logSpread] = coefficients.map((own) => weighted(weights, (i) => own[i]));
  if (model === "normal") return normal(level, Math.exp(logSpread));
  return boxCox(power, Math.exp(level), Math.exp(logSpread));
}

function tableAt({ model, tails, nodes, rows }, point) {
  const weights = tensor(point.map((x, place) => linearBasis(nodes[place], x)));
  if (weights.some(([place]) => !rows[place])) return null;
  const values = rows[weights[0][0]].map((_, column) => weighted(weights, (i) => rows[i][column]));
  return (model === "normal" ? normal : TAILS[tails])(...values);
}
