const { TestEnvironment } = require('jest-environment-node');

/** Node processes that have run landq and can run it again. They outlive a test file, and end with its worker. */
const idleLandqProcesses = [];

module.exports = class Environment extends TestEnvironment {
  async setup() {
    await super.setup();
    this.global.idleLandqProcesses = idleLandqProcesses;
  }
};
