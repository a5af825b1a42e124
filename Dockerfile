# docker build -t hypersinh .                         serves
# docker build -t hypersinh-train --target train .    also trains, and runs --engine keras
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build-serve
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
# pycld2 has no wheel for Arm. The compiler stays in this stage.
RUN [ "$(uname -m)" = x86_64 ] || (apt-get update && apt-get install -y --no-install-recommends g++)
WORKDIR /source
COPY . .
RUN python -m venv /opt/hypersinh && /opt/hypersinh/bin/pip install --constraint constraints.txt .

FROM build-serve AS build-train
RUN /opt/hypersinh/bin/pip install --constraint constraints.txt '.[train]'

FROM ${BASE} AS runtime
RUN useradd --uid 1000 --create-home hypersinh && install -d -o hypersinh -g hypersinh -m 700 /data
# Other machines can reach 0.0.0.0, so the service needs a key. It prints one unless HYPERSINH_API_KEY is set.
ENV PATH=/opt/hypersinh/bin:$PATH \
    HYPERSINH_HOST=0.0.0.0 \
    HYPERSINH_PORT=8000 \
    HYPERSINH_MODELS_DIR=/data/models \
    HYPERSINH_CACHE_DIR=/data/cache
USER 1000
WORKDIR /home/hypersinh
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s CMD ["python", "-c", \
    "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['HYPERSINH_PORT'])); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["hypersinh"]
CMD ["serve"]

FROM runtime AS train
COPY --from=build-train /opt/hypersinh /opt/hypersinh

FROM runtime AS serve
COPY --from=build-serve /opt/hypersinh /opt/hypersinh
