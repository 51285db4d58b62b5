import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join, posix, relative } from 'node:path';
import { createPathsMatcher, parseTsconfig } from 'get-tsconfig';
import { Graph, type Project } from '../graph';
import type { TargetCheckout } from '../target-checkout';
import { readsOf } from './inputs';
import { type Node, Report } from './report';

const GRAPH_PREFIX = 'landq-graph:';

// This script asks the workspace's own Nx for the graph, through the module that @nx/devkit re-exports.
// Plugins may print to standard output too, so the line with the graph has a prefix.
const SCRIPT = `
let nx;
try {
  nx = require('nx/src/devkit-exports');
} catch (error) {
  console.error('the workspace has no usable nx package: ' + error.message.split('\\n')[0]);
  process.exit(1);
}
nx.createProjectGraphAsync().then(
  ({ nodes, dependencies }) => {
    const nxJson = require('nx/src/config/configuration').readNxJson();
    const json = JSON.stringify({ nodes, dependencies, nxJson });
    process.stdout.write('\\n${GRAPH_PREFIX}' + json + '\\n', () => process.exit(0));
  },
  (error) => {
    const causes = error.getErrors ? error.getErrors() : [error];
    console.error(causes.map((cause) => cause.message).join(' ').replace(/\\s+/g, ' '));
    process.exit(1);
  },
);`;

export async function readGraph(dir: string, checkout: TargetCheckout): Promise<Graph> {
  if (!existsSync(join(dir, 'nx.json'))) throw new Error('the target has no nx.json');
  const output = await checkout.run({
    name: 'Nx',
    command: '"$LANDQ_NODE" -e "$LANDQ_SCRIPT"',
    env: {
      LANDQ_NODE: process.execPath,
      LANDQ_SCRIPT: SCRIPT,
      NX_DAEMON: 'false',
      NX_NO_CLOUD: 'true',
      // landq may itself have been started by Nx, in another workspace.
      NX_WORKSPACE_ROOT_PATH: dir,
      NX_WORKSPACE_DATA_DIRECTORY: join(dir, '.nx/workspace-data'),
    },
  });
  const line = output.split('\n').findLast((line) => line.startsWith(GRAPH_PREFIX));
  if (!line) throw new Error('Nx printed no graph');
  const report = Report.parse(JSON.parse(line.slice(GRAPH_PREFIX.length)));

  const projects: Project[] = [];
  for (const node of Object.values(report.nodes)) {
    const reads = readsOf(node, report);
    projects.push({
      name: node.name,
      folder: folderOf(node),
      packageName: await packageNameIn(join(dir, node.data.root)),
      inputs: reads.globs,
      doubt: reads.doubt,
      dependsOn: [...(report.dependencies[node.name] ?? []).map(({ target }) => target), ...reads.projects],
    });
  }
  return new Graph(projects, report.nxJson.plugins, aliasesIn(dir));
}

/**
 * Returns the folder that a project owns. A project in the top folder owns only its source root, since it
 * would otherwise own every file that is in no other project, including shared settings.
 */
function folderOf({ data: { root, sourceRoot } }: Node): string | undefined {
  const folders = [root, sourceRoot ?? '.'].map((folder) => posix.normalize(folder).replace(/\/$/, ''));
  return folders.find((folder) => folder !== '.');
}

async function packageNameIn(folder: string): Promise<string | undefined> {
  const file = join(folder, 'package.json');
  return existsSync(file) ? (JSON.parse(await readFile(file, 'utf8')) as { name?: string }).name : undefined;
}

function aliasesIn(dir: string): (specifier: string) => string[] {
  const path = ['tsconfig.base.json', 'tsconfig.json'].map((name) => join(dir, name)).find(existsSync);
  const match = path ? createPathsMatcher({ path, config: parseTsconfig(path) }) : null;
  return (specifier) => match?.(specifier).map((file) => relative(dir, file)) ?? [];
}
