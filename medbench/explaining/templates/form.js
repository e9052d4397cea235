// Reads the form and shows the result. Names and levels are only ever set as text.
const byId = (id) => document.getElementById(id);
const MODEL = JSON.parse(byId("model").textContent);
const MOST_REASONS = 8;
// A reason smaller than this, in log odds, is given no direction.
const NEGLIGIBLE = 0.02;

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function percent(risk) {
  if (risk < 0.001) return "under 0.1%";
  return risk > 0.999 ? "over 99.9%" : `${(100 * risk).toFixed(1)}%`;
}

const quoted = (k) => `'${MODEL.shownClasses[k]}'`;

function passes(value, { floor, ceiling, least_positive }) {
  return value < (floor ?? -Infinity) || value > (ceiling ?? Infinity) || (value > 0 && value < (least_positive ?? 0));
}

// The value is null for an empty field. An error withholds the result, and a doubt only warns.
function read(field, input) {
  const text = input.value.trim().replace("−", "-");
  if (text === "") return { value: null, shown: "not known" };
  if (input.tagName === "SELECT") return { value: Number(text), shown: input.selectedOptions[0].text };
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(text)) return { error: `Write ${text.replace(",", "")} or ${text.replace(",", ".")}.` };
  const isNumber = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i.test(text);
  const value = isNumber ? Number(text.replace(",", ".")) : NaN;
  if (!(Math.abs(value) <= 1e100)) return { error: "Enter a number, or leave it empty." };
  if (passes(value, field.far)) return { error: "Far from what training saw. Check the value and its unit." };
  const entry = { value, shown: `${value} ${field.unit}`.trim() };
  if (field.values.length && !field.values.some((x) => Math.abs(value - x) <= 1e-8 + 1e-5 * Math.abs(x))) {
    return { ...entry, doubt: "Not a value that training saw. Check the coding." };
  }
  return passes(value, field.usual) ? { ...entry, doubt: "Outside what training saw. Check it." } : entry;
}

// Why the class that is called is not the likeliest.
function arithmetic(risks, called, likeliest) {
  const { cut, positive, balance } = MODEL;
  if (cut !== null) {
    const side = called === positive ? "reaches" : "is under";
    return `The risk of ${quoted(positive)}, ${percent(risks[positive])}, ${side} its cut-off of ${percent(cut)}.`;
  }
  const isByShare = balance.offsets.every((x) => x === 0);
  const worked = (k) => {
    const [weight, offset] = [balance.weights[k], balance.offsets[k]];
    const total = risks[k] * weight + offset;
    if (isByShare) return `${percent(risks[k])} ÷ ${percent(1 / weight)} = ${total.toFixed(2)} for ${quoted(k)}`;
    const times = weight === 1 ? "" : ` × ${weight.toFixed(2)}`;
    return `${percent(risks[k])}${times} ${offset < 0 ? "−" : "+"} ${Math.abs(100 * offset).toFixed(1)} = ${(100 * total).toFixed(1)} for ${quoted(k)}`;
  };
  const rule = isByShare ? "divided by its class's share in training" : "shifted";
  return `So that rare classes are not missed, each risk is ${rule}: ${worked(called)}, against ${worked(likeliest)}.`;
}

function showRisks({ risks, called, target }) {
  const isBinary = risks.length === 2;
  const shown = isBinary ? [target] : [...risks.keys()].sort((a, b) => risks[b] - risks[a]);
  byId("risks").replaceChildren(...shown.map((k) => {
    const row = element("div", "risk");
    Object.assign(row.dataset, { class: MODEL.classes[k], risk: risks[k] });
    const track = element("div", "track");
    track.appendChild(element("div", "fill")).style.width = `${100 * risks[k]}%`;
    if (MODEL.cutOff !== null && k === MODEL.positive) {
      track.appendChild(element("div", "cut")).style.left = `${100 * Math.min(Math.max(MODEL.cutOff, 0), 1)}%`;
    }
    row.append(element("b", isBinary ? "large" : "", percent(risks[k])), " ", element("span", "", isBinary ? "" : MODEL.shownClasses[k]), track);
    return row;
  }));
  byId("likeliest").textContent = isBinary ? "" : `Likeliest: ${MODEL.shownClasses[target]}`;
  byId("call").hidden = !isBinary && called === target;
  byId("called").textContent = MODEL.shownClasses[called];
  byId("arithmetic").textContent = isBinary || called === target ? "" : arithmetic(risks, called, target);
  byId("brief").textContent = `${isBinary ? "" : "Likeliest: "}${percent(risks[target])} risk of ${quoted(target)}${MODEL.byWhen}`;
}

function showReasons({ reasons, interactions, target }, entries) {
  const named = reasons.map((size, at) => ({ name: MODEL.fields[at].name, shown: entries[at].shown, size }));
  if (MODEL.interacts) named.push({ name: "Predictors in combination", size: interactions });
  named.sort((a, b) => Math.abs(b.size) - Math.abs(a.size));
  const rest = named.splice(named.length > MOST_REASONS + 1 ? MOST_REASONS : named.length);
  if (rest.length) named.push({ name: `${rest.length} others`, size: sum(rest.map(({ size }) => size)) });
  const longest = Math.max(0.5, ...named.map(({ size }) => Math.abs(size)));
  byId("reasons").replaceChildren(...named.map(({ name, shown, size }) => {
    const row = element("li", "");
    Object.assign(row.dataset, { name, size });
    const label = element("span", "", shown ? `${name}: ` : name);
    label.append(element("b", "", shown));
    const bar = element("span", "bar");
    bar.appendChild(element("i", size > 0 ? "up" : "down")).style.width = `${(50 * Math.abs(size)) / longest}%`;
    row.append(label, bar, element("span", "way", Math.abs(size) < NEGLIGIBLE ? "neither" : size > 0 ? "raises" : "lowers"));
    return row;
  }));
  byId("target").textContent = quoted(target);
}

function update() {
  const entries = MODEL.fields.map((field, at) => read(field, byId(`field-${at}`)));
  const namesWhere = (test) => {
    const names = MODEL.fields.filter((field, at) => test(entries[at], field)).map(({ name }) => name);
    return names.slice(0, 5).join(", ") + (names.length > 5 ? ` and ${names.length - 5} more` : "");
  };
  const values = entries.map(({ value }) => value);
  const [nGaps, nFields] = [values.filter((value) => value === null).length, values.length];
  const wrong = namesWhere(({ error }) => error);
  const nNeeded = Math.max(nFields - Math.floor(MODEL.mostEmpty * nFields), Math.min(nFields, 1));
  let waiting = "";
  if (wrong) waiting = `No risk until you correct ${wrong}.`;
  else if (nFields - nGaps < nNeeded) waiting = `Enter a patient's values: at least ${nNeeded} of the ${nFields}.`;
  const result = waiting ? null : assess(MODEL, values);
  if (result && !result.isDefined) waiting = "No risk: a term of the equation is undefined for these values.";
  entries.forEach(({ value, error, doubt }, at) => {
    const assumed = value === null && !waiting ? `Assumed: ${MODEL.fields[at].assumed}.` : "";
    Object.assign(byId(`note-${at}`), { textContent: error ?? doubt ?? assumed, className: error ? "error" : doubt ? "doubt" : "assumed" });
    byId(`field-${at}`).setAttribute("aria-invalid", Boolean(error));
  });
  byId("waiting").textContent = byId("brief").textContent = waiting;
  byId("waiting").className = wrong ? "error" : "";
  byId("answer").hidden = byId("why").hidden = Boolean(waiting);
  if (waiting) return ["risks", "likeliest", "called", "arithmetic", "reasons", "warnings"].forEach((id) => byId(id).replaceChildren());
  showRisks(result);
  showReasons(result, entries);
  const unusual = namesWhere(({ doubt }) => doubt);
  const neverEmpty = namesWhere(({ value }, field) => value === null && !field.had_gaps);
  const warnings = [
    unusual && `Unlike any training patient in ${unusual}, so the risk is less sure.`,
    neverEmpty && `Training always had ${neverEmpty}. Without that, the risk is a rough guess.`,
  ].filter(Boolean);
  byId("warnings").replaceChildren(...warnings.map((text) => element("p", "warning", text)));
  if (nGaps) byId("warnings").append(element("p", "quiet", `Not known: ${nGaps} of ${nFields} predictors. The form says what was assumed.`));
  if (warnings.length) byId("brief").append(" (see the warning)");
}

document.addEventListener("input", update);
document.addEventListener("change", update);
document.addEventListener("reset", () => setTimeout(update));
document.addEventListener("submit", (event) => event.preventDefault());
update();
