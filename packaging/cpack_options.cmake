# Only a run on several processes loads MPI, so the package recommends it and does not depend on it.
set(SHLIBDEPS_EXECUTABLE /usr/bin/dpkg-shlibdeps -xlibopenmpi3)
