# A PostgreSQL server that only this machine can reach:
#
#     export POSTGRES_PASSWORD=...    (choose one)
#     docker compose up -d --wait
#     export SIMSEARCH_DB=postgresql://postgres:$POSTGRES_PASSWORD@127.0.0.1:5433/postgres
services:
  postgres:
    image: postgres:18
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the postgres role}
    ports:
      - "127.0.0.1:5433:5432"
    volumes:
      - data:/var/lib/postgresql
    shm_size: 256mb
    healthcheck:
      # Over TCP, because the image's first, temporary server listens only on its socket.
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=postgres"]
      interval: 2s
      retries: 30

volumes:
  data:
