// The task table. It draws one page at a time, and puts every value in as text.
{
  const PAGE = 25;
  const section = document.getElementById("tasks");
  const form = section.querySelector("form");
  const tasks = report.tasks.map((values) => Object.fromEntries(report.fields.map((field, at) => [field, values[at]])));
  const words = (value) => value?.replaceAll("_", " ");
  const named = (field, value) => (field === "outcome" ? OUTCOMES[value] : field === "kind" ? words(value) : value);
  const labelsOf = (task) => Object.entries(task.labels).map((pair) => pair.join("="));
  const dollars = (usd) => `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;

  function element(tag, text, className) {
    return Object.assign(document.createElement(tag), { textContent: text ?? "" }, className && { className });
  }

  function cost(task) {
    if (task.usd === null) return null;
    const mark = !task.fully_priced || task.lower_bound ? "≥" : task.estimated_usd !== null || task.share_of_total ? "≈" : "";
    return mark + dollars(task.usd);
  }

  function duration({ seconds }) {
    if (seconds === null) return null;
    return seconds < 90 ? `${Math.round(seconds)} s` : seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
  }

  const COLUMNS = [
    { field: "started", title: "Started (UTC)", text: (task) => task.started?.slice(0, 16).replace("T", " ") },
    { field: "agent", title: "Agent" },
    { field: "model", title: "Model" },
    { field: "project", title: "Project" },
    { field: "kind", title: "Kind of work" },
    { field: "outcome", title: "Outcome" },
    { field: "evidence", title: "Evidence" },
    { field: "usd", title: "Cost", text: cost, number: true },
    { field: "seconds", title: "Time", text: duration, number: true },
    { field: "session", title: "Session", text: (task) => `${task.session.slice(0, 8)} #${task.task}` },
  ];
  let order = { field: "usd", sign: -1 };
  let page = 0;

  function detail(task) {
    const facts = {
      Log: task.source + (task.log_deleted ? " (gone)" : ""),
      Session: task.session,
      "First event": task.event_id,
      Turns: task.first_turn ? `${task.first_turn} to ${task.last_turn}` : "no prompt",
      "Benchmark task": task.benchmark_task,
      Model: task.model && task.model + (task.effort ? ` (${task.effort})` : ""),
      "Outcome from": words(task.basis),
      Reward: task.reward?.toString(),
      Frustrated: task.frustrated === null ? null : task.frustrated ? "yes" : "no",
      Tokens: task.input_tokens === null ? null : `${task.input_tokens.toLocaleString("en")} in, ${task.output_tokens?.toLocaleString("en") ?? "unknown"} out`,
      Cost: task.usd === null ? "unknown" : [
        dollars(task.usd),
        task.estimated_usd === null ? "recorded" : "estimated",
        task.share_of_total && "a share of a session total",
        (!task.fully_priced || task.lower_bound) && "a lower bound",
        task.subagent_usd && `${dollars(task.subagent_usd)} of it by subagents`,
      ].filter(Boolean).join(", "),
      Labels: labelsOf(task).join(", "),
    };
    const list = element("dl");
    for (const [name, value] of Object.entries(facts)) if (value) list.append(element("dt", name), element("dd", value));
    const row = element("tr", "", "detail");
    row.append(Object.assign(element("td"), { colSpan: COLUMNS.length }));
    row.firstChild.append(list);
    return row;
  }

  function taskRow(task) {
    const row = Object.assign(element("tr", "", "task"), { tabIndex: 0 });
    for (const { field, text, number } of COLUMNS) {
      const cell = element("td", (text ? text(task) : named(field, task[field])) ?? "–", number && "number");
      if (field === "outcome" && task.outcome) cell.prepend(element("i", "", task.outcome));
      row.append(cell);
    }
    const toggle = () => {
      const open = row.getAttribute("aria-expanded") === "true";
      row.setAttribute("aria-expanded", !open);
      if (open) row.nextSibling.remove();
      else row.after(detail(task));
    };
    row.addEventListener("click", toggle);
    row.addEventListener("keydown", (event) => event.key === "Enter" && toggle());
    return row;
  }

  function matching() {
    const { search, ...chosen } = Object.fromEntries(new FormData(form));
    const wanted = Object.entries(chosen).filter(([, value]) => value);
    const terms = search.toLowerCase().split(/\s+/).filter(Boolean).map(words);
    const textOf = (task) => (task.haystack ??= words(
      [...Object.values(task), `#${task.task}`, ...labelsOf(task)].filter((value) => typeof value === "string").join(" ").toLowerCase()));
    const { field, sign } = order;
    return tasks
      .filter((task) => wanted.every(([name, value]) => task[name] === value) && terms.every((term) => textOf(task).includes(term)))
      .sort((a, b) => (a[field] === null) - (b[field] === null) || sign * ((a[field] > b[field]) - (a[field] < b[field])));
  }

  function update(toPage) {
    page = toPage;
    const found = matching();
    const rows = found.slice(page * PAGE, (page + 1) * PAGE);
    section.querySelector("tbody").replaceChildren(...rows.map(taskRow));
    section.querySelector("[role=status]").textContent = found.length
      ? `${page * PAGE + 1}–${page * PAGE + rows.length} of ${found.length.toLocaleString("en")}. ≈ is an estimate, ≥ a lower bound.`
      : "No task matches.";
    section.querySelector("[data-step='-1']").disabled = page === 0;
    section.querySelector("[data-step='1']").disabled = (page + 1) * PAGE >= found.length;
    COLUMNS.forEach(({ field }, at) => {
      section.querySelectorAll("th")[at].ariaSort = field !== order.field ? null : order.sign > 0 ? "ascending" : "descending";
    });
  }

  for (const { field, title, number } of COLUMNS) {
    const heading = element("th", "", number && "number");
    heading.append(element("button", title));
    heading.addEventListener("click", () => {
      order = { field, sign: field === order.field ? -order.sign : number || field === "started" ? -1 : 1 };
      update(0);
    });
    section.querySelector("thead tr").append(heading);
  }
  for (const select of form.querySelectorAll("select")) {
    const values = [...new Set(tasks.map((task) => task[select.name]))].filter(Boolean).sort();
    for (const value of values) select.append(new Option(named(select.name, value), value));
  }
  form.addEventListener("input", () => update(0));
  form.addEventListener("submit", (event) => event.preventDefault());
  for (const button of section.querySelectorAll("[data-step]")) {
    button.addEventListener("click", () => update(page + Number(button.dataset.step)));
  }
  update(0);
}
