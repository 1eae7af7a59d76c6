// Keeps each result in step with its form.

const VIEWS = { risk: riskView, centiles: centileView };
const CARD_PADDING = 32;

/** Reads one field, and says beside it what is wrong or doubtful. */
function readField(box, { name, limits }) {
  const control = box.querySelector("input, select");
  const read =
    control.tagName === "INPUT"
      ? readNumber(control.value)
      : { value: control.value ? Number(control.value) : undefined };
  const outside = limits !== null && (read.value < limits[0] || read.value > limits[1]);
  const messages = [read.error, read.note, outside && "Outside the range of the data."];
  const [message, text] = [box.querySelector(".message"), messages.filter(Boolean).join(" ")];
  if (message.textContent !== text) message.textContent = text;
  control.setAttribute("aria-invalid", Boolean(read.error));
  return { ...read, name, outside, label: box.querySelector("label").textContent };
}

function connect(section, calculator) {
  const form = section.querySelector("form");
  const results = section.querySelector(".results");
  const boxes = [...form.querySelectorAll(".field")];
  const update = () => {
    let parts = []; // whatever goes wrong, the last patient's result must not stay
    try {
      const entries = boxes.map((box, place) => readField(box, calculator.fields[place]));
      const width = Math.max(results.clientWidth - CARD_PADDING, 240);
      parts = VIEWS[calculator.kind](calculator, entries, width);
    } finally {
      results.replaceChildren(...parts);
    }
  };
  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("reset", () => setTimeout(update)); // the fields empty after the event
  return update;
}

const calculators = JSON.parse(document.getElementById("data").textContent);
const sections = [...document.querySelectorAll(".calculator")];
const updates = sections.map((section, place) => connect(section, calculators[place]));
const menu = document.getElementById("menu");

function show() {
  const chosen = menu?.selectedIndex ?? 0;
  sections.forEach((section, place) => (section.hidden = place !== chosen));
  updates[chosen]();
}

menu?.addEventListener("change", show);
addEventListener("resize", show);
addEventListener("pageshow", show);
document.getElementById("inert").remove();
show();
