import type { Recorded } from "./data";
import { byId, showNotice } from "./dom";
import { Live } from "./live/live";
import type { LiveData } from "./live/protocol";
import { Player } from "./player";

try {
  const data: Recorded | LiveData = JSON.parse(byId("recording").textContent);
  const [mode, other] = "live" in data ? ["live", "recorded"] : ["recorded", "live"];
  for (const node of document.querySelectorAll(`[data-for=${other}]`)) node.remove();
  document.body.className = mode;
  byId("title").textContent = data.robot_name;
  const { viewer } = "live" in data ? new Live(data) : new Player(data);
  viewer.draw(performance.now());
  // For the browser's console, and for tests.
  Object.assign(window, { limber: viewer });
} catch (error) {
  showNotice(`This page could not start: ${error}`);
  throw error;
}
