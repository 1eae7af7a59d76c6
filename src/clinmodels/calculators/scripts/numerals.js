// Numbers as people type and read them.

const NUMERAL = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i;
const MAYBE_THOUSANDS = /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/;

/** {value}, with a `note` if it could have been meant otherwise; or {error}; or {} if blank. */
function readNumber(typed) {
  // Only full-width forms are folded: Unicode's own folding would turn 5² into 52.
  const text = typed
    .replace(/[\uff01-\uff5e]/g, (wide) => String.fromCharCode(wide.charCodeAt(0) - 0xfee0))
    .replace("\u2212", "-")
    .trim();
  if (!text) return {};
  const value = Number(text.replace(",", "."));
  if (!NUMERAL.test(text) || !Number.isFinite(value)) {
    return { error: "Type a number such as 1250 or 12.5, with no unit and no thousands separator." };
  }
  if (!MAYBE_THOUSANDS.test(text)) return { value };
  const whole = text.replace(/[.,]/, "");
  return text.includes(",")
    ? { error: `This could be read in two ways. Type ${whole}, or ${text}0 for the decimal.` }
    : { value, note: `Read as a decimal. If you mean ${whole}, leave out the point.` };
}

function fixed(value, digits) {
  const text = value.toFixed(digits);
  return Number(text) === 0 ? text.replace("-", "") : text.replace("-", "\u2212");
}

/** Of 100, and never rounded to none or all. */
function share(value) {
  if (value < 0.1) return "<0.1";
  return value > 99.9 ? ">99.9" : fixed(value, 1);
}

function short(value, digits = 4) {
  return String(Number(value.toPrecision(digits))).replace(/^-/, "\u2212");
}
