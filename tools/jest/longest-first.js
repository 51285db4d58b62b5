const { default: Sequencer } = require('@jest/test-sequencer');

/** With no past timings, Jest goes by file size, and would leave these short files to run alone at the end. */
const LONG = /e2e\/(forge\/git|faults\/)/;

module.exports = class LongestFirst extends Sequencer {
  async sort(tests) {
    const sorted = await super.sort(tests);
    return sorted.toSorted((a, b) => LONG.test(b.path) - LONG.test(a.path));
  }
};
