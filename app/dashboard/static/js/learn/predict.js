// A trained model, applied to new weather.
import { download, get } from "../api.js";
import { button, card, fill, h, heading } from "../dom.js";
import { count, moment } from "../format.js";
import { datasetCard } from "../parts/dataset.js";
import { choice, field } from "../parts/fields.js";
import { line, timeChart } from "../parts/timechart.js";

function needsOf({ flow, rain, inputs = [], mode, lead_steps = 1 }) {
  const columns = [...(mode === "forecast" ? [flow] : []), ...rain, ...inputs].join(", ");
  const does = mode === "forecast" ? `Forecasts ${flow} ${count(lead_steps, "step")} ahead` : `Simulates ${flow}`;
  return `${does}, from ${columns}.`;
}

function warmUpNote(warming, rows) {
  const which = warming.length === rows.length ? "All the rows shown are" : "The rows with grey dots are";
  return `${which} warming up: they depend on weather before the data begins, or in a gap. Add earlier weather.`;
}

function predictionCard({ id, spec }, dataset, signal) {
  const path = `predictors/${id}/predictions`;
  const save = button(
    "Download as CSV",
    () => download(path, "predictions.csv", { dataset: dataset.id, format: "csv" }),
    {
      class: "primary",
      disabled: true,
    },
  );
  const note = h("p", { class: "muted", role: "status" });
  const chart = timeChart("The predicted flow over time", signal, async (window) => {
    const isMeasured = dataset.columns.some(({ name }) => name === spec.flow);
    const [rows, observed] = await Promise.all([
      get(path, { dataset: dataset.id, ...window }, signal),
      isMeasured ? get(`datasets/${dataset.id}/series`, { column: spec.flow, ...window }, signal) : [],
    ]);
    save.disabled = false;
    const shift = observed[0]?.time.endsWith("Z") ? (spec.utc_offset ?? 0) * 3.6e6 : 0;
    const warming = rows.filter((row) => row.warming_up);
    fill(note, warming.length ? warmUpNote(warming, rows) : "");
    const outside = rows.filter((row) => row.outside_training_range);
    return [
      line("observed", observed, { colour: "ink", width: 1.2, shift }),
      line("predicted", rows),
      line("warming up", warming, { colour: "muted", dots: true }),
      line("outside the training range", outside, { colour: "second", dots: true }),
    ];
  });
  chart.show();
  return card(["Prediction", save], note, chart.element);
}

export async function predictPage(page, signal, id) {
  const top = heading("Predict flow", "Apply a trained model to new weather.");
  const { items } = await get("predictors", { limit: 100 }, signal);
  if (id && !items.some((each) => each.id === id)) items.push(await get(`predictors/${id}`, {}, signal));
  if (!items.length) {
    const none = ["There is no trained model yet. ", h("a", { href: "#/train" }, "Train one"), " first."];
    return fill(page, top, h("div", { class: "card" }, h("p", { class: "muted" }, none)));
  }
  const view = { predictor: items.find((each) => each.id === id) ?? items[0], dataset: null };
  const [needs, output] = [h("p", { class: "muted" }), h("div", { class: "stack" })];

  function show(dataset = view.dataset) {
    view.dataset = dataset;
    fill(needs, needsOf(view.predictor.spec));
    fill(output, dataset && predictionCard(view.predictor, dataset, signal));
  }

  const options = items.map((each) => [each, `${each.name ?? each.spec.flow} (${moment(each.created_at)})`]);
  const picker = field("Predictor", choice(view, "predictor", options, { onchange: () => show() }));
  const weather = datasetCard("Weather", "With the columns that the model was trained on", null, show);
  fill(page, top, h("div", { class: "pair" }, card("Trained model", picker, needs), weather.element), output);
  show();
}
