/** The policy's constants. None of them can change a verdict. */
export const TUNING = {
  /** A path other than the likeliest is built above this chance. */
  hedgeAbove: 0.45,
  /** A running path is cancelled below this chance. */
  cancelBelow: 0.02,
  /** Where builds are shared, nothing is built past an unexplained failure below this chance. */
  onwardAbove: 0.4,
  /** Where builds are shared, the part of the free slots that the batches now waiting may take. */
  spendShare: 1 / 3,
  /** The share of the slots that hedges and overtaking leave free for new arrivals. */
  reserve: 0.1,
  /** The chance that a batch fails only in company. */
  clashRisk: 0.01,
  /** A running build never counts as further along than this, since its estimate may be far off. */
  maxProgress: 0.9,
  /** The seconds of waiting that one second of an extra build has to save, for a build of typical length. */
  overtakePrice: 0.7,
  /** The price grows with the length of the build, up to this factor. */
  maxPriceFactor: 1.5,
  /** A smaller gain is within the noise of any estimate. */
  minGainSec: 30,
  /** The most dependencies that one batch overtakes. */
  maxOvertaken: 8,
  /** A failed batch may be overtaken for nothing while its turn is over this share of its build away. */
  sidelineBeyond: 0.5,
  /** Priority 1 counts as having arrived this much earlier; each doubling adds about as much again. */
  headStartSec: 1800,
};
