#include <algorithm>
#include <array>

#include "tegula/core/cuda.hpp"
#include "tegula/core/cuda_status.hpp"

namespace tegula::detail {
namespace {

// Holds a column of the largest tile, stays in cache, and is quick to pin.
constexpr Index buffer_bytes = Index{2} << 20U;

// The core fills or empties one buffer while the bus works on the other.
class BufferedCopier final : public GpuCopier {
 public:
  explicit BufferedCopier(int gpu) : gpu_(gpu) {
    const CurrentDevice current(gpu_);
    for (Lane& lane : lanes_) {
      lane.stream = own(cudaStreamCreateWithFlags, cudaStreamDestroy, cudaStreamNonBlocking);
      lane.buffer = own<void*, cudaError_t, std::size_t, unsigned>(cudaHostAlloc, cudaFreeHost, buffer_bytes,
                                                                   cudaHostAllocPortable);
    }
  }

  void copy(const RawBlock& from, const RawBlock& to) override {
    const CurrentDevice current(gpu_);
    lanes_[0].start(from, to);
    lanes_[0].finish();
  }

  void set_bytes(const RawBlock& block, std::byte value) override {
    const CurrentDevice current(gpu_);
    check(cudaMemset2DAsync(block.data, block.pitch(), static_cast<int>(value), block.column_bytes(),
                            block.columns, lanes_[0].stream.get()));
    lanes_[0].finish();
  }

  void upload(const RawBlock& to, const ColumnVisitor& fill) override {
    const CurrentDevice current(gpu_);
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
      lane.start(lane.holding(columns), columns);
    }
    finish();
  }

  void download(const RawBlock& from, const ColumnVisitor& read) override {
    const CurrentDevice current(gpu_);
    const Index width = buffer_bytes / from.column_bytes();
    const auto start = [&](Index chunk) {
      const RawBlock columns = chunk_of(from, chunk, width);
      lanes_[chunk % 2].start(columns, lanes_[chunk % 2].holding(columns));
    };
    start(0);
    for (Index chunk = 0; chunk * width < from.columns; ++chunk) {
      if ((chunk + 1) * width < from.columns) start(chunk + 1);
      lanes_[chunk % 2].finish();
      read(chunk * width, lanes_[chunk % 2].holding(chunk_of(from, chunk, width)));
    }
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
    void start(const RawBlock& from, const RawBlock& to) const {
      check(cudaMemcpy2DAsync(to.data, to.pitch(), from.data, from.pitch(), from.column_bytes(), from.columns,
                              cudaMemcpyDefault, stream.get()));
    }
    void finish() const { check(cudaStreamSynchronize(stream.get())); }
  };

  static RawBlock chunk_of(const RawBlock& block, Index chunk, Index width) {
    return block.part(0, chunk * width, block.rows, std::min(width, block.columns - chunk * width));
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
