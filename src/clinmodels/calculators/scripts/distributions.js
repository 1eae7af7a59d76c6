// A measurement's distribution at one point of a chart, as in reference/distribution.py.

const Z_95TH = 1.6448536269514722;

function normal(median, sd) {
  const z = (y) => (y - median) / sd;
  return { median, z, value: (score) => median + sd * score, remoteness: (y) => Math.abs(z(y)) };
}

function boxCox(power, median, spread) {
  const logRatio = (y) => (y > 0 ? Math.log(y / median) : NaN);
  const z = (y) => (power ? Math.expm1(power * logRatio(y)) / power : logRatio(y)) / spread;
  const value = (score) => {
    const step = spread * score;
    if (power * step <= -1) return NaN;
    return median * Math.exp(power ? Math.log1p(power * step) / power : step);
  };
  const remoteness = (y) =>
    Math.max(Math.abs(z(y)), (2 * logRatio(y)) / logRatio(value(y < median ? -2 : 2)) || 0);
  return { median, z, value, remoteness };
}

function whoTails(...lms) {
  const plain = boxCox(...lms);
  const tail = (score) => {
    const edge = 3 * Math.sign(score);
    const third = plain.value(edge);
    return { edge, third, gap: Math.abs(third - plain.value(2 * Math.sign(score))) };
  };
  const z = (y) => {
    const { edge, third, gap } = tail(plain.z(y));
    return Math.abs(plain.z(y)) > 3 ? edge + (y - third) / gap : plain.z(y);
  };
  const value = (score) => {
    const { edge, third, gap } = tail(score);
    return Math.abs(score) > 3 ? third + (score - edge) * gap : plain.value(score);
  };
  return { ...plain, z, value };
}

function cdcTails(power, median, spread, sigma) {
  const plain = boxCox(power, median, spread);
  const p95 = plain.value(Z_95TH);
  const z = (y) => (y > p95 ? inverseLogTail(logTail((y - p95) / sigma) - Math.LN10) : plain.z(y));
  const value = (score) =>
    score > Z_95TH ? p95 + sigma * inverseLogTail(logTail(score) + Math.LN10) : plain.value(score);
  return { ...plain, z, value };
}

const TAILS = { plain: boxCox, who: whoTails, cdc: cdcTails };
