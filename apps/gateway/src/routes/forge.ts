import type { Routes } from '../route';

export const forgeRoutes: Routes = () => undefined;
