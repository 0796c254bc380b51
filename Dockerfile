FROM python:3.14-slim

# "cpu", or a CUDA build such as "cu130".
ARG TORCH_BACKEND=cpu

COPY . /source
# pycld2 comes as source.
RUN apt-get update && apt-get install -y --no-install-recommends g++ \
    && pip install --no-cache-dir uv \
    && uv pip install --system --no-cache --compile-bytecode --torch-backend "$TORCH_BACKEND" /source \
    && apt-get purge -y --auto-remove g++ && rm -r /var/lib/apt/lists/* \
    && useradd --create-home gripewatch \
    && install -d -o gripewatch /home/gripewatch/.cache

USER gripewatch
WORKDIR /config
ENTRYPOINT ["gripewatch"]
