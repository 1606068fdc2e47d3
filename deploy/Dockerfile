# Build from the top of the checkout: docker build --file deploy/Dockerfile --tag consilium .
FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml README.md ./
COPY deploy/constraints.txt ./
COPY benchmark benchmark
COPY fixtures fixtures
COPY reviewer reviewer
# To sign in to a cloud without a key: --build-arg EXTRAS=azure, or bedrock, or vertex
ARG EXTRAS=
RUN python -m venv /opt/consilium \
    && /opt/consilium/bin/pip install --no-cache-dir --constraint constraints.txt ".${EXTRAS:+[$EXTRAS]}"

FROM python:3.11-slim-bookworm
# For `backup` and `restore`. It must be no older than the server.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-client-15 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home --home-dir /tmp --shell /usr/sbin/nologin consilium \
    && install -d --owner 10001 --mode 0700 /data
COPY --from=build /opt/consilium /opt/consilium
ENV PATH=/opt/consilium/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    CONSILIUM_PRODUCTION=1 \
    CONSILIUM_DATA=/data
USER 10001
EXPOSE 8000
ENTRYPOINT ["consilium"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
