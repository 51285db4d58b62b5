/** The constants of the policy. They affect how fast the queue is, and none can get a bad change landed. */
export const TUNING = {
  /** A path other than the likeliest is built if its chance is above this. */
  hedgeAbove: 0.48,
  /** A running build is cancelled if the chance of its path falls below this. */
  cancelBelow: 0.02,
  /** With shared builds, a batch behind an unexplained failure is built only if its best guess has this chance. */
  buildPastFailureAbove: 0.4,
  /** With shared builds, the batches that are waiting now may take this share of the free slots. */
  waitingBatchesShare: 1 / 3,
  /** Hedges and overtaking leave this share of the slots free for new arrivals. */
  reservedShare: 0.1,
  /** Tries hold at most this share of the slots, since outside CI may be slow to give one back. */
  triesShare: 0.5,
  /** The chance that an accused batch passes its second try. */
  acquittalChance: 0.1,
  /** The chance that a batch passes alone but fails together with others. */
  clashRisk: 0.01,

  /** In a busy lane, a failure waits for this share of a build before the bare target is built to confirm it. */
  checkGraceShare: 0.5,
  /** How long after it failed the bare target is built again, in case the cause was outside git. */
  recheckSec: 15,
  /** A running build never counts as further along than this, since its estimate may be far too low. */
  maxProgress: 0.9,
  /** Each second of an extra build of typical length has to save this many seconds of waiting. */
  overtakePrice: 1.5,
  /** That price grows with the length of the build, up to this factor. */
  maxPriceFactor: 1.5,
  /** The price where builds have jobs. It is lower, since only the shared scopes run again, and side by side. */
  overtakePriceOfJobs: 0.1,
  /** Each second of jobs that a change still has to start counts as its having come this much later. */
  workWeight: 0.25,
  /** A job starts before longer ones if its failure is expected to spare this many times its own length. */
  failFirstFactor: 4,
  /** A gain of fewer seconds than this is ignored, because the estimates are not that accurate. */
  minGainSec: 30,
  /** The same for jobs, which are short, and behind a build of every scope, which is surely longer than one of some. */
  minSureGainSec: 5,
  /** One batch overtakes at most this many dependencies. */
  maxOvertaken: 8,
  /** A failed batch's verdict is far off if it must wait for longer than this share of its own build. */
  farOffBuildShare: 0.5,
  /** Priority 1 counts as having arrived this much earlier, and each doubling adds about as much again. */
  headStartSec: 1800,
};
