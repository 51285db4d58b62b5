import { RpcClient } from '@landq/client';
import { useEffect, useState } from 'react';
import { pause } from '../data/coalesced';
import { usePlace } from '../data/place';

const RECONNECT_MS = 1_000;

/** The latest connection to the agent protocol. While that is down, calls on it fail with the cause. */
export function useSocket(): RpcClient | undefined {
  const { connection } = usePlace().api;
  const [rpc, setRpc] = useState<RpcClient>();
  useEffect(() => {
    let open: RpcClient | undefined;
    let wanted = true;
    async function stayConnected(): Promise<void> {
      for (; wanted; await pause(RECONNECT_MS)) {
        open = await RpcClient.open(connection, WebSocket).catch(() => undefined);
        if (!wanted) open?.close();
        else if (open) setRpc(open);
        await open?.closed;
      }
    }
    void stayConnected();
    return () => {
      wanted = false;
      open?.close();
    };
  }, [connection]);
  return rpc;
}
