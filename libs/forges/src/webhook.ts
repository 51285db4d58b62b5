/**
 * Whether a delivery has a valid X-Hub-Signature-256 header. GitHub and Gitea sign the body in the same way.
 */
export async function isSigned(secret: string, body: string, signature: unknown): Promise<boolean> {
  const { verify } = await import('@octokit/webhooks-methods');
  return body !== '' && typeof signature === 'string' && signature !== '' && verify(secret, body, signature);
}

export const webhookPath = (queue: string): string => `/v1/queues/${queue}/forge/webhook`;
