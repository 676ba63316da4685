// The status card: the `status` topic at one moment, in words.

/** Rows of [name, text, colour]; a row with no colour is idle. */
function statusRows(recording, time) {
  const state = recording.stateAt(time);
  if (!state) return [["status", "not in this bag"]];
  const rayRow = (kind, outOfReach, ...details) => {
    const ray = recording.rayAt(kind, time);
    if (!ray) return [kind, "no target"];
    const parts = [`${(ray.error / DEGREE).toFixed(2)}° off`, ...details, outOfReach && "out of reach"];
    return [kind, parts.filter(Boolean).join(", "), THEME[kind]];
  };
  const rows = [rayRow("look", state.look_out_of_reach), rayRow("aim", state.aim_out_of_reach, state.aim_pose)];
  for (const side of SIDES) {
    const hand = recording.rayAt(side, time);
    if (hand) rows.push([`${side} hand`, `${(1000 * hand.error).toFixed(0)} mm off`, THEME[side]]);
  }
  if (state.held_back_by.length) rows.push(["held back", state.held_back_by.join(" and "), THEME.stop]);

  if (recording.robot.walks) {
    const speed = recording.speedAt(time);
    const gait = [state.gait, speed > 0.005 && `${speed.toFixed(2)} m/s`, state.speed_capped && "capped"];
    const contacts = recording.contacts.around(time)[0];
    const down = SIDES.filter((_, side) => contacts[side] > 0.5);
    rows.push(["gait", gait.filter(Boolean).join(", "), THEME.text]);
    rows.push(["feet", ["in flight", `${down[0]} down`, "both down"][down.length], THEME.text]);
  }
  const hit = recording.hits[indexAt(recording.hits, time)];
  const fresh = hit && time - hit.time < HIT_SECONDS;
  rows.push(["hit", hit ? `${hit.side}, ${(time - hit.time).toFixed(1)} s ago` : "none", fresh && THEME.hit]);
  if (state.recentering) rows.push(["body", "re-centering", THEME.text]);
  if (state.stopped_by) rows.push(["stop", state.stopped_by, THEME.stop]);
  return rows;
}

function showStatus(recording, time) {
  const cells = statusRows(recording, time).flatMap(([name, text, colour]) => {
    const value = element("dd", { textContent: text });
    value.style.color = colour || THEME.dim;
    return [element("dt", { textContent: name }), value];
  });
  byId("status").replaceChildren(...cells);
}

function showLabels(labels, view) {
  const spans = labels.flatMap(({ text, point, colour }) => {
    const place = view.project(point);
    if (!place) return [];
    const span = element("span", { textContent: text });
    Object.assign(span.style, { left: `${place[0]}px`, top: `${place[1]}px`, color: colour });
    return [span];
  });
  byId("labels").replaceChildren(...spans);
}
