# docs/containers.md makes the two secrets that this reads from .env.
name: payonce

x-payonce: &payonce
  build: .
  read_only: true
  cap_drop: [ALL]

x-store: &store
  # Without TLS, since the database is reachable only on this project's own network.
  PAYONCE_STORE: postgres://payonce:${POSTGRES_PASSWORD:?see docs/containers.md}@postgres:5432/ledger?sslmode=disable

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: payonce
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/containers.md}
      POSTGRES_DB: ledger
    volumes:
      - ledger:/var/lib/postgresql
    healthcheck:
      # Over TCP, because the server that sets up a new volume listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, payonce]
      interval: 2s
      retries: 30

  init:
    <<: *payonce
    command: [init]
    environment: *store
    healthcheck:
      disable: true
    depends_on:
      postgres:
        condition: service_healthy

  payonce:
    <<: *payonce
    restart: unless-stopped
    # The longest that the server takes to finish its requests.
    stop_grace_period: 40s
    environment:
      <<: *store
      PAYONCE_SETTINGS_JSON: ${PAYONCE_SETTINGS_JSON:?see docs/containers.md}
    ports:
      - 127.0.0.1:3000:3000
    depends_on:
      init:
        condition: service_completed_successfully

volumes:
  ledger:
