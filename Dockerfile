FROM rust:1.95.0-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --locked --release --bin payonce

# The builder's C library and the CA certificates, with no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /src/target/release/payonce /usr/local/bin/payonce
# By number, so that Kubernetes can tell that it is not root.
USER 65532:65532
# Empty, and so an error until it is set: the default store would be lost with the container.
ENV PAYONCE_STORE=""
# Off loopback, the server refuses to start without settings, or with a key from the docs.
ENV PAYONCE_LISTEN=0.0.0.0:3000
EXPOSE 3000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["/usr/local/bin/payonce", "health"]
ENTRYPOINT ["/usr/local/bin/payonce"]
CMD ["serve", "--log-format", "json"]
