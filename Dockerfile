ARG BASE=python:3.14-slim-trixie

FROM ${BASE} AS build
ARG EXTRAS=""
ENV UV_PROJECT_ENVIRONMENT=/opt/steadfit \
    UV_PYTHON_DOWNLOADS=never \
    UV_COMPILE_BYTECODE=1
RUN python3 -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir uv
COPY . /tmp/source
RUN /opt/uv/bin/uv sync --project /tmp/source --frozen --no-editable --no-cache ${EXTRAS}

FROM ${BASE}
ENV PATH=/opt/steadfit/bin:$PATH \
    NUMBA_CACHE_DIR=/opt/steadfit/kernels \
    STEADFIT_ADDRESS=0.0.0.0 \
    STEADFIT_DATA_DIR=/data

COPY --from=build /opt/steadfit /opt/steadfit
# /data is writable under any `--user`; the store in it has mode 600.
# The kernels are compiled for this processor, as root so that every user can load them. On another model
# the server recompiles them.
RUN python -c "from inference.pipeline import compile_kernels; compile_kernels()" \
    && useradd --create-home --uid 1000 steadfit \
    && chmod -R a+rX "$NUMBA_CACHE_DIR" /home/steadfit \
    && install -d -o steadfit -g steadfit -m 1777 /data

USER steadfit
WORKDIR /home/steadfit

VOLUME /data
EXPOSE 5006
HEALTHCHECK --interval=30s --timeout=10s --start-period=3m CMD ["python", "-c", \
    "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.getenv('STEADFIT_PORT', 5006))); c.request('GET', '/health'); assert c.getresponse().status == 200"]
CMD ["steadfit", "serve"]
