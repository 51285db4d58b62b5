const DRIVERS = /^(kysely|mysql2)(\/|$)/;
/** The exports of `@landq/database` that build or send a query. */
const BUILDERS = new Set([
  'queryOn',
  'forceIndex',
  'insertOnce',
  'deleteInSteps',
  'serverNow',
  'serverNowPlus',
]);
const SQL = /\b(SELECT\s.*\bFROM|(INSERT|REPLACE)\s+INTO|UPDATE\s.*\bSET|DELETE\s+FROM|WHERE\s.*[=<>?])/s;

/** Refuses SQL and the query builder. The libs that own tables are exempt in eslint.config.mjs. */
module.exports = {
  meta: {
    type: 'problem',
    schema: [],
    messages: {
      sql: 'Queries live beside their table in libs/storage. Add a named function there, and call it.',
    },
  },
  create(context) {
    const refuseIf = (condition, node) => condition && context.report({ node, messageId: 'sql' });
    const isDriver = (source) => DRIVERS.test(source?.value ?? '');
    const mayBuild = ({ imported }) => !imported || BUILDERS.has(imported.name);
    const isConnection = (node) => /^(db|tx|sql)$/.test(node.name ?? node.property?.name ?? '');

    return {
      ImportDeclaration: (node) =>
        refuseIf(
          isDriver(node.source) ||
            (node.source.value === '@landq/database' && node.specifiers.some(mayBuild)),
          node,
        ),
      'ExportNamedDeclaration, ExportAllDeclaration, ImportExpression': (node) =>
        refuseIf(isDriver(node.source), node),
      'CallExpression[callee.name="require"]': (node) => refuseIf(isDriver(node.arguments[0]), node),
      'MemberExpression[property.name=/^(rows|run|insertOnce)$/]': (node) =>
        refuseIf(isConnection(node.object), node),
      Literal: (node) => refuseIf(SQL.test(String(node.value)), node),
      TemplateLiteral: (node) =>
        refuseIf(SQL.test(node.quasis.map(({ value }) => value.cooked).join('?')), node),
    };
  },
};
