# Crowdveil on one machine, behind HTTPS. docs/deployment.md says how to start it.
name: crowdveil

x-crowdveil: &crowdveil
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    args: [PIP_INDEX_URL, PIP_EXTRA_INDEX_URL, PIP_FIND_LINKS, TORCH_INDEX_URL]
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    PUBLIC_URL: https://${DOMAIN:?set DOMAIN in deploy/.env}
    DATABASE_URL: postgres://crowdveil:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in deploy/.env}@postgres/crowdveil
    REDIS_URL: redis://redis/0
  volumes: [data:/data]
  cap_drop: [ALL]
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_started}

services:
  https:
    image: caddy:2
    restart: unless-stopped
    environment: [DOMAIN]
    ports: ["80:80", "443:443"]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    depends_on: [web]

  web:
    <<: *crowdveil
    command: gunicorn --config=python:crowdveil.web_server --bind=0.0.0.0:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      start_period: 30s

  rounds:
    <<: *crowdveil
    command: celery --app=crowdveil.celery worker --queues=rounds --concurrency=2 --without-mingle --without-gossip --without-heartbeat

  long:
    <<: *crowdveil
    command: celery --app=crowdveil.celery worker --queues=long --concurrency=2 --without-mingle --without-gossip --without-heartbeat

  edge:
    <<: *crowdveil
    command: celery --app=crowdveil.celery worker --queues=edge --concurrency=1 --without-mingle --without-gossip --without-heartbeat

  mail:
    <<: *crowdveil
    command: celery --app=crowdveil.celery worker --queues=mail --concurrency=1 --without-mingle --without-gossip --without-heartbeat

  push:
    <<: *crowdveil
    command: celery --app=crowdveil.celery worker --queues=push --concurrency=1 --without-mingle --without-gossip --without-heartbeat

  webhooks:
    <<: *crowdveil
    command: celery --app=crowdveil.celery worker --queues=webhooks --concurrency=1 --without-mingle --without-gossip --without-heartbeat

  schedule:
    <<: *crowdveil
    command: celery --app=crowdveil.celery beat

  migrate:
    <<: *crowdveil
    command: crowdveil migrate
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    image: postgres:15
    restart: unless-stopped
    # A failed statement would be logged with its values, and logs outlive the retention period.
    command: postgres -c log_min_error_statement=panic -c log_error_verbosity=terse
    environment: [POSTGRES_USER=crowdveil, POSTGRES_PASSWORD]
    volumes: [database:/var/lib/postgresql/data]
    shm_size: 256mb
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=crowdveil]
      interval: 5s
      start_period: 30s

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]  # its messages are only nudges

volumes:
  certificates:
  data:
  database:
