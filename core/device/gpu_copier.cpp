#include <algorithm>
#include <array>
#include <cstring>

#include "core/device/copy_kernels.hpp"
#include "core/device/cuda.hpp"
#include "core/device/cuda_status.hpp"

namespace tegula::detail {
namespace {

// The core fills or empties one buffer while the bus works on the other.
class BufferedCopier final : public GpuCopier {
 public:
  explicit BufferedCopier(int gpu) : gpu_(gpu) {
    const CurrentDevice current(gpu_);
    // A core waits for each of our small CUDA kernels, so they go before the workers' large ones.
    int first_served = 0;
    check(cudaDeviceGetStreamPriorityRange(nullptr, &first_served));
    for (Lane& lane : lanes_)
      lane.stream = own(cudaStreamCreateWithPriority, cudaStreamDestroy, cudaStreamNonBlocking, first_served);
  }

  void copy(const RawBlock& from, const RawBlock& to, Diagonals only, Orientation seen) override {
    const CurrentDevice current(gpu_);
    lanes_[0].start(from, to, only, seen);
    lanes_[0].finish();
  }

  void set_bytes(const RawBlock& block, std::byte value) override {
    const CurrentDevice current(gpu_);
    check(cudaMemset2DAsync(block.data, block.pitch(), static_cast<int>(value), block.column_bytes(),
                            block.columns, lanes_[0].stream.get()));
    lanes_[0].finish();
  }

  void upload(const RawBlock& to, Diagonals only, const ColumnVisitor& fill) override {
    const CurrentDevice current(gpu_);
    provide_buffers();
    const Index width = buffer_bytes / to.column_bytes();
    for (Index chunk = 0; chunk * width < to.columns; ++chunk) {
      const RawBlock columns = chunk_of(to, chunk, width);
      const Lane& lane = lanes_[chunk % 2];
      try {
        lane.finish();
        fill(chunk * width, lane.holding(columns));
      } catch (...) {
        finish();
        throw;
      }
      lane.start(lane.holding(columns), columns, only.from(0, chunk * width));
    }
    finish();
  }

  void download(const RawBlock& from, Diagonals only, const ColumnVisitor& read) override {
    const CurrentDevice current(gpu_);
    provide_buffers();
    const Index width = buffer_bytes / from.column_bytes();
    const auto start = [&](Index chunk) {
      const RawBlock columns = chunk_of(from, chunk, width);
      lanes_[chunk % 2].start(columns, lanes_[chunk % 2].holding(columns), only.from(0, chunk * width));
    };
    start(0);
    for (Index chunk = 0; chunk * width < from.columns; ++chunk) {
      if ((chunk + 1) * width < from.columns) start(chunk + 1);
      lanes_[chunk % 2].finish();
      read(chunk * width, lanes_[chunk % 2].holding(chunk_of(from, chunk, width)));
    }
  }

  void scatter(const RawBlock& list, const Spot* spots, const RawBlock& tile) override {
    for_each_batch(list, spots, [&](const RawBlock& batch, const RawBlock& held, const Spot* held_spots) {
      if (!list.on_device()) std::memcpy(held.data, batch.data, batch.column_bytes());
      queue_scatter(lanes_[0].stream.get(), held, held_spots, tile);
      lanes_[0].finish();
    });
  }

  void scatter_picked(const RawBlock& array, std::span<const Index> picks, const Spot* spots,
                      const RawBlock& tile) override {
    for_each_batch(array.part(0, 0, std::ssize(picks), 1), spots,
                   [&](const RawBlock& batch, const RawBlock& /*held*/, const Spot* held_spots) {
                     auto* held_picks = static_cast<std::uint32_t*>(lanes_[0].buffer.get());
                     std::copy_n(picks.begin(), batch.rows, held_picks);
                     picks = picks.subspan(batch.rows);
                     queue_scatter(lanes_[0].stream.get(), array.part(0, 0, batch.rows, 1), held_spots, tile,
                                   held_picks);
                     lanes_[0].finish();
                   });
  }

  void gather(const RawBlock& tile, const Spot* spots, const RawBlock& list) override {
    for_each_batch(list, spots, [&](const RawBlock& batch, const RawBlock& held, const Spot* held_spots) {
      queue_gather(lanes_[0].stream.get(), tile, held_spots, held);
      lanes_[0].finish();
      if (!list.on_device()) std::memcpy(batch.data, held.data, batch.column_bytes());
    });
  }

 private:
  struct Lane {
    Owned<cudaStream_t> stream;
    Owned<void*> buffer;

    [[nodiscard]] RawBlock holding(const RawBlock& block) const {
      return {static_cast<std::byte*>(buffer.get()),
              block.rows,
              block.columns,
              block.rows,
              block.element_size,
              {Location::pinned}};
    }
    void start(const RawBlock& from, const RawBlock& to, Diagonals only, Orientation seen = {}) const {
      if (!is_plain_copy(from, to, only, seen)) return queue_copy(stream.get(), from, to, only, seen);
      check(cudaMemcpy2DAsync(to.data, to.pitch(), from.data, from.pitch(), from.column_bytes(), from.columns,
                              cudaMemcpyDefault, stream.get()));
    }
    void finish() const { check(cudaStreamSynchronize(stream.get())); }
  };

  void provide_buffers() {
    for (Lane& lane : lanes_) {
      if (!lane.buffer)
        lane.buffer = own<void*, cudaError_t, std::size_t, unsigned>(cudaHostAlloc, cudaFreeHost,
                                                                     buffer_bytes, cudaHostAllocPortable);
    }
  }

  static RawBlock chunk_of(const RawBlock& block, Index chunk, Index width) {
    return block.part(0, chunk * width, block.rows, std::min(width, block.columns - chunk * width));
  }

  // One buffer holds a batch of the list, and the other its spots. Kernels reach both in place.
  void for_each_batch(const RawBlock& list, const Spot* spots, const auto& move) {
    const CurrentDevice current(gpu_);
    provide_buffers();
    auto* held_spots = static_cast<Spot*>(lanes_[1].buffer.get());
    const Index most = buffer_bytes / list.element_size;
    for (Index first = 0; first < list.rows; first += most) {
      const RawBlock batch = list.part(first, 0, std::min(most, list.rows - first), 1);
      std::copy_n(spots + first, batch.rows, held_spots);
      move(batch, list.on_device() ? batch : lanes_[0].holding(batch), held_spots);
    }
  }

  void finish() const {
    for (const Lane& lane : lanes_) lane.finish();
  }

  int gpu_;
  std::array<Lane, 2> lanes_;
};

}  // namespace

std::unique_ptr<GpuCopier> make_gpu_copier(int gpu) { return std::make_unique<BufferedCopier>(gpu); }

}  // namespace tegula::detail
