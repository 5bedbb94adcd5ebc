# One image for every party. It has Debian's Prosody, the release that the tests run on.
FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends prosody lua-unbound \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml constraints.txt README.md LICENSE /source/
COPY config /source/config
COPY rulemesh /source/rulemesh
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source

# A new volume takes the owner and the mode of the folder that it is first mounted on, and is root's if there is none.
# So every folder that docker-compose.yml mounts a volume on is made here.
RUN groupadd --gid 10001 rulemesh \
    && useradd --uid 10001 --gid 10001 --home-dir /tmp --no-create-home --shell /usr/sbin/nologin rulemesh \
    && install --directory --owner 10001 --group 10001 --mode 700 \
        /party /federation /federation/server /federation/mediator /federation/users /federation/users/analyst \
        /federation/sites /federation/sites/north /federation/sites/south /federation/sites/east /federation/sites/west

USER 10001:10001
WORKDIR /party
ENTRYPOINT ["rulemesh"]
CMD ["--help"]
