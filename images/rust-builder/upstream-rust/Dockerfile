FROM scratch AS build
ARG SOURCE_DATE_EPOCH
ENV PATH=/usr/sbin:/usr/bin
ADD inputs/builder-debian/root.tar /
RUN --mount=type=bind,target=/context --mount=type=bind,source=inputs,target=/inputs sh /context/build.sh

FROM scratch
COPY --from=build /out/ /
