#pragma once

// The codelets that BLAS and LAPACK serve. Each states its equation on tiles as they are seen. If the result
// is seen transposed, the body transposes the whole equation, so that BLAS gets the result as it is stored.

#include "codelets/precision/half_blas.hpp"

namespace tegula::detail {

/// a = l, where a = l lᴴ, in the lower triangle. The second tile takes the Pivots.
template <class T>
struct Potrf {
  static constexpr const char* name = "potrf";
  static double flops(InOut<T> a, Out<double> /*pivots*/) {
    return multiply_add_flops<T> * a.size() * a.rows() / 6;
  }

  template <class Device>
  static void run(Device& device, InOut<T> a, Out<double> pivots) {
    Blas<Device, T>::potrf(device, a.orientation(Triangle::lower), a.seen(a.orientation),
                           reinterpret_cast<Pivots*>(pivots.data));
  }
};

/// The side on which a factor stands once the equation has gone through `flip`.
constexpr Side flipped(Side side, Orientation flip) {
  return flip.transposed == (side == Side::left) ? Side::right : Side::left;
}

/// b = a⁻¹ b or b = b a⁻¹, for a triangle of a.
template <class T>
struct Trsm {
  static constexpr const char* name = "trsm";
  static double flops(Side /*side*/, Triangular /*shape*/, In<T> a, InOut<T> b) {
    return multiply_add_flops<T> * b.size() * a.rows() / 2;
  }

  template <class Device>
  static void run(Device& device, Side side, Triangular shape, In<T> a, InOut<T> b) {
    const Orientation flip = b.orientation;
    // The last diagonal tile of a wide matrix is wide too.
    const Block<const T> square = a.part(0, 0, a.rows(), a.rows());
    Blas<Device, T>::trsm(device, flipped(side, flip), shape.seen(a.orientation), square.seen(flip),
                          b.seen(flip));
  }
};

/// The row and the column of a tile in a TiledTriangle.
using Places = std::vector<std::pair<int, int>>;

enum class Sweeps { one = 1, there_and_back = 2 };

/// b = a⁻¹ b, or b = a⁻ᴴ a⁻¹ b, for a few columns as they are stored, and a triangle of several tiles.
template <class T>
struct Trsv {
  static constexpr const char* name = "trsv";
  static double flops(Sweeps sweeps, Triangular /*shape*/, const Places& places, const std::vector<In<T>>& a,
                      const std::vector<InOut<T>>& b) {
    double entries = 0;
    for (std::size_t k = 0; k < a.size(); ++k)
      entries += a[k].size() / (places[k].first == places[k].second ? 2 : 1);
    return multiply_add_flops<T> * entries * b[0].columns() * static_cast<int>(sweeps);
  }

  template <class Device>
  static void run(Device& device, Sweeps sweeps, Triangular shape, const Places& places,
                  const std::vector<In<T>>& a, const std::vector<InOut<T>>& b) {
    TiledTriangle<T> tiled{shape, {}};
    for (std::size_t k = 0; k < a.size(); ++k)
      tiled.tiles.push_back({places[k].first, places[k].second, a[k]});
    Blas<Device, T>::trsv(device, tiled, {b.begin(), b.end()});
    if (sweeps == Sweeps::there_and_back)
      Blas<Device, T>::trsv(device, tiled.adjoint(), {b.rbegin(), b.rend()});
  }
};

/// c = alpha a aᴴ + beta c, in the lower triangle.
template <class T, class Factor = T>
struct Herk {
  static constexpr const char* name = is_complex<T> ? "herk" : "syrk";
  static double flops(Real<T> /*alpha*/, In<Factor> a, Real<T> /*beta*/, InOut<T> c) {
    return multiply_add_flops<T> * c.size() * a.columns() / 2;
  }

  template <class Device>
  static void run(Device& device, Real<T> alpha, In<Factor> a, Real<T> beta, InOut<T> c) {
    BlasFor<Device, T, Factor>::herk(device, c.orientation(Triangle::lower), alpha, a, beta,
                                     c.seen(c.orientation));
  }
};

/// c = alpha a b + beta c
template <class T, class Factor = T>
struct Gemm {
  static constexpr const char* name = "gemm";
  static double flops(T /*alpha*/, In<Factor> a, In<Factor> /*b*/, T /*beta*/, InOut<T> c) {
    return multiply_add_flops<T> * c.size() * a.columns();
  }

  template <class Device>
  static void run(Device& device, T alpha, In<Factor> a, In<Factor> b, T beta, InOut<T> c) {
    const Orientation flip = c.orientation;
    if (flip.transposed) std::swap(a, b);
    BlasFor<Device, T, Factor>::gemm(device, flip(alpha), a.seen(flip), b.seen(flip), flip(beta),
                                     c.seen(flip));
  }
};

/// y = alpha a x + beta y, for single columns that are not seen conjugated.
template <class T>
struct Gemv {
  static constexpr const char* name = "gemv";
  static double flops(T /*alpha*/, In<T> a, In<T> /*x*/, T /*beta*/, InOut<T> /*y*/) {
    return multiply_add_flops<T> * a.size();
  }

  template <class Device>
  static void run(Device& device, T alpha, In<T> a, In<T> x, T beta, InOut<T> y) {
    Blas<Device, T>::gemv(device, alpha, a, x, beta, y);
  }
};

/// c = alpha a b + beta c, for a Hermitian a in the lower triangle. b and c are seen alike: as they are, or,
/// like a, as adjoints.
template <class T>
struct Hemm {
  static constexpr const char* name = is_complex<T> ? "hemm" : "symm";
  static double flops(T /*alpha*/, In<T> a, In<T> /*b*/, T /*beta*/, InOut<T> c) {
    return multiply_add_flops<T> * c.size() * a.columns();
  }

  template <class Device>
  static void run(Device& device, T alpha, In<T> a, In<T> b, T beta, InOut<T> c) {
    const Orientation flip = c.orientation;
    Blas<Device, T>::hemm(device, flipped(Side::left, flip), a.orientation(Triangle::lower), flip(alpha),
                          a.seen(a.orientation), b.seen(flip), flip(beta), c.seen(flip));
  }
};

/// y_i += alpha a x_j and y_j += alpha aᴴ x_i, for tile (i, j) of a Hermitian matrix. All are as stored.
template <class T>
struct HermitianProduct {
  static constexpr const char* name = is_complex<T> ? "hemm" : "symm";
  static double flops(T /*alpha*/, In<T> a, In<T> x_i, In<T> /*x_j*/, InOut<T> /*y_i*/, InOut<T> /*y_j*/) {
    return 2 * multiply_add_flops<T> * a.size() * x_i.columns();
  }

  template <class Device>
  static void run(Device& device, T alpha, In<T> a, In<T> x_i, In<T> x_j, InOut<T> y_i, InOut<T> y_j) {
    if (x_i.columns() <= few_columns)
      return Blas<Device, T>::two_sided_product(device, alpha, a, {x_i, x_j}, {y_i, y_j});
    Blas<Device, T>::gemm(device, alpha, a, x_j, 1, y_i);
    Blas<Device, T>::gemm(device, alpha, a.seen(as_adjoint<T>), x_i, 1, y_j);
  }
};

template <class T>
inline constexpr Potrf<T> potrf;
template <class T>
inline constexpr Trsm<T> trsm;
template <class T>
inline constexpr Trsv<T> trsv;
template <class T, class Factor = T>
inline constexpr Herk<T, Factor> herk;
template <class T, class Factor = T>
inline constexpr Gemm<T, Factor> gemm;
template <class T>
inline constexpr HermitianProduct<T> hermitian_product;
template <class T>
inline constexpr Gemv<T> gemv;
template <class T>
inline constexpr Hemm<T> hemm;

}  // namespace tegula::detail
