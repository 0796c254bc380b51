# docs/production.md explains this file. It needs three passwords, in the environment or in .env.
name: gripewatch

x-every-15s: &every-15s
  interval: 15s
  timeout: 10s
  retries: 4
  start_period: 30s

x-program: &program
  build: .
  init: true
  environment:
    DATABASE_URL: postgresql://gripewatch@postgres/gripewatch
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env, to letters and digits}@redis:6379/0
    GRIPEWATCH_TOKEN: ${GRIPEWATCH_TOKEN:?set it in .env}
  env_file:
    - path: secrets.env  # what the config names as {env: NAME}
      required: false
  volumes:
    - ./config:/config:ro
    - models:/home/gripewatch/.cache

x-role: &role
  <<: *program
  restart: unless-stopped
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    command: [postgres, -c, log_min_error_statement=panic, -c, jit=off]
    shm_size: 256mb
    environment:
      POSTGRES_USER: gripewatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      <<: *every-15s
      test: [CMD, pg_isready, --host=127.0.0.1, --username=gripewatch]

  redis:
    image: valkey/valkey:9
    restart: unless-stopped
    user: valkey
    # The password goes in by standard input, to stay out of the process list.
    command:
      - sh
      - -c
      - |
        exec valkey-server - <<END
        requirepass $$REDISCLI_AUTH
        appendonly yes
        maxmemory-policy noeviction
        END
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env, to letters and digits}
    volumes:
      - redis:/data
    healthcheck:
      <<: *every-15s
      test: [CMD-SHELL, valkey-cli ping | grep -q PONG]

  migrate:
    <<: *program
    command: [migrate]
    depends_on:
      postgres: {condition: service_healthy}

  scorer: &scorer
    <<: *role
    command: [run, scorer]
    healthcheck:
      <<: *every-15s
      test: [CMD, gripewatch, health, scorer]

  scorer-gpu:
    <<: *scorer
    profiles: [gpu]
    build:
      context: .
      args: {TORCH_BACKEND: cu130}
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

  alerting:
    <<: *role
    command: [run, alerting]
    healthcheck:
      <<: *every-15s
      test: [CMD, gripewatch, health, alerting]

  delivery:
    <<: *role
    command: [run, delivery]
    healthcheck:
      <<: *every-15s
      test: [CMD, gripewatch, health, delivery]

  polling:
    <<: *role
    command: [run, polling]
    healthcheck:
      <<: *every-15s
      test: [CMD, gripewatch, health, polling]

  insight:
    <<: *role
    command: [run, insight]
    healthcheck:
      <<: *every-15s
      test: [CMD, gripewatch, health, insight]

  beat:
    <<: *role
    command: [run, beat]
    healthcheck:
      <<: *every-15s
      test: [CMD, gripewatch, health, beat]

  flower:
    <<: *role
    command: [run, flower, --host, 0.0.0.0]
    healthcheck:
      <<: *every-15s
      test: [CMD, gripewatch, health, flower]
    ports: ["127.0.0.1:5555:5555"]

  web:
    <<: *role
    command: [run, web, --host, 0.0.0.0]
    healthcheck:
      <<: *every-15s
      test: [CMD, gripewatch, health, web]
    ports: ["127.0.0.1:8000:8000"]

volumes:
  postgres:
  redis:
  models:
