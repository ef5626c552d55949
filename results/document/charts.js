// Each function in `charts` turns a figure's data into a Vega-Lite specification. Names that users
// chose travel only as values and titles, never inside an expression or a field's name.
"use strict";

const PALETTE = [
  "#3f7fe0", "#ee8a1e", "#2fa866", "#de4b55", "#9a6be0", "#19aec2", "#d967b4", "#a5a014", "#a9744f",
];
const OTHERS = "others (filter to see them)";

function chartConfig(theme) {
  const text = { labelColor: theme.ink, titleColor: theme.muted, labelFontSize: 12, titleFontSize: 12 };
  return {
    background: null,
    font: "system-ui, sans-serif",
    view: { stroke: null },
    scale: { zero: false },
    axis: {
      ...text,
      titleFontWeight: "normal",
      labelLimit: 240,
      gridColor: theme.line,
      domainColor: theme.line,
      tickColor: theme.line,
    },
    axisQuantitative: { labelColor: theme.muted, tickCount: 6 },
    legend: { ...text, labelLimit: 190, symbolOpacity: 1 },
    header: text,
  };
}

const quantity = (field, title, scale = {}, axis = {}) =>
  ({ field, title, type: "quantitative", scale, axis });
const tooltip = (...fields) => fields.map((field) => ({ field }));
const variantsOf = (data) => [...new Set(data.rows.map((row) => row.variant))];

function verdictColour(theme) {
  const domain = ["better", "worse", "equivalent", "inconclusive", "baseline"];
  const range = [theme.good, theme.bad, theme.accent, theme.muted, theme.ink];
  return { field: "verdict", title: null, type: "nominal", scale: { domain, range } };
}

const coloursGiven = new Map();

// A variant keeps its colour from chart to chart, unless another in this chart has taken it.
function coloursFor(names) {
  const free = new Set(PALETTE);
  const kept = names.map((name) => free.delete(coloursGiven.get(name)));
  return names.map((name, index) => {
    if (kept[index]) return coloursGiven.get(name);
    const [colour] = free;
    free.delete(colour);
    if (!coloursGiven.has(name)) coloursGiven.set(name, colour);
    return colour;
  });
}

// The baseline and the first variants get a colour each. The rest are faint and lie beneath.
function seriesStyle(data, theme) {
  const variants = variantsOf(data).filter((name) => name !== data.baseline);
  const named = [data.baseline, ...variants.slice(0, PALETTE.length)];
  const domain = variants.length > PALETTE.length ? [...named, OTHERS] : named;
  const range = [theme.ink, ...coloursFor(named.slice(1)), `${theme.muted}26`];
  const layer = (name) => (named.includes(name) ? named.indexOf(name) : named.length);
  const rows = data.rows
    .map((row) => ({ ...row, series: named.includes(row.variant) ? row.variant : OTHERS }))
    .sort((a, b) => layer(b.variant) - layer(a.variant))
    .map((row, line) => ({ ...row, line }));
  const color = { field: "series", title: null, type: "nominal", scale: { domain, range } };
  return { rows, color };
}

// A dashed, labelled line across the chart, or nothing if there is no value.
function reference(channel, value, label, theme) {
  if (value === null || value === undefined) return [];
  const common = { data: { values: [{ value, label }] } };
  const encoding = { [channel]: { field: "value", type: "quantitative" } };
  const edge = { [channel === "x" ? "y" : "x"]: { value: 0 } };
  const text = { type: "text", color: theme.muted, align: "left", dx: 4, dy: -8 };
  return [
    { ...common, mark: { type: "rule", color: theme.muted, strokeDash: [4, 4] }, encoding },
    { ...common, mark: text, encoding: { ...encoding, ...edge, text: { field: "label" } } },
  ];
}

// Labels the baseline, the front and then, if the points are few, any other whose label has room.
function withLabels(data, width, height) {
  const pixels = (field, size) => {
    const values = data.rows.map((row) => row[field]);
    return size / (Math.max(...values) - Math.min(...values) || 1);
  };
  const [perX, perY] = [pixels("x", width), pixels("y", height)];
  const clash = (a, b) =>
    Math.abs(a.x - b.x) * perX < 8 + 3.5 * (a.variant.length + b.variant.length) &&
    Math.abs(a.y - b.y) * perY < 13;
  const priority = (row) => (row.variant === data.baseline ? 2 : Number(row.front));
  const labelled = [];
  for (const row of [...data.rows].sort((a, b) => priority(b) - priority(a))) {
    const wanted = priority(row) > 0 || data.rows.length <= 20;
    if (wanted && !labelled.some((other) => clash(row, other))) labelled.push(row);
  }
  return data.rows.map((row) => ({ ...row, label: labelled.includes(row) ? row.variant : "" }));
}

const charts = {
  spec: (data) => data,

  // {axis, margin, rows: [{variant, verdict, delta, low, high, seeds: [difference]}]}
  forest(data, theme, width) {
    const y = { field: "variant", title: null, type: "nominal", scale: { domain: variantsOf(data) } };
    // Beyond a few margins the scale is logarithmic, so one disaster does not flatten the rest.
    const reach = Math.max(...data.rows.flatMap((row) => [row.delta, row.low, row.high]).map(Math.abs));
    const compress = data.margin > 0 && reach > 20 * data.margin;
    const ticks = [0, 1, 2, 3, 4, 5]
      .map((power) => 10 ** (Math.floor(Math.log10(data.margin)) + power))
      .flatMap((decade) => [decade, 3 * decade, -decade, -3 * decade])
      .filter((tick) => Math.abs(tick) > 1.5 * data.margin);
    const x = (field) => compress
      ? quantity(field, `${data.axis}, logarithmic away from zero`,
        { type: "symlog", constant: 2 * data.margin, padding: 12, nice: false },
        { values: [0, ...ticks].sort((a, b) => a - b), format: "~g", tickCount: 25 })
      : quantity(field, data.axis, { padding: 12 });
    const color = verdictColour(theme);
    const band = { values: [{ low: -data.margin, high: data.margin, zero: 0 }] };
    return {
      width: width - 400,
      height: { step: data.rows.length > 30 ? 15 : 24 },
      data: { values: data.rows },
      layer: [
        {
          data: band,
          mark: { type: "rect", color: theme.accent, opacity: 0.12 },
          encoding: { x: x("low"), x2: { field: "high" } },
        },
        { data: band, mark: { type: "rule", color: theme.muted }, encoding: { x: x("zero") } },
        {
          transform: [{ filter: "isValid(datum.low)" }],
          mark: { type: "rule", size: 2 },
          encoding: { x: x("low"), x2: { field: "high" }, y, color },
        },
        {
          transform: [{ flatten: ["seeds"] }],
          mark: { type: "tick", size: 9, opacity: 0.6 },
          encoding: { x: x("seeds"), y, color },
        },
        {
          mark: { type: "circle", size: 70, opacity: 1 },
          encoding: { x: x("delta"), y, color, tooltip: tooltip("variant", "delta", "low", "high") },
        },
      ],
    };
  },

  // {baseline, y, rows: [{variant, seed, step: [], flops: [], seconds: [], loss: []}]}
  curves(data, theme, width) {
    const { rows, color } = seriesStyle(data, theme);
    // The first losses are far above the rest, and would leave no room for the differences.
    const late = rows.flatMap((row) => row.loss.slice(Math.floor(row.loss.length / 5)));
    late.sort((a, b) => a - b);
    const domain = [late[0], late[Math.ceil(0.98 * (late.length - 1))]];
    const axes = [["step", "steps"], ["flops", "FLOPs"], ["seconds", "seconds"]].filter(
      ([field]) => rows.some((row) => row[field].at(-1) > 0),
    );
    const panel = ([field, title], index) => ({
      width: (width - 370) / axes.length,
      height: 260,
      mark: { type: "line", clip: true, strokeWidth: 1.2, aria: false },
      encoding: {
        x: quantity(field, title, {}, { format: field === "seconds" ? "~g" : "~s", tickCount: 4 }),
        y: quantity("loss", index === 0 ? data.y : null, { domain, nice: true }),
        color,
        detail: { field: "line", type: "quantitative" },
        tooltip: tooltip("variant", "seed"),
      },
    });
    return {
      data: { values: rows },
      transform: [{ flatten: ["step", "flops", "seconds", "loss"] }],
      hconcat: axes.map(panel),
    };
  },

  // {x, y, reverse, baseline, rows: [{variant, verdict, x, y, front}]}
  scatter(data, theme, width) {
    const rows = withLabels(data, width - 380, 260);
    const x = quantity("x", data.x, { padding: 50, nice: false });
    const y = quantity("y", data.y, { padding: 20, reverse: data.reverse });
    const color = data.rows.some((row) => row.verdict) ? verdictColour(theme) : { value: theme.accent };
    return {
      width: width - 280,
      height: 300,
      data: { values: rows },
      layer: [
        {
          transform: [{ filter: "datum.front" }],
          mark: { type: "line", interpolate: "step-after", color: theme.muted, strokeWidth: 1 },
          encoding: { x, y },
        },
        {
          mark: { type: "circle", size: 70, opacity: 0.9 },
          encoding: { x, y, color, tooltip: tooltip("variant", "x", "y") },
        },
        {
          mark: { type: "text", dy: -11, color: theme.ink, limit: 170 },
          encoding: { x, y, text: { field: "label" } },
        },
      ],
    };
  },

  // {rows: [{variant, task, gain (in margins), text, verdict}]}
  heatmap(data, theme) {
    const tasks = [...new Set(data.rows.map((row) => row.task))];
    const scale = {
      type: "symlog",
      domain: [-20, 0, 20],
      range: [theme.bad, theme.wash, theme.good],
      clamp: true,
      interpolate: "rgb",
    };
    const legend = { values: [-20, -5, 0, 5, 20], gradientLength: 110 };
    const label = (test, fontWeight) => ({
      transform: [{ filter: test }],
      mark: { type: "text", color: theme.ink, fontWeight },
      encoding: { text: { field: "text" } },
    });
    const settled = "(datum.verdict == 'better' || datum.verdict == 'worse')";
    const axis = { orient: "top", labelAngle: tasks.length > 5 ? -30 : 0, labelLimit: 140 };
    return {
      width: { step: tasks.length > 5 ? 70 : 145 },
      height: { step: 20 },
      data: { values: data.rows },
      encoding: {
        x: { field: "task", title: null, type: "nominal", scale: { domain: tasks }, axis },
        y: { field: "variant", title: null, type: "nominal", scale: { domain: variantsOf(data) } },
      },
      layer: [
        {
          mark: { type: "rect", stroke: theme.page, opacity: 0.65 },
          encoding: {
            color: { field: "gain", title: "gain in margins", type: "quantitative", scale, legend },
            tooltip: tooltip("variant", "task", "text", "verdict"),
          },
        },
        label(settled, "bold"),
        label(`!${settled}`, "normal"),
      ],
    };
  },

  // {x, y, log, log_y, mark, mark_label, floor, baseline,
  //  rows: [{variant, x: [], y: [], low: [], high: []}]}, where low and high bound an interval
  lines(data, theme, width) {
    const { rows, color } = seriesStyle(data, theme);
    const values = [...new Set(rows.flatMap((row) => row.x))];
    const axis = { format: "~g", ...(values.length <= 12 && { values }) };
    const x = quantity("x", data.x, { type: data.log ? "log" : "linear", nice: false, padding: 14 }, axis);
    // An interval from few seeds may be far wider than the curves, so the means set the scale.
    const heights = [...rows.flatMap((row) => row.y), data.floor ?? rows[0].y[0]];
    const domain = [Math.min(...heights), Math.max(...heights)];
    const y = (field) => quantity(field, data.y, { type: data.log_y ? "log" : "linear", domain, padding: 16 });
    return {
      width: width - 320,
      height: 260,
      layer: [
        {
          data: { values: rows },
          transform: [{ flatten: ["x", "low", "high"] }, { filter: data.log_y ? "datum.low > 0" : "true" }],
          mark: { type: "rule", clip: true, opacity: 0.5, aria: false },
          encoding: { x, y: y("low"), y2: { field: "high" }, color },
        },
        {
          data: { values: rows },
          transform: [{ flatten: ["x", "y"] }],
          mark: { type: "line", point: { size: 30 }, strokeWidth: 1.6, aria: false },
          encoding: {
            x,
            y: y("y"),
            color,
            detail: { field: "line", type: "quantitative" },
            tooltip: tooltip("variant", "x", "y"),
          },
        },
        ...reference("x", data.mark, data.mark_label, theme),
        ...reference("y", data.floor, "floor", theme),
      ],
    };
  },

  // {unit, rows: [{index, commit, date, value, low, high, level, change, worse}]}
  trend(data, theme, width) {
    const ticks = { tickMinStep: 1, format: "d", grid: false };
    const x = quantity("index", "commits, oldest first", { nice: false, padding: 16 }, ticks);
    const y = (field) => quantity(field, data.unit, { padding: 16 });
    const steps = [{ filter: "datum.change" }];
    const color = { condition: { test: "datum.worse", value: theme.bad }, value: theme.good };
    return {
      width: width - 120,
      height: 180,
      data: { values: data.rows },
      layer: [
        { mark: { type: "rule", color: theme.line }, encoding: { x, y: y("low"), y2: { field: "high" } } },
        {
          mark: { type: "line", interpolate: "step-after", color: theme.muted, strokeWidth: 1 },
          encoding: { x, y: y("level") },
        },
        { transform: steps, mark: { type: "rule", strokeDash: [4, 4] }, encoding: { x, color } },
        {
          transform: steps,
          mark: { type: "text", dy: -7, fontWeight: "bold" },
          encoding: { x, y: { value: 0 }, color, text: { field: "change" } },
        },
        {
          mark: { type: "circle", color: theme.accent, size: 40, opacity: 1 },
          encoding: { x, y: y("value"), tooltip: tooltip("commit", "date", "value") },
        },
      ],
    };
  },
};
