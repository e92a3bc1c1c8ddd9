FROM node:22-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:22-slim
ENV NODE_ENV=production FLOWIR_DATA_DIR=/data
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/host-ts/bin host-ts/bin
COPY --from=build /app/dist dist
COPY --from=build /app/core-lua/flowir core-lua/flowir
COPY --from=build /app/examples examples
RUN install -d -o node -g node /data
# The image's `node` user, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
VOLUME /data
EXPOSE 8080
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:8080/healthz').then((reply) => process.exit(reply.ok ? 0 : 1))"]
ENTRYPOINT ["node", "/app/host-ts/bin/flowir.js"]
CMD ["serve", "--config", "/etc/flowir/flowir.yaml", "--host", "0.0.0.0", "--port", "8080"]
