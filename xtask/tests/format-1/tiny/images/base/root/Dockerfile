FROM scratch AS build
ENV PATH=/usr/bin
ADD inputs/busybox/root.tar /
RUN ["/usr/bin/busybox", "--install", "-s", "/usr/bin"]
RUN --mount=type=bind,target=/context ["sh", "/context/build.sh"]

FROM scratch
COPY --from=build /out/ /
