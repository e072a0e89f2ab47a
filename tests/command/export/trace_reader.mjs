// Prints what Chrome's own trace engine makes of a trace: each thread's tree, and the tasks.
import { readFileSync } from 'node:fs';

globalThis.DOMRect ??= class {}; // the engine expects a browser
const { TraceModel } = await import('@paulirish/trace_engine');

const model = TraceModel.Model.createWithAllHandlers();
await model.parse(JSON.parse(readFileSync(process.argv[2], 'utf8')).traceEvents);
const { Renderer, UserTimings } = model.parsedTrace().data;

const nanoseconds = (microseconds) => Math.round(microseconds * 1000);
const tree = ({ entry, children }) => [entry.name, nanoseconds(entry.dur), children.map(tree)];
const threads = [...Renderer.processes.values()].flatMap((process) => [...process.threads.values()]);
console.log(JSON.stringify({
  threads: Object.fromEntries(threads.filter((thread) => thread.tree?.roots.size)
    .map((thread) => [thread.name, [...thread.tree.roots].map(tree)])),
  tasks: UserTimings.performanceMeasures.map((task) => [task.name, nanoseconds(task.dur)]),
}));
