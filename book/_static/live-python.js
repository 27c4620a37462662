// The page's one Python. It runs the newest request, and gives up the older ones.
const GRACE = 1000; // ms that a preview may go on, so that curves keep coming while a slider moves
const PATIENCE = 3000; // ms that a run may take to heed an interrupt, before its worker is ended
const SILENCE = 120_000; // ms that a start may go without a sign of life
let worker, running, waiting, hasFailed;

function start() {
  const started = new Worker(new URL("live-worker.js", import.meta.url), { type: "module", name: hasFailed ? "again" : "" });
  let watch;
  const hear = ({ ready, progress, reply, crash }) => {
    clearTimeout(watch);
    if (started !== worker) return;
    if (progress) running?.onProgress(progress);
    if (ready) [started.isReady, hasFailed] = [true, false];
    if (ready || reply) settle(reply);
    if (!crash) {
      if (!started.isReady) watch = setTimeout(hear, SILENCE, { crash: "nothing has happened for two minutes." });
      return;
    }
    hasFailed = !started.isReady;
    if (!running) [running, waiting] = [waiting]; // it is for the reader to try again
    end({ crashed: true, error: { message: `Python ${hasFailed ? "could not start" : "stopped"}: ${crash}` } });
  };
  started.onmessage = ({ data }) => hear(data);
  started.onerror = (event) => hear({ crash: event.message || "its scripts could not be downloaded; if the book has been updated, reload the page." });
  queueMicrotask(() => hear({}));
  return started;
}

function end(reply) {
  worker.terminate();
  worker = undefined;
  settle(reply);
}

function settle(reply) {
  if (running) {
    clearTimeout(running.timer);
    URL.revokeObjectURL(running.permit);
    running.resolve(reply);
    running = undefined;
  }
  dispatch();
}

function dispatch() {
  if (running || !waiting) return;
  // Edited code may have changed the library, so the book's own never runs after it.
  if (worker?.ranEdits && !waiting.edited) return end();
  worker ??= start();
  if (!worker.isReady) return waiting.onProgress({ starting: true });
  [running, waiting] = [waiting];
  worker.ranEdits ||= running.edited;
  running.permit = URL.createObjectURL(new Blob()); // the run goes on while this can be read
  running.onProgress({});
  worker.postMessage({ request: running.request, permit: running.permit });
}

// Gives up all runs so far.
export function abandon() {
  waiting?.resolve();
  waiting = undefined;
  if (!running || running.timer) return;
  running.timer = setTimeout(() => {
    URL.revokeObjectURL(running.permit);
    running.timer = setTimeout(end, PATIENCE);
  }, running.request.preview ? GRACE : 0);
}

// Resolves to Python's reply. A run that was given up may resolve to nothing, or to an error.
export function run(request, edited, onProgress) {
  abandon();
  return new Promise((resolve) => {
    waiting = { request, edited, onProgress, resolve };
    dispatch();
  });
}
