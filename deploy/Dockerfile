# From the repository's root: docker build -f deploy/Dockerfile -t quoth .
FROM node:22-bookworm-slim AS web
WORKDIR /web
COPY web/package.json web/package-lock.json ./
RUN npm ci --include=dev
COPY web/ ./
RUN npm run build

FROM python:3.11-slim-bookworm AS package
WORKDIR /source
COPY pyproject.toml README.md ./
COPY requirements/ requirements/
COPY scripts/ scripts/
COPY src/ src/
COPY --from=web /web/dist/ src/quoth/interfaces/api/static/
# dev.txt only pins versions here; it is the lock file that covers the extras.
RUN python -m venv /opt/quoth \
    && QUOTH_SKIP_WEB_BUILD=1 /opt/quoth/bin/pip install --no-cache-dir --constraint requirements/dev.txt ".[postgres,bedrock,vertex,azure]"

FROM python:3.11-slim-bookworm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home quoth \
    && install --directory --owner quoth --group quoth --mode 0700 /data /cache /backups
COPY deploy/known_hosts /etc/ssh/ssh_known_hosts
COPY --from=package /opt/quoth /opt/quoth
ENV PATH=/opt/quoth/bin:$PATH QUOTH_HOME=/data QUOTH_CACHE_DIR=/cache
USER 10001
VOLUME ["/data", "/cache"]
EXPOSE 8765
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8765); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["quoth"]
CMD ["serve", "--host", "0.0.0.0"]
