# One image for every app; a container's command chooses which. Build it from the top of the repository.
FROM node:20-bookworm-slim AS base
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates git git-lfs openssh-client \
  && rm -rf /var/lib/apt/lists/*
WORKDIR /opt/landq

FROM base AS bundles
COPY . .
RUN npm ci --no-audit --no-fund && npm run build && npm prune --omit=dev --ignore-scripts

FROM base
COPY --from=bundles /opt/landq/package.json package.json
COPY --from=bundles /opt/landq/node_modules node_modules
COPY --from=bundles /opt/landq/dist dist
RUN install -d -o node -g node /var/lib/landq
USER node
ENV LANDQ_CONFIG=/etc/landq/landq.yaml \
  LANDQ_DATA_DIR=/var/lib/landq \
  LANDQ_HOST=0.0.0.0 \
  LANDQ_HEALTH_PORT=7421
EXPOSE 7420 7421
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:7421/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
CMD ["node", "dist/landq.js", "up"]
