FROM scratch
ADD inputs/builder-debian/root.tar /
