# Any Debian-like image with Python 3.11 or newer and its venv module will do.
ARG BASE=python:3.13-slim

FROM ${BASE} AS build
ARG OCBB_BINARY_SOURCE
ARG NPM_CONFIG_REGISTRY
COPY pyproject.toml README.md LICENSE /src/
COPY ocbb /src/ocbb
RUN python3 -m venv /opt/ocbb \
    && /opt/ocbb/bin/pip install --quiet --no-cache-dir --disable-pip-version-check /src \
    && /opt/ocbb/bin/pip uninstall --quiet --yes pip setuptools \
    && /opt/ocbb/bin/ocbb bin install --download rg ast-grep \
    && install -m 755 $(/opt/ocbb/bin/ocbb bin path rg ast-grep) /opt/ocbb/bin/

FROM ${BASE}
COPY --from=build /opt/ocbb /opt/ocbb
# HOME must be writable by whichever user the container is run as.
ENV PATH=/opt/ocbb/bin:$PATH OCBB_OFFLINE=1 OCBB_SERVICE=0 HOME=/tmp
USER 1000:1000
WORKDIR /work
ENTRYPOINT ["ocbb"]
CMD ["--help"]
