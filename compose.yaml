# `docker compose up` prints the administrator's password the first time. Settings go in .env: see docs/hosting.md.
services:
  steadfit:
    build: .
    image: steadfit
    pull_policy: build
    init: true
    restart: unless-stopped
    ports:
      - "${STEADFIT_PUBLISH:-5006}:5006"
    # Single-quote secrets in .env: Compose expands $name in unquoted and double-quoted values.
    env_file:
      - path: .env
        required: false
    volumes:
      - data:/data
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  # `docker compose --profile cluster up scheduler worker`: a Dask cluster for `steadfit batch`. See docs/batch.md.
  # Whoever reaches a scheduler can run code on its workers, so they have their own network and a loopback port.
  scheduler: &cluster
    profiles: [cluster]
    build:
      context: .
      args:
        EXTRAS: --extra dask
    command: dask scheduler --port 8786 --no-dashboard
    init: true
    restart: unless-stopped
    healthcheck:
      disable: true
    networks: [cluster]
    ports:
      - "127.0.0.1:8786:8786"
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  worker:
    <<: *cluster
    command: dask worker tcp://scheduler:8786 --nworkers ${CLUSTER_WORKERS:-2} --nthreads 1 --no-dashboard
    depends_on: [scheduler]
    ports: []

networks:
  cluster:

volumes:
  data:
