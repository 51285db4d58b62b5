const BULLMQ_PRODUCERS = new Set(['Queue', 'FlowProducer', 'JobScheduler']);
const MESSAGE_WRITE =
  /\b(?:insert(?:\s+ignore)?(?:\s+into)?|replace(?:\s+into)?|update(?:\s+ignore)?|delete\s+from|truncate(?:\s+table)?)\s+`?messages\b/i;

/** Refuses every way to send a message except `publish`. The two platform libs are exempt in eslint.config.mjs. */
module.exports = {
  meta: {
    type: 'problem',
    schema: [],
    messages: {
      producer: 'BullMQ producers belong to the platform libs. Use publish() from @landq/platform-publish.',
      table: 'Only the platform libs write the messages table. Use publish() from @landq/platform-publish.',
    },
  },
  create(context) {
    const isBullmq = (source) => /^bullmq(\/|$)/.test(source?.value ?? '');
    const refuseIf = (condition, node, messageId) => condition && context.report({ node, messageId });
    const mayProduce = (specifier) => !specifier.imported || BULLMQ_PRODUCERS.has(specifier.imported.name);

    return {
      ImportDeclaration: (node) =>
        refuseIf(isBullmq(node.source) && node.specifiers.some(mayProduce), node, 'producer'),
      'ExportNamedDeclaration, ExportAllDeclaration, ImportExpression': (node) =>
        refuseIf(isBullmq(node.source), node, 'producer'),
      'CallExpression[callee.name="require"]': (node) =>
        refuseIf(isBullmq(node.arguments[0]), node, 'producer'),
      'CallExpression[callee.property.name=/^(insertInto|replaceInto|updateTable|deleteFrom)$/]': (node) =>
        refuseIf(node.arguments[0]?.value === 'messages', node, 'table'),
      Literal: (node) => refuseIf(MESSAGE_WRITE.test(String(node.value)), node, 'table'),
      TemplateElement: (node) => refuseIf(MESSAGE_WRITE.test(node.value.cooked ?? ''), node, 'table'),
    };
  },
};
