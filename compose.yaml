services:
  postern:
    build: .
    restart: unless-stopped
    stop_grace_period: 30s
    # Loopback only: put an HTTPS proxy in front, and set POSTERN_URL to its origin.
    ports: ["127.0.0.1:8080:8080"]
    environment:
      DATABASE_URL: postgres://postern:${POSTGRES_PASSWORD:?set it in .env}@postgres/postern?sslmode=disable
      POSTERN_SECRET: ${POSTERN_SECRET:?set it in .env}
      POSTERN_URL: ${POSTERN_URL:-http://127.0.0.1:8080}
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:18
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: postern
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # Over TCP, because the first start answers on the socket before it is ready.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, postern]
      interval: 2s
      retries: 30

volumes:
  postgres:
