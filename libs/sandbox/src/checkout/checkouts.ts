import { TransientFault } from '@landq/faults';
import type { Clone, Remote } from '@landq/git';
import { type Access, opensSocket, type WorkspaceHost } from '../access';
import { isDiskFull } from '../files';
import { Overlay } from '../layers/overlay';
import { canOverlay } from '../layers/support';
import { Workspace } from '../workspace';
import { archiveOfCandidate, type CandidateSpec, Candidates, copyOf } from './candidate';

export interface CheckoutSpec extends CandidateSpec {
  access: Access;
  /** Puts every file in the workspace's `dir`, for a caller that reads them there. */
  isWhole?: boolean;
}

/**
 * Makes a new repository and work tree for each use. It does not depend on the clone, and nothing that is done in it can
 * reach the clone or another checkout.
 * It is an overlay of shared layers, or a whole copy where there are no overlays.
 */
export class Checkouts {
  private readonly candidates: Candidates;
  private isSharing = true;

  constructor(
    private readonly host: WorkspaceHost,
    clone: Clone,
    /** The URL of `origin`. It must hold no credential. */
    private readonly origin: string,
    /** Where the tags come from. Without it, a checkout has none. */
    remote?: Remote,
  ) {
    this.candidates = new Candidates(host.area.dir, clone, origin, remote);
  }

  /** The commits must be in the clone. The caller removes the workspace. */
  async create(spec: CheckoutSpec): Promise<Workspace> {
    const workspace = await Workspace.create(this.host, { ...spec.access, origin: this.origin });
    try {
      const isShared = await this.canShare(spec);
      const candidate = await this.candidates.take(spec, { withFiles: isShared });
      workspace.overlay = new Overlay(candidate, {
        copyTo: (dir) => copyOf(candidate, spec.head, dir),
        stopSharing: () => (this.isSharing = false),
      });
      if (!isShared) await workspace.unshare();
      return workspace;
    } catch (error) {
      // git often says only that it could not write a file.
      const isFull = await isDiskFull(workspace.dir);
      await workspace.remove();
      throw isFull ? new TransientFault(`the disk of ${this.host.area.shared} is full`) : error;
    }
  }

  /** Streams the repository that a checkout would have. The commits must be in the clone. */
  async *archive(spec: CandidateSpec): AsyncGenerator<Buffer> {
    const candidate = await this.candidates.take(spec, { withFiles: false });
    try {
      yield* archiveOfCandidate(candidate);
    } finally {
      await candidate.release();
    }
  }

  /** Removes the shared layers, each once no checkout uses it. */
  clear(): Promise<void> {
    return this.candidates.clear();
  }

  private async canShare({ access, isWhole }: CheckoutSpec): Promise<boolean> {
    if (isWhole || !this.isSharing || access.sandbox === 'off') return false;
    return (await canOverlay(this.host.area.dir)) && !opensSocket(this.host, access);
  }
}
