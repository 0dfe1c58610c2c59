#include "codelets/blas/blas.hpp"
#include "codelets/blas/uploaded.hpp"
#include "codelets/hierarchical/batched.hpp"
#include "core/device/device_math.cuh"

namespace tegula::detail {
namespace {

constexpr int threads = 128;
// The columns of x that a thread takes through one evaluation of the kernel.
constexpr int some_columns = 4;
constexpr int many_columns = 16;

template <class T>
__device__ Number<T> entry_of(const Formula& formula, const Site& row, const Site& column) {
  const KernelValue value = formula.between<is_complex<T>>(row, column);
  return {value.re, value.im};
}

template <class T>
struct Copying {
  DeviceBlock<T> from;
  DeviceBlock<T> to;
  double diagonal;

  [[nodiscard]] __device__ Number<T> entry(int i, int j) const {
    return from.has(i, j) ? from.get(i, j) : Number<T>{i == j ? diagonal : 0};
  }
};

template <class T>
struct Evaluating {
  Formula formula;
  const Site* rows;
  const Site* columns;
  DeviceBlock<T> to;

  [[nodiscard]] __device__ Number<T> entry(int i, int j) const {
    return entry_of<T>(formula, rows[i], columns[j]);
  }
};

// A warp for each column.
template <class Item>
__global__ void set_entries(const Item* items) {
  const Item item = items[blockIdx.x];
  constexpr int warps = threads / warp;
  for (int j = static_cast<int>(blockIdx.y) * warps + own_warp(); j < item.to.columns();
       j += static_cast<int>(gridDim.y) * warps) {
    for (int i = own_lane(); i < item.to.rows(); i += warp) item.to.set(i, j, item.entry(i, j));
  }
}

template <class Item>
void set_all(cudaStream_t stream, const std::vector<Item>& items) {
  constexpr int most_columns_at_once = 4096;
  int columns = 0;
  for (const Item& item : items) columns = std::clamp(item.to.columns(), columns, most_columns_at_once);
  if (columns == 0) return;
  launch(set_entries<Item>, {static_cast<unsigned>(items.size()), blocks_for(columns, threads / warp)},
         threads, stream, Uploaded<Item>(stream, items).data());
}

template <class T>
struct Target {
  const Site* sites;
  DeviceBlock<T> y;
  int first_source;
  int end_source;
};

template <class T>
struct Emitter {
  const Site* sites;
  DeviceBlock<T> x;
};

// A thread for each row. All read the same source at once, which the cache then broadcasts.
template <class T, int width>
__global__ void add_interactions(Formula formula, const Target<T>* targets, const Emitter<T>* sources) {
  const Target<T> target = targets[blockIdx.x];
  const auto i = static_cast<int>(blockIdx.y * threads + threadIdx.x);
  const int first_column = static_cast<int>(blockIdx.z) * width;
  if (i >= target.y.rows() || target.sites[i].row < 0) return;
  const Site row = target.sites[i];
  const int columns = least(width, target.y.columns() - first_column);
  Number<T> sums[width];  // NOLINT(modernize-avoid-c-arrays): std::array is not for devices
  for (int s = target.first_source; s < target.end_source; ++s) {
    const Site* sites = sources[s].sites;
    const DeviceBlock<T> x = sources[s].x.from(0, first_column);
#pragma unroll 2
    for (int j = 0; j < x.rows(); ++j) {
      const Number<T> entry = entry_of<T>(formula, row, sites[j]);
#pragma unroll
      for (int c = 0; c < width; ++c) {
        if (c < columns) sums[c] = sums[c] + entry * x.get(j, c);
      }
    }
  }
#pragma unroll
  for (int c = 0; c < width; ++c) {
    if (c < columns) target.y.set(i, first_column + c, target.y.get(i, first_column + c) + sums[c]);
  }
}

std::vector<Site> downloaded(Gpu& gpu, Sites sites) {
  std::vector<Site> copy(sites.rows());
  check(cudaMemcpyAsync(copy.data(), sites.data, copy.size() * sizeof(Site), cudaMemcpyDeviceToHost,
                        gpu.stream()));
  check(cudaStreamSynchronize(gpu.stream()));
  return copy;
}

// The user's function runs on the thread that drives the stream.
template <class T>
void evaluate_on_host(Gpu& gpu, const KernelFunction<T>& kernel, const KernelBlock<T>& block) {
  const std::vector<Site> rows = downloaded(gpu, block.rows);
  const std::vector<Site> columns = downloaded(gpu, block.columns);
  std::vector<T> values(rows.size() * columns.size());
  const Block<T> to = block.values;
  kernel.fill(sites_at(rows.data(), to.rows()), sites_at(columns.data(), to.columns()),
              {values.data(), to.rows(), to.columns(), to.rows(), {}});
  check(cudaMemcpy2DAsync(to.data, to.ld * sizeof(T), values.data(), rows.size() * sizeof(T),
                          rows.size() * sizeof(T), columns.size(), cudaMemcpyHostToDevice, gpu.stream()));
  check(cudaStreamSynchronize(gpu.stream()));
}

}  // namespace

template <class Device, class T>
void BatchedEntries<Device, T>::copy(Device& device, const std::vector<BlockCopy<T>>& copies) {
  std::vector<Copying<T>> items;
  items.reserve(copies.size());
  for (const auto& [from, to, diagonal] : copies)
    items.push_back({DeviceBlock<T>(from), DeviceBlock<T>(to), diagonal});
  set_all(device.stream(), items);
}

template <class Device, class T>
void BatchedEntries<Device, T>::evaluate(Device& device, const KernelFunction<T>& kernel,
                                         const std::vector<KernelBlock<T>>& blocks) {
  std::vector<Evaluating<T>> items;
  for (const KernelBlock<T>& block : blocks) {
    kernel.needs_host() ? evaluate_on_host(device, kernel, block)
                        : items.push_back({kernel.formula, block.rows.data, block.columns.data,
                                           DeviceBlock<T>(block.values)});
  }
  set_all(device.stream(), items);
}

template <class Device, class T>
void BatchedEntries<Device, T>::interact(Device& device, const KernelFunction<T>& kernel,
                                         const std::vector<Interaction<T>>& interactions) {
  std::vector<Target<T>> targets;
  std::vector<Emitter<T>> sources;
  int rows = 0;
  for (const T* last = nullptr; const Interaction<T>& whole : interactions) {
    if (kernel.needs_host()) {
      constexpr int side = 1024;
      for_each_piece(whole, side, [&](const Interaction<T>& piece) {
        const Block<T> values = scratch_block<T>(device, piece.rows.rows(), piece.columns.rows());
        evaluate_on_host(device, kernel, {piece.rows, piece.columns, values});
        Blas<Gpu, T>::gemm(device, 1, values.read_only(), piece.x, 1, piece.y);
      });
      continue;
    }
    const auto before = static_cast<int>(sources.size());
    if (std::exchange(last, whole.y.data) != whole.y.data)
      targets.push_back({whole.rows.data, DeviceBlock<T>(whole.y), before, before});
    ++targets.back().end_source;
    sources.push_back({whole.columns.data, DeviceBlock<T>(whole.x)});
    rows = std::max(rows, whole.y.rows());
  }
  if (rows == 0) return;
  const int columns = targets[0].y.columns();
  cudaStream_t stream = device.stream();
  const bool are_many = columns > 2 * some_columns;
  launch(columns == 1 ? add_interactions<T, 1>
         : are_many   ? add_interactions<T, many_columns>
                      : add_interactions<T, some_columns>,
         {static_cast<unsigned>(targets.size()), blocks_for(rows, threads),
          blocks_for(columns, are_many ? many_columns : some_columns)},
         threads, stream, kernel.formula, Uploaded<Target<T>>(stream, targets).data(),
         Uploaded<Emitter<T>>(stream, sources).data());
}

template <class T>
void fill_on_gpu(const Formula& formula, Sites rows, Sites columns, const RawBlock& block) {
  const CurrentDevice current(block.location.gpu);
  const auto upload = [](Sites sites) {
    return Uploaded<Site>(cudaStreamPerThread, {sites.data, static_cast<std::size_t>(sites.rows())});
  };
  set_all<Evaluating<T>>(cudaStreamPerThread, {{formula, upload(rows).data(), upload(columns).data(),
                                                DeviceBlock<T>(block.as<T>())}});
  check(cudaStreamSynchronize(cudaStreamPerThread));
}

#define TEGULA_INSTANTIATE(T)             \
  template struct BatchedEntries<Gpu, T>; \
  template void fill_on_gpu<T>(const Formula&, Sites, Sites, const RawBlock&);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
