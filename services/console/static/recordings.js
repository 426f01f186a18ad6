// The wearer's recordings, by day, with their reports and exports.

import { showAnswer } from "./act.js";
import { $, element, fill, fixed, setText, timeOfDay } from "./dom.js";
import { call, fresh } from "./link.js";

const EXPORTS = { csv: "CSV", parquet: "Parquet", mat: "MATLAB", mcap: "MCAP" };
const DAY = new Intl.DateTimeFormat([], { dateStyle: "full" });
const making = new Set();
const reports = new Map();

async function make(product, files, key) {
  if (making.has(key)) return;
  making.add(key);
  const reply = await call("make", { product, files });
  making.delete(key);
  if (!reply.ok) return showAnswer(reply);
  if (product === "report") reports.set(key, reply.url);
  else element("a", { href: reply.url, download: "" }).click();
  showAnswer({ ok: true, detail: product === "report" ? "the report is ready to open" : "the file is in your downloads" });
}

/** A report opens only when asked to, since a tab that came up by itself would cover Stop. */
function fileButtons(label, product, files, className = "") {
  const key = `${product} ${files}`;
  if (!reports.has(key)) {
    const [busy, onclick] = [making.has(key), () => make(product, files, key)];
    return [element("button", { className, onclick, ariaBusy: String(busy) }, busy ? "Working…" : label)];
  }
  const follow = (how) => () => {
    element("a", { href: reports.get(key), ...how }).click();
    setTimeout(() => reports.delete(key), 20000);
  };
  return [
    element("button", { className: "primary", onclick: follow({ target: "_blank" }) }, "Open report"),
    element("button", { onclick: follow({ download: "" }) }, "Save"),
  ];
}

function recordingRow({ file, trial, started }, recording) {
  const facts = element("small", {}, timeOfDay(new Date(started)), element("span", { className: "size" }), recording ? " · recording" : "");
  return element(
    "li",
    {},
    element("span", { className: "grow" }, element(trial ? "strong" : "span", {}, trial || "Between trials"), facts),
    ...fileButtons("Report", "report", [file]),
    ...Object.entries(EXPORTS).flatMap(([product, label]) => fileButtons(label, product, [file])),
  );
}

function listRows(recordings, openFile) {
  const dayOf = ({ started }) => DAY.format(new Date(started));
  const days = [...new Set(recordings.map(dayOf))].map((day) => [day, recordings.filter((each) => dayOf(each) === day)]);
  return days.flatMap(([day, ofDay]) => [
    element(
      "li",
      { className: "day" },
      element("span", { className: "grow muted" }, day),
      ...fileButtons("Report of the visit", "report", ofDay.map(({ file }) => file).reverse()),
    ),
    ...ofDay.map((recording) => recordingRow(recording, openFile?.endsWith(`/${recording.file}`))),
  ]);
}

export function renderRecordings(recordings) {
  const openFile = fresh("trial")?.file;
  const source = [recordings.map(({ file }) => file), openFile, [...making], [...reports]];
  fill($("recordings"), source, () =>
    recordings.length ? listRows(recordings, openFile) : [element("li", { className: "muted" }, "None of this wearer yet.")],
  );
  $("recordings")
    .querySelectorAll(".size")
    .forEach((size, index) => setText(size, ` · ${fixed(recordings[index].bytes / 1e6, 1, " MB")}`));
}
