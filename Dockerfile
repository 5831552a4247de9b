# docker build --target TARGET .
#
# TARGET is precast (the default), onion, egress, ssm or status.

ARG GO_IMAGE=docker.io/library/golang:1.26.8

# Go cross-compiles, so no stage needs emulation.
FROM --platform=$BUILDPLATFORM $GO_IMAGE AS compile
WORKDIR /src
COPY . .
ARG TARGETARCH
ARG VERSION=devel
ARG BUILD_FLAGS=-trimpath
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH go build $BUILD_FLAGS \
    -ldflags "-s -w -X github.com/precast-krm/precast/internal/version.release=$VERSION" \
    -o /out/ ./cmd/...

# `make images` replaces this stage with a folder of the same files.
FROM scratch AS files
COPY --from=compile /out/ /etc/ssl/certs/ca-certificates.crt /

FROM scratch AS common
# kustomize and kpt ask for the user nobody by name.
COPY release/etc/ /etc/
COPY LICENSE /
COPY --from=files /ca-certificates.crt /etc/ssl/certs/

# The program comes first: after a step that is the same on all architectures,
# podman's cache would label the image with whichever was built first.
FROM scratch AS status
COPY --from=files /precast-status /usr/local/bin/
COPY --from=common / /
ENV PATH=/usr/local/bin
WORKDIR /work
# A number, or the kubelet cannot tell that it is not root.
USER 65534:65534
ENTRYPOINT ["precast-status"]

FROM scratch AS functions
COPY --from=files /precast /usr/local/bin/
COPY --from=common / /
ENV PATH=/usr/local/bin
WORKDIR /work
USER 65534:65534

# Neither kustomize nor kpt passes arguments to a container.
FROM functions AS onion
ENTRYPOINT ["precast", "fn", "onion"]

FROM functions AS egress
ENTRYPOINT ["precast", "fn", "egress"]

FROM functions AS ssm
ENTRYPOINT ["precast", "fn", "ssm"]

# All three functions, the command line, and the Argo CD sidecar.
FROM functions AS precast
ENTRYPOINT ["precast"]
