// The model's arithmetic, in the order of `medbench predict`. A gap is null.
const sum = (numbers) => numbers.reduce((total, x) => total + x, 0);
const dot = (a, b) => sum(a.map((x, at) => x * b[at]));
const lastLargest = (numbers) => numbers.lastIndexOf(Math.max(...numbers));

const STEPS = {
  scale: (x, origin, factor) => (x - origin) * factor,
  clip: (x, low, high) => Math.min(Math.max(x, low), high),
  log2: (x, floor) => Math.log2(Math.max(x, floor)),
};

function prepare(column, value) {
  if (value === null) return column.atGap;
  if (column.byLevel) return column.byLevel[value];
  return column.steps.reduce((x, [kind, a, b]) => STEPS[kind](x, a, b), column.marksGap ? 0 : value);
}

function splineTerms(x, knots) {
  const [beforeLast, last] = knots.slice(-2);
  const cube = (knot) => Math.max(Math.min(x, last) - knot, 0) ** 3;
  return knots.slice(0, -2).map((knot) => {
    const inside = cube(knot) - (cube(beforeLast) * (last - knot)) / (last - beforeLast);
    const beyond = Math.max(x - last, 0) * 3 * (last - knot) * (beforeLast - knot);
    return (inside + beyond) / (last - knots[0]) ** 2;
  });
}

// Each kind of model gives, for one class, its log odds and what each column adds to them.
function linearClass({ intercept, weights, splines }, x, k) {
  const parts = x.map((value, at) => value * weights[k][at]);
  for (const spline of splines) {
    parts[spline.column] += dot(spline.weights[k], splineTerms(x[spline.column], spline.knots));
  }
  return { logOdds: intercept[k] + sum(parts), parts, interactions: 0 };
}

const OPERATIONS = {
  "+": (a, b) => a + b, "-": (a, b) => a - b, "*": (a, b) => a * b, "/": (a, b) => a / b, "^": Math.pow,
  "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b,
  "=": (a, b) => a === b, "!=": (a, b) => a !== b,
  min: Math.min, max: Math.max, log: Math.log, exp: Math.exp, sqrt: Math.sqrt, abs: Math.abs,
};

function statedClass({ intercept, terms, fields }, x, values, isPositive) {
  const evaluate = ([kind, ...parts]) => {
    if (kind === "number") return parts[0];
    if (kind === "column") return x[fields[parts[0]]] ?? NaN;
    if (kind === "level") return Number(x[fields[parts[0]]] === parts[1]);
    if (kind === "missing") return Number(values[fields[parts[0]]] === null);
    const operands = parts.map(evaluate);
    return operands.some(Number.isNaN) ? NaN : Number(OPERATIONS[kind](...operands));
  };
  const parts = x.map(() => 0);
  let interactions = 0;
  for (const [coefficient, tree, field] of isPositive ? terms : []) {
    if (field === null) interactions += coefficient * evaluate(tree);
    else parts[field] += coefficient * evaluate(tree);
  }
  return { logOdds: (isPositive ? intercept : 0) + sum(parts) + interactions, parts, interactions };
}

function interpolate(x, knots, heights) {
  if (x === null) return 0;
  const left = knots.slice(1, -1).filter((knot) => knot < x).length;
  const width = knots[left + 1] - knots[left] || 1;
  const fraction = Math.min(Math.max(x - knots[left], 0), width) / width;
  return heights[left] + fraction * (heights[left + 1] - heights[left]);
}

function autoClass(auto, x, k) {
  const along = (heights) => auto.numbers.map((at, j) => interpolate(x[at], auto.knots[j], heights[j]));
  const flags = auto.flagColumns.map((at, f) => Number(x[at] === (auto.flagCodes[f] < 0 ? null : auto.flagCodes[f])));
  const centred = flags.map((flag, f) => flag - auto.flagShares[f]);
  const point = [...along(auto.positions), ...flags.map((flag, f) => flag * auto.flagScales[f])];
  const bumps = auto.centres.map((centre) => Math.exp(-sum(centre.map((c, at) => (point[at] - c) ** 2))));
  const curves = along(auto.curves[k]);
  const bumpCurves = along(auto.bumpCurves[k]);
  const z = auto.products?.axes.map((at, j) => point[at] - auto.products.means[j]);
  const products = z ? dot(z, auto.products.weights[k].map((row) => dot(row, z))) : 0;
  const total = sum(curves) + dot(centred, auto.flagEffects[k]) + dot(bumps, auto.amplitudes[k]) + products;
  const parts = x.map(() => 0);
  auto.numbers.forEach((at, j) => (parts[at] += curves[j] + bumpCurves[j]));
  auto.flagColumns.forEach((at, f) => (parts[at] += centred[f] * (auto.flagEffects[k][f] + auto.bumpEffects[k][f])));
  return { logOdds: auto.intercept[k] + total, parts, interactions: total - sum(parts) };
}

function softmax(scores) {
  const top = Math.max(...scores);
  const shares = scores.map((x) => Math.exp(x - top));
  return shares.map((x) => x / sum(shares));
}

// Log odds beyond 20 grow only by their logarithm, so that no risk rounds to 1.
function posterior(logJoint) {
  const behind = logJoint.map((x) => Math.max(...logJoint) - x);
  return softmax(behind.map((x) => -Math.min(x, 20) - Math.log1p(Math.max(x - 20, 0))));
}

const logSigmoid = (x) => Math.min(x, 0) - Math.log1p(Math.exp(-Math.abs(x)));

function risksFromHazard(logHazard) {
  const hazard = Math.exp(Math.min(Math.max(logHazard, -600), 600));
  return posterior([-hazard, Math.log(-Math.expm1(-hazard))]);
}

function calibrated(risks, { slope, offsets, on_hazard }) {
  const [survival, risk] = risks.map((p) => Math.max(p, 1e-12));
  if (!on_hazard) return softmax(risks.map((p, k) => slope * Math.log(Math.max(p, 1e-12)) + offsets[k]));
  return risksFromHazard(slope * Math.log(risk < 0.5 ? -Math.log1p(-risk) : -Math.log(survival)) + offsets[1]);
}

function decide({ cut, positive, balance }, risks) {
  if (cut !== null) {
    return risks[positive] >= cut ? positive : lastLargest(risks.map((x, k) => (k === positive ? -1 : x)));
  }
  if (!balance) return risks.indexOf(Math.max(...risks));
  return lastLargest(risks.map((x, k) => Number((x * balance.weights[k] + balance.offsets[k]).toFixed(12))));
}

// A class's log odds against all the others, from each one's own.
function againstRest(logOdds, k) {
  const others = logOdds.filter((_, at) => at !== k);
  const top = Math.max(...others);
  return logOdds[k] - top - Math.log(sum(others.map((x) => Math.exp(x - top))));
}

// What each field adds to a target's log odds, beyond what it does for the background.
function reasonsFor(model, each, row) {
  const reasons = model.centre.by_feature[row].map((mean) => -mean);
  model.columns.forEach(({ field }, at) => (reasons[field] += dot(model.contrast[row], each.map(({ parts }) => parts[at]))));
  return reasons;
}

// Several equations share a reference class, so a field's effect on one class comes from all of them.
function reasonsAmong(model, each, risks, k) {
  const byClass = risks.map((_, code) => (model.targets.includes(code) ? reasonsFor(model, each, model.targets.indexOf(code)) : null));
  const own = risks.map((risk) => Math.log(Math.max(risk, 1e-300)));
  return model.fields.map((_, at) => againstRest(own, k) - againstRest(own.map((x, code) => x - (byClass[code]?.[at] ?? 0)), k));
}

// `values` has a number, a level's code or null for each field.
function assess(model, values) {
  const x = model.columns.map((column) => prepare(column, values[column.field]));
  const each = model.classes.map((_, k) => {
    if (model.stated) return statedClass(model.stated, x, values, k === model.positive);
    return model.auto ? autoClass(model.auto, x, k) : linearClass(model.linear, x, k);
  });
  let risks = posterior(each.map(({ logOdds }) => (model.auto ? logSigmoid(logOdds) : logOdds)));
  if (model.hazard) risks = risksFromHazard(each[1].logOdds);
  if (model.calibrator) risks = calibrated(risks, model.calibrator);
  const target = risks.length === 2 ? model.positive : risks.indexOf(Math.max(...risks));
  const row = Math.max(model.targets.indexOf(target), 0);
  const reasons = model.linear && risks.length > 2 ? reasonsAmong(model, each, risks, target) : reasonsFor(model, each, row);
  const interactions = dot(model.contrast[row], each.map((own) => own.interactions)) - model.centre.interactions[row];
  const isDefined = each.every(({ logOdds }) => Number.isFinite(logOdds));
  return { risks, called: decide(model, risks), target, reasons, interactions, isDefined };
}
