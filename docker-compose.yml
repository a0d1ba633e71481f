# Set POSTGRES_PASSWORD (in .env, for one), then:
#   docker compose run --rm api stormfit keys create --name admin
#   docker compose up --detach --scale worker=2
name: stormfit

x-stormfit: &stormfit
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 20s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    STORMFIT_DATABASE_URL: postgresql://stormfit@postgres:5432/stormfit
    STORMFIT_BROKER_URL: redis://redis:6379/0
    STORMFIT_CORS_ORIGINS: ${STORMFIT_CORS_ORIGINS:-}
    STORMFIT_JOB_MEMORY_MB: ${STORMFIT_JOB_MEMORY_MB:-}
    STORMFIT_PROCESSES: ${STORMFIT_PROCESSES:-}
    # Outside the address, so that it may hold any character.
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD to a secret of your own}
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  api:
    <<: *stormfit
    command: [stormfit, serve, --no-worker, --host, 0.0.0.0, --port, "8000"]
    ports: ["${STORMFIT_LISTEN:-127.0.0.1:8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8000/health', trust_env=False).raise_for_status()"]
      interval: 30s
      start_period: 30s

  worker:
    <<: *stormfit
    command: [stormfit, worker]
    healthcheck:
      test: [CMD, stormfit, worker, --check]
      interval: 60s
      start_period: 30s

  # It holds only ids, which are sent again if they are lost. So it saves nothing and needs no volume.
  redis:
    image: redis:7-alpine
    restart: unless-stopped
    command: [redis-server, --save, "", --appendonly, "no"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  postgres:
    image: postgres:15-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: stormfit
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD to a secret of your own}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, stormfit]
      interval: 5s

volumes:
  database:
