FROM scratch AS build
ARG SOURCE_DATE_EPOCH
ENV PATH=/usr/bin HOME=/tmp LC_ALL=C.UTF-8
ADD inputs/system/root.tar /
RUN --mount=type=bind,target=/context --mount=type=bind,source=inputs,target=/inputs sh /context/build.sh

FROM scratch
COPY --from=build /out/ /
