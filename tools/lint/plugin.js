/** The workspace's own ESLint rules. */
module.exports = {
  rules: {
    'no-cycle': require('./no-cycle'),
    'no-sql': require('./no-sql'),
    'publish-only': require('./publish-only'),
  },
};
