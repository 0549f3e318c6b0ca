ARG BASE
FROM ${BASE} AS build
ARG SOURCE_DATE_EPOCH
ARG TARGET_PROCESSOR
RUN --mount=type=bind,target=/context --mount=type=bind,source=inputs,target=/inputs sh /context/build.sh

FROM scratch
COPY --from=build /out/ /
