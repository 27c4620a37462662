// Starts Pyodide in a worker, with NumPy and driftbook. It ends in a Python or in an error.
import { download, run, runtime } from "./live-download.js";

// `onLife` is called at each sign that it is getting on.
export function startPython(cache, onLife) {
  return new Promise((resolve, reject) => {
    // Where its own downloads or its WebAssembly fail, Pyodide only logs that, and waits for ever.
    const fatal = (promise, words = "") => promise.catch((error) => {
      reject(new Error(words + error.message));
      throw error;
    });
    const { fetch } = globalThis, { instantiateStreaming } = WebAssembly;
    const get = (address) => fatal(download(new URL(address, runtime), { cache, onBytes: onLife }));
    globalThis.fetch = get;
    WebAssembly.instantiateStreaming = (...given) =>
      fatal(instantiateStreaming(...given).finally(onLife), "pyodide.asm.wasm is damaged, or too new for this browser: ");

    async function start() {
      const script = async (path) => run(await get(path), path);
      const archives = ["packages.zip", new URL("driftbook.zip", import.meta.url)].map(get);
      const [{ loadPyodide }, core] = await Promise.all(["pyodide/pyodide.mjs", "pyodide/pyodide.asm.mjs"].map(script));
      const pyodide = await loadPyodide({ indexURL: new URL("pyodide/", runtime).href, createPyodideModule: core.default });
      for (const archive of archives) {
        onLife();
        pyodide.unpackArchive(await (await archive).arrayBuffer(), "zip", { extractDir: "/packages" });
      }
      pyodide.runPython("import sys; sys.path.insert(0, '/packages')");
      globalThis.fetch = fetch;
      return pyodide;
    }
    start().then(resolve, reject);
  });
}
