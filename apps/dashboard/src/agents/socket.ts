import { RpcClient } from '@landq/client';
import { useEffect, useState } from 'react';
import { sleep } from '../data/coalesced';
import { useCurrentQueue } from '../data/current-queue';

const RECONNECT_MS = 1_000;

/** Returns the latest WebSocket connection, and reconnects when it closes. Calls on a closed one fail. */
export function useSocket(): RpcClient | undefined {
  const { connection } = useCurrentQueue().api;
  const [rpc, setRpc] = useState<RpcClient>();
  useEffect(() => {
    let client: RpcClient | undefined;
    let mounted = true;
    async function stayConnected(): Promise<void> {
      while (mounted) {
        client = await RpcClient.connect(connection, WebSocket).catch(() => undefined);
        if (!mounted) client?.close();
        else if (client) setRpc(client);
        await client?.closed;
        await sleep(RECONNECT_MS);
      }
    }
    void stayConnected();
    return () => {
      mounted = false;
      client?.close();
    };
  }, [connection]);
  return rpc;
}
