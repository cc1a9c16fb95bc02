// Evaluates the expression graph of each calculator. See core/expression_graph.py.
// The model is data in an attribute, and results are written only as text.
"use strict";
{
  const MS_PER_DAY = 864e5;
  const OPERATIONS = {
    add: (a, b) => a + b,
    subtract: (a, b) => a - b,
    multiply: (a, b) => a * b,
    divide: (a, b) => a / b,
    power: Math.pow,
    minimum: Math.min,
    maximum: Math.max,
    exp: Math.exp,
    log: Math.log,
    floor: Math.floor,
    normal_cdf: computeNormalCdf,
    less: (a, b) => Number(a < b),
    equal: (a, b) => Number(a === b),
    if: (condition, a, b) => (condition ? a : b),
    vector: (...values) => values,
    dot: (a, b) => a.reduce((sum, value, index) => sum + value * b[index], 0),
  };

  // A Taylor series near zero, and Laplace's continued fraction in the tails.
  function computeNormalCdf(z) {
    const density = Math.exp(-z * z / 2) / Math.sqrt(2 * Math.PI);
    let accumulator = 0;
    if (Math.abs(z) < 3) {
      for (let k = 1, term = z; k < 200; k += 2, term *= z * z / k) accumulator += term;
      return 0.5 + density * accumulator;
    }
    for (let k = 100; k > 0; k--) accumulator = k / (Math.abs(z) + accumulator);
    const tail = density / (Math.abs(z) + accumulator);
    return z < 0 ? tail : 1 - tail;
  }

  function evaluateGraph(nodes, inputs) {
    const values = [];
    for (const [operation, operands] of nodes) {
      if (operation === "input") values.push(inputs[operands[0]]);
      else if (operation === "constant") values.push(operands[0]);
      else if (operation === "constants") values.push(operands);
      else values.push(OPERATIONS[operation](...operands.map((index) => values[index])));
    }
    return values;
  }

  function getExponent(value) {
    return value ? Math.floor(Math.log10(Math.abs(value))) : 0;
  }

  function formatDecimal(value, exponent) {
    if (Math.abs(value) >= 1e18) return value.toPrecision(3).replace("e+", " × 10^");
    const digits = Math.min(Math.max(-exponent, 0), 20);
    const rounded = Math.round(value / 10 ** exponent) * 10 ** exponent;
    return rounded.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
  }

  function formatFigure({ nodes, format }, position, values, extraDigits) {
    const value = values[nodes[position]];
    if (format.kind === "level") return format.levels[value];
    if (format.kind === "probability") {
      if (value < 1e-5) return "under 0.001%";
      if (value > 0.999) return "over 99.9%";
      return formatDecimal(100 * value, Math.min(getExponent(100 * value) - 1, -1) - extraDigits) + "%";
    }
    // The ends of a range are rounded alike, unless one would keep fewer than two digits.
    const largest = Math.max(...nodes.map((index) => Math.abs(values[index])));
    const significant = Math.max(Math.min(getExponent(largest) - 2, getExponent(value) - 1), format.max_exponent - 6);
    let exponent = value ? Math.min(significant, format.max_exponent) - extraDigits : 0;
    if (format.kind === "currency" && exponent === -1) exponent = -2;
    let digits = formatDecimal(Math.abs(value), exponent);
    if (format.kind === "year") digits = digits.replace(",", "");
    return (value < 0 && /[1-9]/.test(digits) ? "−" : "") + format.prefix + digits + format.suffix;
  }

  // The ends of a narrow range get more digits, so that they differ.
  function countExtraDigits(results, values) {
    const isDistinct = (extraDigits) => results.every((result) =>
      result.nodes.length === 1 || values[result.nodes[0]] === values[result.nodes[1]] ||
      formatFigure(result, 0, values, extraDigits) !== formatFigure(result, 1, values, extraDigits));
    return [0, 1, 2].find(isDistinct) ?? 0;
  }

  function readInput(field) {
    if (field.tagName === "SELECT") return field.selectedIndex;
    return field.valueAsNumber / (field.type === "number" ? 1 : MS_PER_DAY);
  }

  function writeInput(field, value) {
    if (field.tagName === "SELECT") field.selectedIndex = value;
    else if (field.type === "number") field.value = Number(value.toPrecision(12));
    else field.valueAsNumber = Math.round(value * 1440) * 6e4;
  }

  function createElement(tag, className, ...children) {
    const element = Object.assign(document.createElement(tag), { className });
    element.append(...children);
    return element;
  }

  function buildOutput(model, inputs) {
    const buildBlocker = (text) => [createElement("p", "calculator-blocker", text)];
    const invalid = model.inputs.find((_, index) => !Number.isFinite(inputs[index]));
    if (invalid) return buildBlocker(invalid.invalid_message);
    const values = evaluateGraph(model.nodes, inputs);
    const messages = model.messages.filter((message) => values[message.condition]);
    const blocker = messages.find((message) => message.is_blocking);
    if (blocker) return buildBlocker(blocker.text);
    const results = model.results.filter((result) => values[result.condition]);
    if (!results.every((result) => result.nodes.every((index) => Number.isFinite(values[index])))) {
      return buildBlocker(model.overflow_message);
    }
    const extraDigits = countExtraDigits(results, values);
    const buildFigure = (result, position) => {
      const figure = createElement("data", "", formatFigure(result, position, values, extraDigits));
      figure.value = values[result.nodes[position]];
      figure.dataset.name = result.names[position];
      return figure;
    };
    return [
      ...results.map((result) => {
        const figures = result.nodes.flatMap((_, position) => [" to ", buildFigure(result, position)]);
        const label = createElement("span", "", result.label, " ");
        return createElement("p", "calculator-result", label, createElement("b", "", ...figures.slice(1)));
      }),
      ...messages.map((message) => createElement("p", "calculator-warning", message.text)),
    ];
  }

  function initializeCalculator(root) {
    const model = JSON.parse(root.dataset.calculator);
    const fields = [...root.querySelectorAll("[data-input]")];
    const sliders = fields.map((field) => field.closest(".calculator-field").querySelector("[type=range]"));
    const update = () => {
      const inputs = fields.map(readInput);
      sliders.forEach((slider, index) => {
        if (slider && Number.isFinite(inputs[index])) slider.value = inputs[index];
      });
      root.querySelector("[role=status]").replaceChildren(...buildOutput(model, inputs));
    };
    const reset = () => {
      fields.forEach((field, index) => writeInput(field, model.inputs[index].default));
      update();
    };
    fields.forEach((field, index) => {
      field.addEventListener("input", update);
      sliders[index]?.addEventListener("input", (event) => {
        writeInput(field, event.target.valueAsNumber);
        update();
      });
      // A `step` attribute would mark the values between its multiples as invalid.
      field.addEventListener("keydown", (event) => {
        const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
        if (!direction || field.type !== "number") return;
        event.preventDefault();
        writeInput(field, (field.valueAsNumber || 0) + direction * model.inputs[index].step);
        update();
      });
    });
    root.querySelector("button").addEventListener("click", reset);
    reset();
    root.querySelector(".calculator-fallback").remove();
    for (const element of root.querySelectorAll("[hidden]")) element.hidden = false;
  }

  document.addEventListener("DOMContentLoaded", () => {
    document.querySelectorAll("[data-calculator]").forEach(initializeCalculator);
  });
}
