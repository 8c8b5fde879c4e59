FROM debian:12-slim AS build
WORKDIR /src
COPY . .
RUN scripts/package

FROM debian:12-slim
COPY --from=build /src/build/package/*.deb /tmp/
# The user has a fixed number, so that volumes can be given to it and runAsNonRoot can check it.
RUN groupadd --gid 10001 levee \
 && useradd --uid 10001 --gid levee --home-dir /var/lib/levee --shell /usr/sbin/nologin levee \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates /tmp/*.deb \
 && rm -rf /tmp/*.deb /var/lib/apt/lists/*
USER 10001:10001
# Here `levee serve`, `levee status` and the rest find levee.toml by themselves.
WORKDIR /etc/levee
EXPOSE 6380 6381
ENTRYPOINT ["levee"]
CMD ["serve"]
