// Reads the form and shows the result. Names and levels are only ever set as text.
const byId = (id) => document.getElementById(id);
const MODEL = JSON.parse(byId("model").textContent);
const MOST_REASONS = 8;

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function percent(risk) {
  if (risk < 0.001) return "under 0.1%";
  return risk > 0.999 ? "over 99.9%" : `${(100 * risk).toFixed(1)}%`;
}

// The value is null for a gap, and NaN for text that is no number.
function read(field, input) {
  const text = input.value.trim().replace("−", "-");
  if (text === "") return { value: null };
  if (input.tagName === "SELECT") return { value: Number(text) };
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(text)) {
    return { value: NaN, problem: `Write ${text.replace(",", "")} or ${text.replace(",", ".")}.` };
  }
  const isNumber = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i.test(text);
  const value = isNumber ? Number(text.replace(",", ".")) : NaN;
  if (!(Math.abs(value) <= 1e100)) return { value: NaN, problem: "Enter a number, or leave it empty." };
  if (field.low !== null && (value < field.low || value > field.high)) {
    return { value, problem: "Outside what training saw. Check the unit." };
  }
  if (field.values.length && !field.values.includes(value)) {
    return { value, problem: "Not a value that training saw. Check the coding." };
  }
  return { value };
}

function showRisks({ risks, called }) {
  const isBinary = risks.length === 2;
  const shown = isBinary ? [MODEL.positive] : [...risks.keys()].sort((a, b) => risks[b] - risks[a]);
  byId("risks").replaceChildren(...shown.map((k) => {
    const row = element("div", "risk");
    Object.assign(row.dataset, { class: MODEL.classes[k], risk: risks[k] });
    const track = element("div", "track");
    track.appendChild(element("div", "fill")).style.width = `${100 * risks[k]}%`;
    if (MODEL.cutOff !== null && k === MODEL.positive) {
      track.appendChild(element("div", "cut")).style.left = `${100 * Math.min(Math.max(MODEL.cutOff, 0), 1)}%`;
    }
    row.append(element("b", isBinary ? "large" : "", percent(risks[k])), " ", element("span", "", isBinary ? "" : MODEL.classes[k]), track);
    return row;
  }));
  byId("called").textContent = MODEL.classes[called];
  const main = isBinary ? MODEL.positive : called;
  byId("brief").textContent = `${percent(risks[main])} risk of '${MODEL.classes[main]}'${MODEL.byWhen}`;
}

function showReasons({ reasons, interactions, target }, values) {
  const named = reasons.map((size, at) => [MODEL.fields[at].name + (values[at] === null ? " (not known)" : ""), size]);
  if (MODEL.auto) named.push(["(interactions)", interactions]);
  named.sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  const rest = named.splice(named.length > MOST_REASONS + 1 ? MOST_REASONS : named.length);
  if (rest.length) named.push([`(${rest.length} others)`, sum(rest.map(([, size]) => size))]);
  const longest = Math.max(0.5, ...named.map(([, size]) => Math.abs(size)));
  byId("reasons").replaceChildren(...named.map(([name, size]) => {
    const row = element("li", "");
    row.dataset.size = size;
    const bar = element("span", "bar");
    bar.appendChild(element("i", size > 0 ? "up" : "down")).style.width = `${(50 * Math.abs(size)) / longest}%`;
    row.append(element("span", "name", name), bar, element("span", "size", `${size < 0 ? "−" : "+"}${Math.abs(size).toFixed(2)}`));
    return row;
  }));
  byId("target").textContent = `'${MODEL.classes[target]}'${MODEL.hazard ? "" : ` against ${MODEL.against}`}`;
}

function update() {
  const entries = MODEL.fields.map((field, at) => {
    const input = byId(`field-${at}`);
    const entry = read(field, input);
    byId(`problem-${at}`).textContent = entry.problem ?? "";
    input.setAttribute("aria-invalid", Boolean(entry.problem));
    return entry;
  });
  const values = entries.map(({ value }) => value);
  const namesWhere = (test) => {
    const names = MODEL.fields.filter((field, at) => test(entries[at], field)).map(({ name }) => name);
    return names.slice(0, 5).join(", ") + (names.length > 5 ? ` and ${names.length - 5} more` : "");
  };
  const unreadable = namesWhere(({ value }) => Number.isNaN(value));
  const nGaps = values.filter((value) => value === null).length;
  const isEmpty = nGaps > 0 && nGaps === values.length;
  const waiting = unreadable ? `No risk until you correct ${unreadable}.` : isEmpty ? "Enter a patient's values." : "";
  byId("waiting").textContent = byId("brief").textContent = waiting;
  byId("answer").hidden = byId("why").hidden = Boolean(waiting);
  if (waiting) return byId("risks").replaceChildren();
  const result = assess(MODEL, values);
  showRisks(result);
  showReasons(result, values);
  const unusual = namesWhere(({ problem }) => problem);
  const neverEmpty = namesWhere(({ value }, field) => value === null && !field.hadGaps);
  const warnings = [
    unusual && `Unlike any training patient in ${unusual}, so the risk may be far off.`,
    neverEmpty && `Training always had ${neverEmpty}. Without that, the risk is a rough guess.`,
  ].filter(Boolean);
  byId("warnings").replaceChildren(...warnings.map((text) => element("p", "warning", text)));
  if (nGaps) byId("warnings").append(element("p", "quiet", `Not known: ${nGaps} of ${values.length} predictors.`));
  if (warnings.length) byId("brief").append(" (see the warning)");
}

document.addEventListener("input", update);
document.addEventListener("change", update);
document.addEventListener("reset", () => setTimeout(update));
document.addEventListener("submit", (event) => event.preventDefault());
update();
