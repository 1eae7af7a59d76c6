// A patient's scores on each measure that was typed, as in reference/scoring.py.

function centileView(reference, entries, width) {
  const shared = entries.slice(0, -reference.measures.length);
  const measured = entries.slice(shared.length);
  const reason = waiting(measured.length > 1 ? shared : entries);
  if (reason) return [card(reason)];
  const group = reference.grouped ? shared[0].value : 0;
  const covariates = shared.slice(-reference.covariates);
  const cards = measured.flatMap((entry, place) => {
    if (entry.error) return [card(waiting([entry]))];
    if (entry.value === undefined) return [];
    const measure = { ...reference.measures[place], ...entry, implausible: reference.implausible };
    const parts = measureView(measure, measure.charts[group], covariates, width);
    return [card(html("h3", {}, `${entry.label}: ${short(entry.value, 15)}`), ...parts)];
  });
  return cards.length ? cards : [card(html("p", {}, "Still needed: at least one measurement."))];
}

function measureView(measure, { curves, firstOnly }, covariates, width) {
  const point = covariates.map((entry) => entry.value);
  const [first, second] = covariates;
  const found = distributionAt(curves, point);
  const alone = firstOnly && distributionAt(firstOnly, [first.value]);
  const chart = (own, at) =>
    drawChart(own, measure.lines, at, measure.value, [first.label, measure.label], width);
  const parts = found ? scoreParts(measure, found) : [warning(uncovered(curves, covariates))];
  if (Number.isNaN((found ?? alone)?.z(measure.value))) return parts;
  if (alone) {
    const z = alone.z(measure.value);
    const centile = datum("centile-alone", centileOf(z), share(centileOf(z)));
    const words = [`By ${first.label} alone: z-score `, datum("z-alone", z, fixed(z, 2))];
    parts.push(html("p", {}, ...words, ", centile ", centile, "."));
  }
  if (found) parts.push(...chart(curves, point));
  if (found && second) parts.push(note(`The centiles where ${second.label} is ${second.value}.`));
  if (!found && alone) {
    parts.push(...chart(firstOnly, [first.value]), note(`The centiles by ${first.label} alone.`));
  }
  return parts;
}

function scoreParts({ value, below, above, implausible }, found) {
  const z = found.z(value);
  if (Number.isNaN(z)) {
    const cause = value > 0 ? "the reference has none for this value" : "the value must be above 0";
    return [warning(`No score: ${cause}.`)];
  }
  const centile = centileOf(z);
  const scores = [
    figure("z-score", datum("z", z, fixed(z, 2))),
    figure("Centile", datum("centile", centile, share(centile))),
  ];
  const median = [`The median is ${short(found.median)}`];
  if (found.median > 0) {
    const percent = (100 * value) / found.median;
    median.push(", and this is ", datum("percent", percent, `${fixed(percent, 0)}%`), " of it");
  }
  const parts = [html("dl", { class: "scores" }, ...scores), note(...median, ".")];
  if (found.remoteness(value) > implausible) {
    parts.push(warning("Implausible: check the value and its unit."));
  }
  if (below !== null && centile < below) {
    parts.push(warning(`Abnormally low: below centile ${below}.`));
  } else if (above !== null && centile > above) {
    parts.push(warning(`Abnormally high: above centile ${above}.`));
  } else if (below !== null || above !== null) {
    parts.push(note("Within the normal limits, which the chart shows dashed."));
  }
  return parts;
}

function uncovered(curves, covariates) {
  const [first, second] = covariates;
  const ranges = rangesOf(curves);
  const covers = (entry, ends, where = "") =>
    `No score: ${where}the reference covers ${entry.label} from ` +
    `${ends.map((end) => short(end, entry === first ? 7 : 4)).join(" to ")}.`;
  if (!within(first.value, ...ranges[0])) return covers(first, ranges[0]);
  if (curves.band) {
    const ends = bandAt(curves.band, first.value).map((end) => clip(end, ...ranges[1]));
    return covers(second, ends, `where ${first.label} is ${first.value}, `);
  }
  if (second && !within(second.value, ...ranges[1])) return covers(second, ranges[1]);
  return "No score: the reference has a gap at these values.";
}
