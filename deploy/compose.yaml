# See docs/deployment.md. Settings come from the file .env beside this one.
name: quoth

x-quoth: &quoth
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  # Reaps what git and ssh leave behind.
  init: true
  restart: unless-stopped
  # Longer than QUOTH_DRAIN_SECONDS, so that running answers can finish.
  stop_grace_period: 45s
  env_file: .env
  environment:
    QUOTH_DATABASE_URL: postgresql://quoth@database/quoth
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in deploy/.env}
    # A proxy on the host arrives from Docker's own network, which may be in any private range.
    # Nothing else can arrive, as long as the port is published on loopback alone.
    QUOTH_ONE_PROXY: "true"
    FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-}
  volumes:
    - data:/data
    - cache:/cache
    # Used once .env has QUOTH_BACKUP_FOLDER=/backups. BACKUPS may name a folder on another disk.
    - ${BACKUPS:-backups}:/backups
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    database:
      condition: service_healthy

services:
  database:
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    environment:
      POSTGRES_USER: quoth
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in deploy/.env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the temporary server of the first start listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, quoth]
      interval: 5s
      retries: 24

  server:
    <<: *quoth
    ports:
      - 127.0.0.1:8765:8765

  worker:
    <<: *quoth
    # The port is for the image's health check, and is not published.
    command: [worker, --port, "8765"]

volumes:
  database:
  data:
  cache:
  backups:
