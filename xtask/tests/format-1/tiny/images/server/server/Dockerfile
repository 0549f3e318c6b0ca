ARG BASE
FROM ${BASE} AS build
COPY server.sh /out/
RUN ["sh", "-n", "/out/server.sh"]

FROM scratch
COPY --from=build /out/ /
