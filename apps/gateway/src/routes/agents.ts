import type { Routes } from '../route';

export const agentRoutes: Routes = () => undefined;
