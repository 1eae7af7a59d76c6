// The equation of a logistic or Cox model, as in data/terms.py and risk/equation.py.

function restrictedCubic(value, knots) {
  const [lastButOne, last] = knots.slice(-2);
  const cubed = (knot) => Math.max(value - knot, 0) ** 3 / (last - knots[0]) ** 2;
  const curved = (knot) =>
    cubed(knot) +
    (cubed(last) * (lastButOne - knot) - cubed(lastButOne) * (last - knot)) / (last - lastButOne);
  return [value, ...knots.slice(0, -2).map(curved)];
}

function componentColumns(component, values) {
  const value = evaluate(component.expression, values);
  if (component.codes.length) {
    return component.codes.slice(component.all_levels ? 0 : 1).map((code) => +(value === code));
  }
  return component.knots.length ? restrictedCubic(value, component.knots) : [value];
}

/** The first component runs fastest. A first cell that would repeat the intercept is left out. */
function termColumns(term, values) {
  return term.components
    .map((component) => componentColumns(component, values))
    .reduce((cells, columns) => columns.flatMap((column) => cells.map((cell) => cell * column)))
    .slice(-term.width);
}

/** A component with no value, such as log(0), or with a level that the model never saw. */
function incomputable(model, values) {
  return model.terms
    .flatMap((term) => term.components)
    .find((component) => {
      const value = evaluate(component.expression, values);
      return component.codes.length ? !component.codes.includes(value) : !Number.isFinite(value);
    });
}

function linearPredictor(model, values) {
  const columns = [1, ...model.terms.flatMap((term) => termColumns(term, values))];
  return columns.reduce((sum, column, place) => sum + column * model.coefficients[place], 0);
}

function riskOf(family, linear, multiple) {
  if (family === "logistic") return 1 / (1 + Math.exp(-linear));
  return -Math.expm1(-Math.exp(linear + Math.log(multiple)));
}
