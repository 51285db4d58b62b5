import { mkdir, mkdtemp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { overlaid } from '../confine/bubblewrap';
import { failureAfter, sandboxSupport } from '../confine/support';
import { removeFolder } from '../files';

/** With this on, the kernel refuses a command's overlay while that of the one before is still being unmounted. */
const INDEX_SETTING = '/sys/module/overlay/parameters/index';
/** Replacing a folder needs extended attributes, which some file systems lack. */
const REPLACE_FOLDER = 'rm -r old && mkdir old && [ ! -e old/inner ]';

const probed = new Map<string, Promise<boolean>>();

async function probe(writes: string, layers: string): Promise<boolean> {
  const { bwrap, overlays } = await sandboxSupport();
  if (!bwrap || !overlays) return false;
  if ((await readFile(INDEX_SETTING, 'utf8').catch(() => '')).startsWith('Y')) return false;

  const [own, layer] = [await mkdtemp(join(writes, 'probe-')), await mkdtemp(join(layers, 'probe-'))];
  const [dir, work] = [join(own, 'dir'), join(own, 'work')];
  try {
    for (const folder of [dir, work, join(layer, 'old/inner')]) await mkdir(folder, { recursive: true });
    return !(await failureAfter(overlaid(bwrap, dir, [layer], work), REPLACE_FOLDER));
  } finally {
    await Promise.all([own, layer].map(removeFolder));
  }
}

/** Whether a folder in `writes` can be laid over one in `layers`. That depends on both file systems, so it is tried once. */
export function canOverlay(writes: string, layers = writes): Promise<boolean> {
  const key = `${writes}\0${layers}`;
  const result = probed.get(key) ?? probe(writes, layers);
  probed.set(key, result);
  result.catch(() => probed.delete(key));
  return result;
}
