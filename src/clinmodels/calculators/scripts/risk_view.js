// A patient's risks, or why there are none.

function riskView(model, entries) {
  const reason = waiting(entries);
  if (reason) return [card(reason)];
  const predictors = entries.filter((_, place) => place !== model.centre?.field);
  const values = new Map(predictors.map((entry) => [entry.name, entry.value]));
  const broken = incomputable(model, values);
  if (broken) {
    const inputs = predictors.filter((entry) => broken.inputs.includes(entry.name));
    const names = inputs.map((entry) => entry.label).join(", ");
    return [card(warning(`No risk: the model cannot use this value of ${broken.subject}. Check ${names}.`))];
  }
  const centre = model.centre && entries[model.centre.field].value;
  const linear = linearPredictor(model, values) + (model.centre?.effects[centre] ?? 0);
  if (!Number.isFinite(linear)) return [card(warning("No risk: a value is too large."))];

  const risks = model.risks.map(({ label, multiple }) => {
    const risk = riskOf(model.family, linear, multiple);
    const bar = html("div", { class: "bar" }, html("div", { style: `width: ${100 * risk}%` }));
    return figure(label, datum("risk", risk, `${share(100 * risk)}%`), bar);
  });
  const parts = [html("dl", { class: "risks" }, ...risks)];
  const outside = entries.filter((entry) => entry.outside).map((entry) => entry.label);
  if (outside.length) {
    parts.push(warning(`Outside the model's data: ${outside.join(", ")}. The risk is an extrapolation.`));
  }
  if (model.centre) {
    const other = centre === model.centre.effects.length - 1;
    parts.push(note(other ? "For an average centre." : "With this centre's own effect."));
  }
  return [card(...parts)];
}
