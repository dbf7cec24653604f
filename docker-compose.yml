# allot on one machine, with every port on loopback. Make the secrets once, and start it:
#
#   (umask 077; for name in POSTGRES_PASSWORD ALLOT_TOKEN ALLOT_ACTOR_KEY; do
#     echo "$name=$(openssl rand -hex 16)"; done > .env)
#   docker compose up --wait
#   export $(grep ALLOT_TOKEN .env) && allot status
#
# One broker keeps one copy of the ledger. For production, see docs/running.md.
name: allot

x-kafka: &kafka
  KAFKA_BROKERS: kafka:19092
x-postgres: &postgres
  DATABASE_URL: postgres://allot:${POSTGRES_PASSWORD:?make .env as the top of docker-compose.yml shows}@postgres/allot
x-actor: &actor
  ALLOT_ACTOR_KEY: ${ALLOT_ACTOR_KEY:?make .env as the top of docker-compose.yml shows}
x-health: &health
  ALLOT_HEALTH_PORT: "7411"
  ALLOT_HEALTH_HOST: 0.0.0.0

x-allot: &allot
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    migrate: { condition: service_completed_successfully }
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:7411/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    interval: 5s
    start_period: 2m

services:
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: [kafka:/var/lib/kafka/data]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INNER://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INNER://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INNER:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INNER
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      # With no second copy, only a sync before each acknowledgement survives a power cut.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: "1"
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 30s
      start_period: 2m

  postgres:
    image: postgres:17
    restart: unless-stopped
    ports: ["127.0.0.1:5432:5432"]
    volumes: [postgres:/var/lib/postgresql/data]
    environment:
      POSTGRES_USER: allot
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, allot]
      interval: 5s
      start_period: 1m

  migrate:
    build: .
    command: [migrate]
    environment:
      <<: [*kafka, *postgres]
    depends_on:
      kafka: { condition: service_healthy }
      postgres: { condition: service_healthy }

  worker:
    <<: *allot
    command: [worker]
    environment:
      <<: [*kafka, *actor, *health]

  projector:
    <<: *allot
    command: [projector]
    environment:
      <<: [*kafka, *postgres, *health]

  api:
    <<: *allot
    command: [serve, --api-only, --host, 0.0.0.0, --port, "7411"]
    ports: ["127.0.0.1:7411:7411"]
    environment:
      <<: [*kafka, *postgres, *actor]
      ALLOT_TOKENS: operator:admin:${ALLOT_TOKEN:?make .env as the top of docker-compose.yml shows}

volumes:
  kafka:
  postgres:
