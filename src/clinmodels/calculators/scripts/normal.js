// The standard normal distribution, in logarithms, which keep the far tail exact.

const logDensity = (x) => -0.5 * (x * x + Math.log(2 * Math.PI));

/** ln P(Z > x): by Marsaglia's series (2004) near the middle, and Laplace's fraction beyond. */
function logTail(x) {
  if (x < 0) return Math.log1p(-Math.exp(logTail(-x)));
  if (x < 3) {
    let sum = 0;
    for (let odd = 3, term = x; odd < 200; term *= (x * x) / odd, odd += 2) sum += term;
    return Math.log(0.5 - sum * Math.exp(logDensity(x)));
  }
  let fraction = x;
  for (let depth = 100; depth > 0; depth--) fraction = x + depth / fraction;
  return logDensity(x) - Math.log(fraction);
}

/** Newton's steps never overshoot from above, since logTail is concave. */
function inverseLogTail(target) {
  let x = Math.sqrt(-2 * target);
  for (let step = 0; step < 12; step++) {
    const found = logTail(x);
    // Far out, the difference of the two logarithms is lost to rounding, and the slope is x.
    x += (found - target) * (x > 1e3 ? 1 / x : Math.exp(found - logDensity(x)));
  }
  return x;
}

const centileOf = (z) => 100 * Math.exp(logTail(-z));
