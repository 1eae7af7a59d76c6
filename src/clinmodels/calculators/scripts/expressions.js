// The operations of data/expressions.py. NaN is a missing value.

const comparison = (test) => (a, b) => (Number.isNaN(a) || Number.isNaN(b) ? NaN : +test(a, b));
const truth = (a) => Math.abs(Math.sign(a));
const both = (a, b) => (a === 0 || b === 0 ? 0 : truth(a) * truth(b));

const OPERATIONS = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "**": (a, b) => (a === 1 ? 1 : a ** b),
  "==": comparison((a, b) => a === b),
  "!=": comparison((a, b) => a !== b),
  "<": comparison((a, b) => a < b),
  "<=": comparison((a, b) => a <= b),
  ">": comparison((a, b) => a > b),
  ">=": comparison((a, b) => a >= b),
  and: both,
  or: (a, b) => 1 - both(1 - truth(a), 1 - truth(b)),
  not: (a) => 1 - truth(a),
  negative: (a) => -a,
  log: Math.log,
  log2: Math.log2,
  log10: Math.log10,
  exp: Math.exp,
  sqrt: Math.sqrt,
  abs: Math.abs,
  min: Math.min,
  max: Math.max,
  missing: (a) => +Number.isNaN(a),
};

function evaluate(expression, values) {
  if (expression.kind === "column") return values.get(expression.value);
  if (expression.kind === "number") return expression.value;
  return OPERATIONS[expression.kind](...expression.operands.map((part) => evaluate(part, values)));
}
