#pragma once

// What the drop-in, which any program may load, hands to the library, which it loads only for large matrices.

#include "tegula/export.h"

namespace tegula::detail {

enum class Routine { potrf, potrs, posv, potri, pbtrf, pbtrs, pbsv, getrf, getrs, gesv };

/// LAPACK's arguments, as far as the routine has them.
struct LapackCall {
  Routine routine = Routine::potrf;
  /// 0 to 3, for s, d, c and z.
  int type = 0;
  /// UPLO or TRANS, in upper case.
  char option = 0;
  int m = 0;
  int n = 0;
  int kd = 0;
  int nrhs = 0;
  void* a = nullptr;
  int lda = 0;
  int* ipiv = nullptr;
  void* b = nullptr;
  int ldb = 0;
  int tile = 0;
  /// As in the enum Arithmetic.
  int arithmetic = 0;
};

/// In place of an `info`: no array was changed, and the system's LAPACK is to answer.
inline constexpr int declined = -1;

/// For valid arguments and a matrix that is not empty. Returns `info`.
extern "C" TEGULA_EXPORT int tegula_detail_serve_lapack(const LapackCall* call) noexcept;

}  // namespace tegula::detail
