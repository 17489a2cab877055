# Put POSTGRES_PASSWORD and your endpoints' keys in .env, then: docker compose up --scale worker=4
name: calibrant

x-calibrant: &calibrant
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgresql://calibrant:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@postgres/calibrant
    REDIS_URL: redis://redis/0
  volumes: ["home:/data"]
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-reaches-services: &reaches-services
  test: ["CMD", "calibrant", "sweeper", "--check"]
  interval: 30s
  timeout: 20s
  start_period: 30s

services:
  migrate:
    <<: *calibrant
    command: ["migrate"]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *calibrant
    command: ["serve", "--host", "0.0.0.0", "--port", "8000"]
    # This machine alone: a proxy in front of it should add TLS.
    # Such a proxy arrives from Docker's gateway, so put CALIBRANT_TRUSTED_PROXY=* in .env with it.
    ports: ["127.0.0.1:${CALIBRANT_PORT:-8000}:8000"]
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 15s
      timeout: 10s
      start_period: 30s

  worker:
    <<: *calibrant
    command: ["worker"]
    scale: 2
    # A stopping worker waits 15 s for its calls in flight.
    stop_grace_period: 30s
    healthcheck: *reaches-services

  sweeper:
    <<: *calibrant
    command: ["sweeper"]
    healthcheck: *reaches-services

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: calibrant
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the server that sets up a new database listens on a socket alone.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "calibrant"]
      interval: 5s
      retries: 20

  redis:
    image: redis:7
    restart: unless-stopped
    # It carries only wake-up calls, which the sweeper sends again, so it keeps nothing.
    command: ["redis-server", "--save", ""]
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 5s
      retries: 20

volumes:
  database:
  home:
