// One Python, off the page's thread. It answers each request with its progress, and then a reply.
import { startPython } from "./live-start.js";

const SIGINT = 2;
const POLL = 60; // ms
const run = { permit: "", askAt: Infinity, isWanted: true };

// Python cannot wait for a promise, so it fetches in this older way.
function fetchNow(path) {
  const request = new XMLHttpRequest();
  request.open("GET", new URL(path, import.meta.url), false);
  request.responseType = "arraybuffer";
  request.send();
  if (request.status !== 200) throw new Error(`${path}: the server answered ${request.status}`);
  return new Uint8Array(request.response);
}

// A busy worker hears no message, and sharing memory with it takes headers that GitHub Pages cannot
// send. It can read a blob, though, which the page revokes. Pyodide looks at this as Python runs.
const interrupts = {
  get 0() {
    if (Date.now() < run.askAt) return 0;
    try {
      if (run.isWanted) fetchNow(run.permit);
    } catch {
      run.isWanted = false;
    }
    run.askAt = Date.now() + POLL;
    return run.isWanted ? 0 : SIGINT;
  },
  set 0(_) {},
};

async function start() {
  // The page names a worker "again" after a failure, which a file in the cache may have caused.
  const pyodide = await startPython(name === "again" ? "reload" : undefined, () => postMessage({ alive: true }));
  const { connect } = pyodide.pyimport("driftbook_tools.live.browser");
  pyodide.setInterruptBuffer(interrupts);
  const report = (progress) => postMessage({ progress });
  return connect(fetchNow, (label, share) => report({ label, share }), (part) => report({ part: JSON.parse(part) }));
}

const crash = (error) => postMessage({ crash: String(error?.message ?? error).slice(-300) });

start().then((answer) => {
  onmessage = ({ data: { request, permit } }) => {
    Object.assign(run, { permit, askAt: Date.now() + POLL, isWanted: true });
    try {
      postMessage({ reply: JSON.parse(answer(JSON.stringify(request))) });
    } catch (error) {
      if (error.type === "KeyboardInterrupt") postMessage({ reply: {} });
      else crash(error);
    }
  };
  postMessage({ ready: true });
}, crash);
