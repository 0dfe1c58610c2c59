// Makes StarPU look as if it had been built with OpenCL.

extern "C" void starpu_opencl_get_context() {}
