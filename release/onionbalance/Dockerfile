# docker build --tag REGISTRY/onionbalance release/onionbalance
#
# The image for the setting onion.balancerImage. precast renders the script that starts it.

ARG DEBIAN_IMAGE=docker.io/library/debian:bookworm-slim

FROM $DEBIAN_IMAGE
RUN apt-get update && \
    DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends onionbalance && \
    rm -rf /var/lib/apt/lists/*
USER 65532:65532
ENTRYPOINT ["onionbalance"]
