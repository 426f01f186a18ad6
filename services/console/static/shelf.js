// What is on the disk: wearers, protocols, and the present wearer's recordings.

import { call, state } from "./link.js";

const REFRESH_MS = 5000;
const NOTHING = { wearers: [], protocols: [], recordings: [] };
let [found, askedFor, askedMs] = [NOTHING, "", -Infinity];

/** What is known now. Asking keeps it fresh, so the disk is read only for a view that shows it. */
export function shelf() {
  const wearer_id = state.latest.leg?.wearer.id ?? "";
  const about = JSON.stringify([state.latest.leg?.wearer, state.latest.trial?.file]);
  if (found.wearer_id !== wearer_id) found = { ...found, wearer_id, recordings: [] };
  if (state.hello?.access === "control" && (about !== askedFor || performance.now() - askedMs > REFRESH_MS)) {
    [askedFor, askedMs] = [about, performance.now()];
    call("browse", { wearer_id }).then((reply) => {
      if (reply.ok && about === askedFor) found = { ...reply, wearer_id };
    });
  }
  return found;
}
