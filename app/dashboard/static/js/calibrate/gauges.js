// Which column was measured where, and which columns take the place of the model's rain.
import { h, newId } from "../dom.js";
import { looksLikeRain } from "../parts/dataset.js";
import { choice, numberInput, textInput } from "../parts/fields.js";
import { editor, thenRedraw } from "./editor.js";

const VARIABLES = { link: ["flow", "depth", "velocity"], node: ["inflow", "depth", "head"], subcatchment: ["runoff"] };
const READINGS = [
  [undefined, "Instants"],
  ["end", "Means, timed at the end"],
  ["start", "Means, timed at the start"],
];

function readingsChoice(gauge) {
  const control = choice(gauge, "stamp", READINGS);
  control.addEventListener("input", () => (gauge.form = gauge.stamp ? "mean" : "instant"));
  return control;
}

const SENSORS = {
  title: "Weights and sensors",
  columns: [
    ["Gauge", (g) => g.id ?? g.column, "wide"],
    ["Weight", (g) => numberInput(g, "weight", { min: 0, placeholder: 1 })],
    ["Height above invert", (g) => numberInput(g, "offset", { placeholder: 0 })],
    ["Readings", readingsChoice],
    [
      "Sign",
      (g) =>
        choice(
          g,
          "sign",
          [
            [1, "As drawn"],
            [-1, "Reversed (-1)"],
          ],
          { usual: 1 },
        ),
    ],
    [
      "Criteria",
      (g) =>
        choice(
          g,
          "critical",
          [
            [false, "General"],
            [true, "Critical site"],
          ],
          { usual: false },
        ),
    ],
  ],
};
const MOST_SUGGESTED = 5000;
const chosenKinds = new WeakMap(); // A gauge with no name yet has no property that tells its kind.
const kindOf = (gauge) => Object.keys(VARIABLES).find((kind) => gauge[kind]) ?? chosenKinds.get(gauge) ?? "link";

export function gaugeEditor(form) {
  const { dataset, elements } = form;
  const names = dataset.columns.map((column) => column.name);
  const lists = Object.fromEntries(
    Object.keys(VARIABLES).map((kind) => {
      const options = elements[kind].slice(0, MOST_SUGGESTED).map((value) => h("option", { value }));
      return [kind, h("datalist", { id: newId() }, options)];
    }),
  );
  const forget = (gauge, ...properties) => properties.forEach((name) => delete gauge[name]);

  function kindChoice(gauge, redraw) {
    const picked = { kind: kindOf(gauge) };
    chosenKinds.set(gauge, picked.kind);
    return thenRedraw(choice(picked, "kind", Object.keys(VARIABLES)), redraw, () => {
      chosenKinds.set(gauge, picked.kind);
      forget(gauge, "variable", ...Object.keys(VARIABLES));
    });
  }

  const columns = (redraw) => [
    [
      "Column",
      (g) => thenRedraw(choice(g, "column", names), redraw, () => forget(g, "id", "unit", "variable")),
      "wide",
    ],
    ["Measured at", (g) => kindChoice(g, redraw)],
    ["Element", (g) => textInput(g, kindOf(g), { list: lists[kindOf(g)].id, placeholder: "Its name" })],
    ["Variable", (g) => choice(g, "variable", [[undefined, "Automatic"], ...VARIABLES[kindOf(g)]])],
    ["Unit", (g) => textInput(g, "unit", { placeholder: "As read" }), "short"],
  ];
  const unused = (rows) => dataset.columns.find((c) => !looksLikeRain(c) && !rows.some((g) => g.column === c.name));
  const blank = (rows) => ({ column: unused(rows)?.name ?? names[0] });
  const help = "Where in the model each column was measured.";
  const section = editor(form, "gauges", { title: "Gauges", noun: "gauge", help, columns, blank, more: SENSORS });
  section.element.append(...Object.values(lists));

  function askForOne() {
    section.propose([blank([])]);
    section.trouble.ask("No column is named after an element of the model. Choose the place where it was measured.");
  }
  return { ...section, askForOne };
}

export function rainEditor(form) {
  const [{ columns: all }, gauges] = [form.dataset, form.model.summary.rain_gauges];
  const forms = [[undefined, "From the unit"], ["depth", "depth in each step"], "intensity", "cumulative"];
  const stamps = [
    [undefined, "As the file says"],
    ["start", "the step's start"],
    ["end", "the step's end"],
  ];
  const columns = () => [
    ["Rain gauge", (rain) => choice(rain, "rain_gauge", gauges)],
    [
      "Column",
      (rain) =>
        choice(
          rain,
          "column",
          all.map((column) => column.name),
        ),
    ],
    ["Form", (rain) => choice(rain, "form", forms)],
    ["Unit", (rain) => textInput(rain, "unit", { placeholder: "As read" }), "short"],
    ["A time marks", (rain) => choice(rain, "stamp", stamps)],
  ];
  const blank = (rows) => ({
    rain_gauge: gauges.find((name) => !rows.some((rain) => rain.rain_gauge === name)) ?? gauges[0],
    column: (all.find(looksLikeRain) ?? all.at(-1)).name,
  });
  const help = "The model runs on its own rain, unless a column of the observations takes a rain gauge's place.";
  return editor(form, "rain", { title: "Rain", noun: "rain column", help, columns, blank, isOptional: true });
}
