import { spawn } from 'node:child_process';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';

/** Serves one request of git's smart HTTP protocol with git's own server. `path` is what follows the repository. */
export async function serveGit(
  gitDir: string,
  path: string,
  url: URL,
  request: IncomingMessage,
  response: ServerResponse,
  {
    takesPushOf,
    beforeReply,
  }: { takesPushOf(commit: string, branch: string): boolean; beforeReply(): Promise<void> },
): Promise<void> {
  const { headers } = request;
  const body = await buffer(request);
  const [, pushed, branch = ''] =
    /\w{40} (?!0{40})(\w{40}) refs\/heads\/([^\0]+)\0/.exec(body.toString('latin1')) ?? [];
  // Git refuses to update a hidden ref, which a client sees as it sees a protected branch.
  const refusal =
    pushed && !takesPushOf(pushed, branch) ? ['-c', `receive.hideRefs=refs/heads/${branch}`] : [];
  const child = spawn('git', [...refusal, 'http-backend'], {
    stdio: ['pipe', 'pipe', 'ignore'],
    env: {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: gitDir,
      GIT_HTTP_EXPORT_ALL: '1',
      PATH_INFO: path,
      QUERY_STRING: url.search.slice(1),
      REQUEST_METHOD: request.method,
      REMOTE_USER: 'landq',
      CONTENT_TYPE: headers['content-type'],
      HTTP_CONTENT_ENCODING: headers['content-encoding'],
      HTTP_GIT_PROTOCOL: headers['git-protocol'] as string | undefined,
    },
  });
  child.stdin.on('error', () => undefined).end(body);
  const output = await buffer(child.stdout);
  await beforeReply();

  const split = output.indexOf('\r\n\r\n');
  const head = output.subarray(0, split).toString().split('\r\n');
  const { Status = '200', ...rest } = Object.fromEntries(head.map((line) => line.split(': '))) as Record<
    string,
    string
  >;
  response.writeHead(parseInt(Status, 10), rest).end(output.subarray(split + 4));
}
