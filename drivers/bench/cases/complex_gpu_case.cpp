#include "drivers/bench/case.hpp"
#include "drivers/bench/peers/cusolver_peer.hpp"
#include "drivers/bench/problems/test_matrix.hpp"
#include "tegula/tegula.hpp"
#include "tegula/words.hpp"

namespace tegula::detail {
namespace {

/// The test matrix with complex phases, in a device array.
class Turned {
 public:
  using Complex = std::complex<double>;

  explicit Turned(Index n) : a_(n), array_(allocate_on_gpu((n + 1) * n * sizeof(Complex))) {}

  [[nodiscard]] Complex* array() const { return static_cast<Complex*>(array_.get()); }
  void reset() const { a_.fill_turned_on_gpu(array()); }
  void factor_by_cusolver() {
    vendor_.potrf(array(), a_.order(), a_.order(), CUDA_C_64F);
    vendor_.wait();
  }

  /// Of an answer from the factor in the array, with its phases taken off again.
  [[nodiscard]] double backward_error() const {
    const Index n = a_.order();
    const auto phase = [](Index i) { return Complex(TestMatrix::phase(i).re, TestMatrix::phase(i).im); };
    std::vector<double> x = a_.right_hand_side();
    std::vector<Complex> y(n);
    for (Index i = 0; i < n; ++i) y[i] = phase(i) * x[i];
    Complex* vector = array() + n * n;
    check(cudaMemcpyAsync(vector, y.data(), n * sizeof(Complex), cudaMemcpyDefault, vendor_.stream()));
    vendor_.potrs(array(), n, vector, CUDA_C_64F);
    check(cudaMemcpyAsync(y.data(), vector, n * sizeof(Complex), cudaMemcpyDefault, vendor_.stream()));
    vendor_.wait();
    for (Index i = 0; i < n; ++i) x[i] = std::real(y[i] / phase(i)) + std::imag(y[i] / phase(i));
    return a_.backward_error(x);
  }

 private:
  TestMatrix a_;
  /// With room for a vector.
  Owned<void*> array_;
  Vendor vendor_;
};

Measurement complex_by_tegula(const Trial& trial, const Turned& a) {
  TegulaTimer timer(on_one_gpu(trial));
  Arithmetic taken{};
  Measurement result = timer.measure(
      [&] { a.reset(); },
      [&] {
        const auto factor =
            cholesky(TileMatrix<Turned::Complex>::view(timer.runtime(), a.array(), trial.n, trial.n, trial.n,
                                                       {Structure::hermitian_lower, trial.tile}),
                     trial.arithmetic);
        factor.factor().wait();
        taken = factor.arithmetic().get();
      });
  result.error = a.backward_error();
  result.details["arithmetic"] = words::name_in(words::arithmetic_names, taken);
  return result;
}

}  // namespace

Case complex_gpu_case() {
  const auto run = [](const Trial& trial) {
    Turned a(trial.n);
    std::vector results{complex_by_tegula(trial, a)};
    if (trial.with_peers)
      results.push_back({"cusolverDnXpotrf",
                         median_seconds(
                             trial, [&] { a.reset(); }, [&] { a.factor_by_cusolver(); }),
                         a.backward_error()});
    return results;
  };
  return {"dense-complex", "factor a complex device array", {8192, 16384, 32768}, true, {{32768, 1.7}}, run};
}

}  // namespace tegula::detail
