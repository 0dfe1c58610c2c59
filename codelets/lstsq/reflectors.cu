// A slice's QR in one launch. A lane has one column, and keeps a run of its rows in registers. For each step,
// all thread blocks post the inner products of that step's column with all the others, and add up the same
// figures in the same order. Those with later columns give the update, and those with earlier ones give t.

#include "codelets/blas/mail.cuh"
#include "codelets/lstsq/reflectors.hpp"
#include "core/device/gpu.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for devices

namespace tegula::detail {
namespace {

static_assert(widest_slice == warp);
constexpr int threads = 512;
constexpr int warps = threads / warp;
/// What the registers have room for.
template <class T>
constexpr int run_length = sizeof(T) > sizeof(double) ? 16 : 32;

/// A warp's rows of the slice.
template <class T>
class Run {
 public:
  using Columns = SharedBlock<T, warps, run_length<T>>;

  __device__ Run(DeviceBlock<T> a, Columns& leading) : a_(a), leading_(leading) {}

  __device__ void load(int top) {
    top_ = top;
    const DeviceBlock<T> own = a_.from(top, own_lane());
#pragma unroll
    for (int i = 0; i < run_length<T>; ++i) entries_[i] = own.get_or_zero(i, 0);
  }
  __device__ void store() const {
    const DeviceBlock<T> own = a_.from(top_, own_lane());
#pragma unroll
    for (int i = 0; i < run_length<T>; ++i) own.set_if_there(i, 0, entries_[i]);
  }

  /// Shows all lanes column k, below the diagonal.
  __device__ void lead_with(int k) const {
    __syncwarp();
    if (own_lane() == k) {
#pragma unroll
      for (int i = 0; i < run_length<T>; ++i)
        leading_.set(i, own_warp(), top_ + i > k ? entries_[i] : Number<T>{});
    }
    __syncwarp();
  }
  __device__ void post_row(int k, Mail<T>* mail) const {
    if (k < top_ || k >= top_ + run_length<T>) return;
    Number<T> entry;
#pragma unroll
    for (int i = 0; i < run_length<T>; ++i) entry = top_ + i == k ? entries_[i] : entry;
    mail[own_lane()].post(entry);
  }
  [[nodiscard]] __device__ Number<T> inner_product() const {
    Number<T> sums[2];
#pragma unroll
    for (int i = 0; i < run_length<T>; ++i)
      sums[i % 2] = sums[i % 2] + leading_.get(i, own_warp()).conjugated() * entries_[i];
    return sums[0] + sums[1];
  }
  /// Adds this multiple of the leading column, which itself becomes v. Row k has gone to r.
  __device__ void update(int k, Number<T> multiple) {
    if (own_lane() < k) return;
    const bool leads = own_lane() == k;
#pragma unroll
    for (int i = 0; i < run_length<T>; ++i)
      entries_[i] = (leads ? Number<T>{} : entries_[i]) + multiple * leading_.get(i, own_warp());
    if (k < top_ || k >= top_ + run_length<T>) return;
#pragma unroll
    for (int i = 0; i < run_length<T>; ++i)
      entries_[i] = top_ + i == k ? Number<T>{leads ? Real<T>{1} : Real<T>{0}} : entries_[i];
  }

 private:
  DeviceBlock<T> a_;
  Columns& leading_;
  int top_ = 0;
  Number<T> entries_[run_length<T>];
};

/// As LAPACK's: (I − tau v vᴴ)ᴴ takes a column to beta times the first unit vector, and v is the column times
/// `scale`, with a one on top.
template <class T>
struct Reflection {
  Number<T> beta;
  Number<T> tau;
  Number<T> scale;

  /// A column whose squares underflow is far below the rounding of the others, and counts as zero.
  __device__ Reflection(Number<T> alpha, Real<T> squares_below) : beta(alpha) {
    constexpr auto negligible = static_cast<Real<T>>(sizeof(Real<T>) == sizeof(float) ? 1e-30 : 1e-290);
    if (squares_below < negligible) return;
    beta = {-copysign(sqrt(alpha.re * alpha.re + alpha.im * alpha.im + squares_below), alpha.re), 0};
    tau = (beta - alpha).times(1 / beta.re);
    scale = (alpha - beta).reciprocal();
  }
};

/// Each lane's own sum over the block's warps.
template <class T>
__device__ Number<T> sum_over_warps(Number<T> term, SharedBlock<T, warps, warp>& terms) {
  terms.set(own_lane(), own_warp(), term);
  __syncthreads();
  Number<T> sum;
#pragma unroll
  for (int other = 0; other < warps; ++other) sum = sum + terms.get(own_lane(), other);
  return sum;
}

/// From vᴴ v above the diagonal, and the taus on it. A lane makes one row of t, and keeps it below the
/// diagonal.
template <class T>
__device__ void form_triangle(SharedBlock<T, warp, warp + 1>& overlaps, const DeviceBlock<T>& t, int count) {
  const int i = own_lane();
  if (i < count) t.set(i, i, overlaps.get(i, i));
  for (int k = i + 1; k < count; ++k) {
    Number<T> sum;
    for (int j = i; j < k; ++j) sum = sum - overlaps.get(j, i) * overlaps.get(j, k);
    overlaps.set(k, i, sum * overlaps.get(k, k));
    t.set(i, k, overlaps.get(k, i));
  }
}

/// A warp with several runs reads them anew in each step.
template <class T>
__global__ void __launch_bounds__(threads)
    reflections_kernel(DeviceBlock<T> a, DeviceBlock<T> r, DeviceBlock<T> t, int runs, Mail<T>* mail) {
  __shared__ typename Run<T>::Columns leading;
  __shared__ SharedBlock<T, warps, warp> in_block;
  __shared__ SharedBlock<T, warps, warp> in_grid;
  __shared__ SharedBlock<T, warp, warp + 1> overlaps;
  const auto blocks = static_cast<int>(gridDim.x);
  const int j = own_lane();
  const int top = (static_cast<int>(blockIdx.x) * warps + own_warp()) * runs * run_length<T>;
  const bool is_first = top == 0;
  Run<T> run(a, leading);
  run.load(top);
  for (int k = 0; k < a.columns(); ++k, mail += (blocks + 1) * warp) {
    Number<T> product;
    for (int n = 0; n < runs; ++n) {
      if (runs > 1) run.load(top + n * run_length<T>);
      run.post_row(k, mail + blocks * warp);
      run.lead_with(k);
      product = product + run.inner_product();
    }
    product = sum_over_warps(product, in_block);
    if (own_warp() == 0) mail[blockIdx.x * warp + j].post(product);
    product = {};
    for (int block = own_warp(); block < blocks; block += warps)
      product = product + mail[block * warp + j].await();
    const Number<T> in_row = mail[blocks * warp + j].await();
    product = sum_over_warps(product, in_grid);

    const Reflection<T> h(of_lane(k, in_row), of_lane(k, product).re);
    const Number<T> along = in_row + h.scale.conjugated() * product;
    const Number<T> change = Number<T>{} - h.tau.conjugated() * along;
    if (is_first && j >= k && j < a.columns()) r.set(k, j, j == k ? h.beta : in_row + change);
    if (is_first && j <= k) overlaps.set(j, k, j == k ? h.tau : along.conjugated());
    for (int n = 0; n < runs; ++n) {
      if (runs > 1) {
        run.load(top + n * run_length<T>);
        run.lead_with(k);
      }
      run.update(k, j == k ? h.scale : h.scale * change);
      if (runs > 1) run.store();
    }
  }
  run.store();
  __syncwarp();
  if (is_first) form_triangle(overlaps, t, a.columns());
}

}  // namespace

template <class Device, class T>
void Reflectors<Device, T>::factor_slice(Device& device, Block<T> a, Block<T> r, Block<T> t) {
  const int runs = divided_up(a.rows(), multiprocessors() * warps * run_length<T>);
  const unsigned blocks = blocks_for(a.rows(), runs * warps * run_length<T>);
  const std::size_t bytes = sizeof(Mail<T>) * a.columns() * (blocks + 1) * warp;
  auto* mail = static_cast<Mail<T>*>(device.signals(bytes));
  check(cudaMemsetAsync(mail, Mail<T>::empty, bytes, device.stream()));
  launch_together(reflections_kernel<T>, blocks, threads, device.stream(), DeviceBlock<T>(a),
                  DeviceBlock<T>(r), DeviceBlock<T>(t), runs, mail);
}

#define TEGULA_INSTANTIATE(T) template struct Reflectors<Gpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail

// NOLINTEND(modernize-avoid-c-arrays)
