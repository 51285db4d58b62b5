import type { Routes } from '../route';

export const greenRoutes: Routes = () => undefined;
