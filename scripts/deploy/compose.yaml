# One node with PostgreSQL and Redis. See docs/owner/install.md.
#
#   MEDIA=/srv/media POSTGRES_PASSWORD=... docker compose -f scripts/deploy/compose.yaml up -d
name: ister

services:
  ister:
    build:
      context: ../..
      dockerfile: scripts/deploy/Dockerfile
    command: [serve, /media]
    # TVs find the server by multicast, which does not cross a bridge network.
    network_mode: host
    init: true
    restart: unless-stopped
    stop_grace_period: 15s
    environment:
      ISTER_DATABASE_URL: postgresql://ister@127.0.0.1/ister
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
      ISTER_BROKER_URL: redis://127.0.0.1
      ISTER_NODE_NAME: ${ISTER_NODE_NAME:-}
      ISTER_NODE_URL: ${ISTER_NODE_URL:-}
    volumes:
      - data:/data
      - ${MEDIA:?Set MEDIA to the folder with your media}:/media
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_started

  postgres:
    image: postgres:17
    command: [postgres, -c, max_connections=300]
    restart: unless-stopped
    environment:
      POSTGRES_USER: ister
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    ports:
      - 127.0.0.1:5432:5432
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=ister]
      interval: 5s
      retries: 12

  redis:
    image: redis:7
    # Messages are only nudges, so nothing needs saving.
    command: [redis-server, --save, ""]
    restart: unless-stopped
    ports:
      - 127.0.0.1:6379:6379

volumes:
  data:
  postgres:
