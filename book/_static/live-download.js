// Fetches the site's files so that every failure has a cause, and the host's file types do not matter.
import runtimeFolder from "./runtime.js"; // which the build writes

export const runtime = new URL(runtimeFolder, import.meta.url);
const TYPES = { js: "text/javascript", mjs: "text/javascript", wasm: "application/wasm" };
const SILENCE = 45_000; // ms without a byte of any file
const { fetch } = globalThis;
let heardAt;

// Resolves to a whole file, as a Response. `cache` is fetch's own option.
export async function download(address, { cache, onBytes } = {}) {
  const name = String(address).split("/").at(-1), stalled = new AbortController();
  heardAt = Date.now();
  const watch = setInterval(() => Date.now() - heardAt > SILENCE && stalled.abort(), 1000);
  try {
    const reply = await fetch(address, { cache, signal: stalled.signal });
    const hint = reply.status === 404 ? "; if the book has been updated, reload the page" : "";
    if (!reply.ok) throw new Error(`the server answered ${reply.status}${hint}`);
    const chunks = [], body = reply.body.getReader();
    for (let read; !(read = await body.read()).done; heardAt = Date.now()) {
      chunks.push(read.value);
      onBytes?.(read.value.length);
    }
    const type = TYPES[name.split(".").at(-1)] ?? "application/octet-stream";
    return new Response(new Blob(chunks), { headers: { "Content-Type": type } });
  } catch (error) {
    throw new Error(`${name} could not be downloaded (${stalled.signal.aborted ? "the server stopped answering" : error.message}).`);
  } finally {
    clearInterval(watch);
  }
}

// Runs a downloaded script. Unlike `import` of its address, this can be tried again.
export async function run(reply, name) {
  const address = URL.createObjectURL(await reply.blob());
  try {
    return await import(address);
  } catch (error) {
    throw new Error(`${name} could not be run (${error.message}).`);
  }
}

const libraries = new Map();

// Runs one of the runtime's scripts, once. After a failure, it passes over the browser's cache.
export function library(path) {
  if (!libraries.get(path)) {
    const cache = libraries.has(path) ? "reload" : undefined;
    const loaded = download(new URL(path, runtime), { cache }).then((reply) => run(reply, path));
    libraries.set(path, loaded);
    loaded.catch(() => libraries.set(path, undefined));
  }
  return libraries.get(path);
}
