# Copy env.example to .env, fill it in, and run `docker compose up --detach --build` in this folder.
name: consilium

x-consilium: &consilium
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  env_file: .env
  environment:
    CONSILIUM_URL: ${CONSILIUM_URL:?Set it in .env}
    CONSILIUM_SECRET_KEY: ${CONSILIUM_SECRET_KEY:?Set it in .env}
    CONSILIUM_TRUSTED_PROXY: 172.29.87.2
    DATABASE_URL: postgres://consilium:${POSTGRES_PASSWORD:?Set it in .env}@postgres/consilium
    REDIS_URL: redis://:${REDIS_PASSWORD:?Set it in .env}@redis:6379/0
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
  networks: [front, back]
  # Scratch space for files on their way in and out. It is a volume, because they can be too large for memory.
  volumes: [/tmp]
  read_only: true
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 45s
  restart: unless-stopped
  logging: &logging
    driver: local

services:
  web:
    <<: *consilium
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import http.client as h; c = h.HTTPConnection("127.0.0.1", 8000); c.request("GET", "/health"); assert c.getresponse().status == 200
      interval: 15s
      timeout: 5s
      start_period: 60s

  worker:
    <<: *consilium
    command: [worker]
    deploy: {replicas: 2}

  beat:
    <<: *consilium
    command: [beat]

  # For single commands: docker compose run --rm admin backup
  admin:
    <<: *consilium
    profiles: [admin]
    command: [help]
    restart: "no"
    volumes: [/tmp, "backups:/data"]

  postgres:
    image: postgres:15-bookworm
    # By default a failed statement is logged with its values, which may be case text.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: consilium
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
      POSTGRES_INITDB_ARGS: --data-checksums
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, consilium]
      interval: 5s
      start_period: 30s
    networks: [back]
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 256mb
    restart: unless-stopped
    logging: *logging

  redis:
    image: redis:7.0-bookworm
    # It saves nothing, because the database holds all that is to be done.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?Set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set it in .env}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
    networks: [back]
    restart: unless-stopped
    logging: *logging

  proxy:
    image: caddy:2
    environment:
      CONSILIUM_URL: ${CONSILIUM_URL:?Set it in .env}
      CADDY_UPSTREAMS: web:8000
      CADDY_TLS: ${CADDY_TLS:-}
      CADDY_OPTIONS: ${CADDY_OPTIONS:-}
    ports: ["80:80", "443:443"]
    networks:
      front: {ipv4_address: 172.29.87.2}
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    restart: unless-stopped
    logging: *logging

networks:
  # The proxy has a fixed address outside the range that others draw from, since only its headers are believed.
  front:
    ipam:
      config: [{subnet: 172.29.87.0/24, ip_range: 172.29.87.128/25, gateway: 172.29.87.1}]
  back:
    internal: true

volumes:
  backups:
  certificates:
  postgres:
