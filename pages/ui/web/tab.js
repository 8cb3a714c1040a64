// The browser tab: its token, its address, and whether it is connected. pages/ui/tabs.py is the other half.

const [TOKEN, ADDRESS] = ["knn-lab tab", "knn-lab address"];
const app = document.querySelector("[data-test-connection-state]");
const memory = new Map(); // for a browser that allows no storage; it still outlasts a dropped connection
let wake, shown;

export const connection = new EventTarget();
export const isConnected = () => app.dataset.testConnectionState === "CONNECTED";

function stored(name, value) {
  if (value !== undefined) memory.set(name, value);
  try {
    if (value !== undefined) sessionStorage.setItem(name, value);
    return sessionStorage.getItem(name);
  } catch {
    return memory.get(name);
  }
}

// Unlike st.query_params, this adds no step to the browser's history.
export function keepAddress(query) {
  history.replaceState(history.state, "", location.pathname + (query && `?${query}`));
  stored(ADDRESS, location.search);
}

// Another page or lesson starts at its top, and not under the menu that a phone opens over it.
function arrive() {
  document.querySelector('[data-testid="stMain"]')?.scrollTo(0, 0);
  document.querySelector('[data-testid="stSidebar"]:is([aria-expanded="true"], [data-collapsed="false"]) [data-testid="stSidebarCollapseButton"] button')?.click();
}

export function show({ data, setStateValue }) {
  if (data.question) {
    const [query, ours] = [location.search.slice(1), location.search === stored(ADDRESS)];
    if (!ours) stored(ADDRESS, "another"); // the session is about to turn to this link
    return setStateValue("hello", { question: data.question, token: stored(TOKEN), query, ours });
  }
  stored(TOKEN, data.token);
  const place = data.path + (data.query?.match(/lesson=\d+/) ?? "");
  if (place !== shown && shown !== undefined) arrive();
  shown = place;
  wake = () => setStateValue("woke", Date.now());
  if (data.query !== null && location.pathname.endsWith(data.path)) keepAddress(data.query);
}

// The server may have forgotten the page meanwhile, and Streamlit does not always run it again.
new MutationObserver(() => {
  if (isConnected()) wake?.();
  connection.dispatchEvent(new Event("change"));
}).observe(app, { attributeFilter: ["data-test-connection-state"] });

// Plotly takes a touch for a drag, so the page would not scroll, and selects the point of the tap before. Without the
// touch, the browser scrolls, and passes a tap on as a move and a click of the mouse.
document.addEventListener("touchstart", (event) => event.target.matches?.(".nsewdrag") && event.stopPropagation(), true);
