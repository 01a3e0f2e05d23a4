"use strict";

const report = JSON.parse(document.getElementById("data").textContent);
const OUTCOMES = report.outcomes;

{
  const MAX_KINDS = 10;
  const MAX_LABELS = 8;
  const WEEK = 7 * 86400e3;
  const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  // Plotly reads tags and entities in its labels.
  const literal = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const short = (text, length) => literal(text.length > length ? `${text.slice(0, length - 1)}…` : text);
  const having = (groups, evidence) =>
    groups.filter((group) => group.success[evidence]).map((group) => ({ ...group, ...group.success[evidence] }));
  const hover = (group) => `<b>${short(group.name, 60)}</b><br>${group.text}<br>Cost per success: ${group.cost}`;
  const RATE_AXIS = { tickformat: ".0%", range: [-0.04, 1.08], tickvals: [0, 0.25, 0.5, 0.75, 1] };

  function whiskers(estimates, tint) {
    return {
      array: estimates.map((each) => (each.high ?? each.value) - each.value),
      arrayminus: estimates.map((each) => each.value - (each.low ?? each.value)),
      color: `${colour(tint)}66`, thickness: 2, width: 0,
    };
  }

  function draw(id, traces, whenEmpty, { xaxis, yaxis, ...layout } = {}) {
    const chart = document.getElementById(id);
    const empty = !traces.some((trace) => trace.x.length);
    Plotly.purge(chart);
    chart.classList.toggle("empty", empty);
    chart.textContent = empty ? whenEmpty : "";
    if (empty) return;
    const axis = { gridcolor: colour("line"), zeroline: false, automargin: true, fixedrange: true, ticklabelstandoff: 6 };
    const font = { family: getComputedStyle(chart).fontFamily, size: 12, color: colour("muted") };
    Plotly.newPlot(chart, traces, {
      font, showlegend: false, paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)",
      margin: { l: 8, r: 12, t: 4, b: 8 }, hovermode: "closest",
      hoverlabel: { bgcolor: colour("card"), bordercolor: colour("line"), align: "left", font: { ...font, color: colour("ink") } },
      xaxis: { ...axis, ...xaxis }, yaxis: { ...axis, ...yaxis }, ...layout,
    }, { displayModeBar: false, responsive: true });
  }

  function drawKinds(evidence) {
    const all = having(report.kinds, evidence).sort((a, b) => b.tasks - a.tasks);
    const kinds = all.slice(0, MAX_KINDS);
    const rows = kinds.map((_, row) => row);
    const traces = Object.entries(OUTCOMES).map(([outcome, name]) => ({
      type: "bar", orientation: "h", y: rows, x: kinds.map((kind) => kind.outcomes[outcome]), width: 0.62,
      marker: { color: colour(outcome), line: { color: colour("card"), width: 1 } }, hoverinfo: "text",
      hovertext: kinds.map((kind) => `${hover(kind)}<br>${name}: ${kind.outcomes[outcome]}`),
    }));
    const title = all.length > kinds.length ? `Tasks, in the largest ${kinds.length} of ${all.length} kinds` : "Tasks";
    draw("kinds", traces, "", {
      barmode: "stack",
      xaxis: { title: { text: title, font: { size: 12 } }, dtick: kinds[0].tasks < 6 ? 1 : undefined },
      yaxis: {
        tickvals: rows, ticktext: kinds.map((kind) => short(kind.name, 24)), showgrid: false,
        range: [Math.max(kinds.length, 4) - 0.5, -0.5], tickfont: { color: colour("ink") },
      },
    });
  }

  // Labels for the frontier and then the largest groups. Each takes the first corner that is free and
  // nearest to its own dot, or is left out.
  function labels(groups, place, width) {
    const HEIGHT = 220, LINE = 13, LETTER = 6;
    const dots = groups.map((group) => ({ x: place(group.usd_per_task) * width, y: group.rate.value * HEIGHT }));
    const taken = dots.map(({ x, y }) => ({ left: x - 4, size: 8, y }));
    const distance = (box, dot) => Math.hypot(Math.max(box.left - dot.x, 0, dot.x - box.left - box.size), box.y - dot.y);
    const ranked = [...groups].sort((a, b) => b.on_frontier - a.on_frontier || b.tasks - a.tasks);
    return ranked.slice(0, MAX_LABELS).flatMap((group) => {
      const alone = group.model && groups.every((other) => other === group || other.model !== group.model);
      const name = alone ? group.model : group.name;
      const length = Math.min(name.length, width < 400 ? 22 : 40);
      const x = place(group.usd_per_task) * width;
      const size = LETTER * length;
      const corners = group.on_frontier ? [[-1, 1], [1, -1], [1, 1], [-1, -1]] : [[1, -1], [-1, -1], [1, 1], [-1, 1]];
      const box = corners
        .map(([side, lift]) => ({ side, lift, size, left: side < 0 ? x - size - 6 : x + 6, y: group.rate.value * HEIGHT + lift * 11 }))
        .filter((corner) => dots.every((dot) => distance(corner, dot) >= distance(corner, { x, y: group.rate.value * HEIGHT })))
        .find(({ left, y }) => left > 0 && left + size < width && y > 0 && taken.every((other) =>
          Math.abs(other.y - y) > LINE || other.left > left + size || left > other.left + other.size));
      if (!box) return [];
      taken.push(box);
      return {
        x: Math.log10(group.usd_per_task), y: group.rate.value, text: short(name, length), showarrow: false,
        xanchor: box.side < 0 ? "right" : "left", xshift: 6 * box.side, yshift: 11 * box.lift, font: { size: 11, color: colour("ink") },
      };
    });
  }

  function drawFrontier(evidence) {
    const groups = having(report.groups, evidence).filter((group) => group.usd_per_task > 0);
    const frontier = groups.filter((group) => group.on_frontier).sort((a, b) => a.usd_per_task - b.usd_per_task);
    const sure = groups.filter((group) => group.usd_per_success.clusters >= 5);
    const points = (list) => ({ x: list.map((group) => group.usd_per_task), y: list.map((group) => group.rate.value) });
    const marks = (list, marker) => ({ ...points(list), mode: "markers", marker, hoverinfo: "text", hovertext: list.map(hover) });
    const logs = groups.map((group) => Math.log10(group.usd_per_task));
    const range = [logs.reduce((a, b) => Math.min(a, b), 99) - 0.25, logs.reduce((a, b) => Math.max(a, b), -99) + 0.3];
    const steps = range[1] - range[0] > 2.5 ? [1] : [1, 2, 5];
    const ticks = [-6, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4].flatMap((power) => steps.map((step) => Number(`${step}e${power}`)));
    const place = (usd) => (Math.log10(usd) - range[0]) / (range[1] - range[0]);
    draw("frontier", [
      { ...points(frontier), mode: "lines", line: { color: colour("accent"), width: 1.5, dash: "dot" }, hoverinfo: "skip" },
      marks(groups.filter((group) => !sure.includes(group)), { size: 8, symbol: "circle-open", color: colour("abandoned") }),
      {
        ...marks(sure, { size: 12, color: sure.map((group) => colour(group.on_frontier ? "accent" : "abandoned")) }),
        error_y: whiskers(sure.map((group) => group.rate), "abandoned"),
      },
    ], "None of these tasks has a price.", {
      xaxis: {
        type: "log", range, title: { text: "Mean cost of a task", font: { size: 12 } }, tickvals: ticks,
        ticktext: ticks.map((usd) => `$${usd < 1 && usd >= 0.1 ? usd.toFixed(2) : usd}`),
      },
      yaxis: { ...RATE_AXIS, title: { text: "Succeeded", font: { size: 12 } } },
      annotations: labels(groups, place, document.getElementById("frontier").clientWidth - 80),
    });
  }

  function drawWeeks(id, evidence, measure, tint, yaxis, whenEmpty) {
    const weeks = having(report.weeks, evidence).filter((week) => week[measure].value !== null);
    const estimates = weeks.map((week) => week[measure]);
    const days = weeks.map((week) => Date.parse(week.name));
    const margin = WEEK / 2;
    // One wide interval must not flatten the line.
    const top = 2.5 * Math.max(...estimates.map((each) => each.value));
    const range = [0, 1.05 * Math.min(top, Math.max(...estimates.map((each) => each.high ?? each.value))) || 1];
    draw(id, [{
      x: weeks.map((week) => week.name), y: estimates.map((each) => each.value), mode: "lines+markers",
      line: { color: colour(tint), width: 2 }, marker: { size: 7 }, error_y: whiskers(estimates, tint),
      hoverinfo: "text", hovertext: weeks.map((week) => `Week of ${hover(week)}`),
    }], whenEmpty, {
      xaxis: {
        type: "date", showgrid: false, range: [days[0] - margin, days.at(-1) + margin].map((day) => new Date(day || 0).toISOString()),
        tick0: weeks[0]?.name, dtick: WEEK * Math.ceil(((days.at(-1) - days[0]) / WEEK + 1) / 4) || WEEK,
      },
      yaxis: { range, ...yaxis },
    });
  }

  function show(evidence) {
    for (const button of buttons) button.setAttribute("aria-pressed", button.dataset.evidence === evidence);
    for (const panel of document.querySelectorAll("[data-panel]")) panel.hidden = panel.dataset.panel !== evidence;
    drawKinds(evidence);
    drawFrontier(evidence);
    drawWeeks("weekly-rate", evidence, "rate", "succeeded", RATE_AXIS, "These tasks have no dates.");
    drawWeeks("weekly-cost", evidence, "usd_per_success", "accent", { tickprefix: "$" }, "No dated success has a price.");
  }

  const buttons = [...document.querySelectorAll("[data-evidence]")];
  if (buttons.length) {
    // The page opens on the strongest evidence that a fair share of the tasks have.
    const size = (button) => Number(button.dataset.tasks);
    let chosen = buttons.find((button) => size(button) >= Math.max(...buttons.map(size)) / 4).dataset.evidence;
    for (const button of buttons) button.addEventListener("click", () => show((chosen = button.dataset.evidence)));
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => show(chosen));
    show(chosen);
  }
}
