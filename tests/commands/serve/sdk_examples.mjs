// Validates, classifies, retries and cancels with GitHub's SDK, and prints what came back.
// Run it where @github/copilot-sdk resolves. Its argument is JSON: { kind, target, options, document }.
import { CopilotClient, RuntimeConnection } from "@github/copilot-sdk";

const { kind, target, options, document } = JSON.parse(process.argv[2]);
const connection = {
  stdio: () => RuntimeConnection.forStdio(target),
  tcp: () => RuntimeConnection.forTcp(target),
  uri: () => RuntimeConnection.forUri(target.url, { connectionToken: target.token }),
}[kind]();

const client = new CopilotClient({ connection, ...options });
await client.start();
const classify = (params, call) => client.rpc.taskAnalytics.classifyTrajectory({ events: [document], ...params }, call);

const validation = await classify({ validateOnly: true });
const invalid = await classify({ events: [{ steps: 3 }] });
const result = await classify({ classifiers: ["task_taxonomy", "task_outcome"], maxConcurrentRequests: 2 });
const retry = await classify({ previousResult: result, classifiers: ["task_outcome"], maxConcurrentRequests: 1 });
const large = await classify({ events: [{ ...document, extra: { n: 2n ** 53n + 1n } }], validateOnly: true });

const controller = new AbortController();
const pending = classify({ judge: { model: "hangs" } }, { signal: controller.signal });
controller.abort();
const aborted = await pending.catch((error) => error.name);

const refused = await classify({ validateOnly: "yes" }).catch((error) => error.code);
const ping = await client.ping("still there");
const stopErrors = (await client.stop()).map(String);
console.log(JSON.stringify({ validation, invalid, result, retry, large, aborted, refused, ping, stopErrors }));
