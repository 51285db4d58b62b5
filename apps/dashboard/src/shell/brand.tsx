/// <reference types="vite/client" />
import type { ReactNode } from 'react';
import logo from '../logo.svg';

export const Brand = (): ReactNode => (
  <span className="brand">
    <img src={logo} alt="" />
    landq
  </span>
);
