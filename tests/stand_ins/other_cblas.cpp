// A host program's own CBLAS, which Tegula is never to call.

#include <cstdlib>

extern "C" void cblas_dgemm() { std::abort(); }
extern "C" void cblas_dtrsm() { std::abort(); }
extern "C" void cblas_dsyrk() { std::abort(); }
