// Sort, search and unfold the rankings. The style sheet alone works the check boxes.

const collator = new Intl.Collator(undefined, { numeric: true });

function enhance(ranking) {
  const headers = [...ranking.querySelectorAll("th")];
  const body = ranking.querySelector("tbody");
  const rows = [...body.rows];
  const search = ranking.querySelector("[type=search]");

  function sortBy(header) {
    const reversed = { ascending: "descending", descending: "ascending" }[header.ariaSort];
    const direction = reversed ?? header.dataset.first ?? "ascending";
    const sign = direction === "ascending" ? 1 : -1;
    const isNumber = header.classList.contains("number");
    const key = (row) => {
      const cell = row.cells[header.cellIndex];
      return (isNumber ? cell.dataset.order : cell.firstChild.textContent) ?? "";
    };
    // Empty cells stay last in both directions, and equal ones stay in rank order.
    const sorted = [...rows].sort((one, other) => {
      const [a, b] = [key(one), key(other)];
      if (a === "" || b === "") return (a === "") - (b === "");
      return sign * (isNumber ? a - b : collator.compare(a, b));
    });
    for (const each of headers) each.ariaSort = each === header ? direction : null;
    body.append(...sorted);
  }

  function unfold(button) {
    const open = button.ariaExpanded !== "true";
    const { team } = button.closest("tr").dataset;
    button.ariaExpanded = open;
    for (const row of rows) if (row.dataset.team === team) row.classList.toggle("unfolded", open);
  }

  function find() {
    const wanted = search.value.trim().toLowerCase();
    for (const row of rows) {
      const names = [...row.querySelectorAll(".team bdi, .model bdi")];
      row.hidden = !names.some((name) => name.textContent.toLowerCase().includes(wanted));
    }
    ranking.classList.toggle("searching", wanted !== "");
    const found = rows.filter((row) => !row.hidden).length;
    ranking.querySelector(".found").textContent = wanted && `Found ${found} of ${rows.length}.`;
  }

  for (const header of headers) header.addEventListener("click", () => sortBy(header));
  for (const button of body.querySelectorAll(".more")) button.addEventListener("click", () => unfold(button));
  search.addEventListener("input", find);
  search.hidden = false;
}

document.querySelectorAll(".ranking").forEach(enhance);
