import { fileURLToPath } from 'node:url';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

const gateway = process.env.LANDQ_URL || 'http://127.0.0.1:7420';

export default defineConfig({
  plugins: [react()],
  resolve: {
    tsconfigPaths: true,
    // This package's version for browsers sets innerHTML, which the Content-Security-Policy forbids.
    alias: {
      'decode-named-character-reference': fileURLToPath(
        import.meta.resolve('decode-named-character-reference'),
      ),
    },
  },
  // The Content-Security-Policy allows no data: URLs.
  build: { outDir: '../../dist/dashboard', emptyOutDir: true, assetsInlineLimit: 0 },
  server: { proxy: { '/v1': { target: gateway }, '/ws': { target: gateway, ws: true } } },
});
