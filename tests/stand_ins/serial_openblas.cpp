// Makes OpenBLAS say that it is a serial build.

extern "C" int openblas_get_parallel() { return 0; }
