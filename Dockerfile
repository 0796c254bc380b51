FROM python:3.11-slim

# "cpu", or a CUDA build such as "cu130".
ARG TORCH_BACKEND=cpu

COPY . /source
RUN pip install --no-cache-dir uv \
    && uv pip install --system --no-cache --compile-bytecode --torch-backend "$TORCH_BACKEND" /source \
    && useradd --create-home gripewatch \
    && install -d -o gripewatch /home/gripewatch/.cache

USER gripewatch
WORKDIR /config
ENTRYPOINT ["gripewatch"]
