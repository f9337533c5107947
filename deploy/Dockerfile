# Built from the repository's root: docker build --file deploy/Dockerfile .
# Packages are installed in a stage of their own, since an image's history keeps its build
# arguments, and an index's address may hold a password.
FROM python:3.11-slim-bookworm AS packages

# With none of these, torch is PyTorch's CPU build. See docs/deployment.md.
ARG PIP_INDEX_URL
ARG PIP_EXTRA_INDEX_URL
ARG PIP_FIND_LINKS
ARG TORCH_INDEX_URL
WORKDIR /source
COPY requirements.txt .
COPY deploy/install.py deploy/
RUN PIP_NO_CACHE_DIR=1 python deploy/install.py requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps .

FROM python:3.11-slim-bookworm

# For backups. It must be as new as the server in compose.yaml.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-client-15 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 crowdveil \
    && install --directory --owner crowdveil --mode 700 /data
COPY --from=packages /usr/local /usr/local

USER crowdveil
WORKDIR /data
ENV DATA_DIR=/data NUMBA_CACHE_DIR=/data/compiled PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 8000
CMD ["crowdveil", "serve", "--host", "0.0.0.0"]
