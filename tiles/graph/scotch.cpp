#include "tiles/graph/scotch.hpp"

// Scotch's header needs FILE.
#include <cstdio>

#include <pthread.h>
#include <scotch.h>

#include <future>
#include <mutex>
#include <numeric>
#include <string>

#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

static_assert(std::is_same_v<SCOTCH_Num, Vertex>, "Scotch must be built with integers of 32 bits");

// Our graphs and strategies are valid, so only memory can fail.
void require_success(int status) {
  if (status != 0) throw OutOfResources("there is not enough memory to order the matrix");
}

template <class Object, int (*start)(Object*), void (*end)(Object*)>
class ScotchObject {
 public:
  ScotchObject() { require_success(start(&object_)); }
  ScotchObject(const ScotchObject&) = delete;
  ScotchObject& operator=(const ScotchObject&) = delete;
  ~ScotchObject() { end(&object_); }

  Object* get() { return &object_; }

 private:
  Object object_{};
};

struct Blocks {
  Order order;
  /// Where each starts, and where the last ends.
  std::vector<Vertex> starts;
};

Blocks order_by(const std::string& strategy_text, const Subgraph& graph, Vertex inner_vertices) {
  // Its first context seeds a generator that all share, and its parser of strategies may not be reentrant.
  static std::mutex starting;
  std::unique_lock lock(starting);
  ScotchObject<SCOTCH_Context, SCOTCH_contextInit, SCOTCH_contextExit> context;
  ScotchObject<SCOTCH_Strat, SCOTCH_stratInit, SCOTCH_stratExit> strategy;
  require_success(SCOTCH_contextRandomClone(context.get()));
  require_success(SCOTCH_stratGraphOrder(strategy.get(), strategy_text.c_str()));
  lock.unlock();
  SCOTCH_contextRandomSeed(context.get(), 1);
  require_success(SCOTCH_contextThreadSpawn(context.get(), 1, nullptr));

  const Vertex n = graph.size();
  const bool is_weighted = std::ranges::any_of(graph.weights, [](Vertex weight) { return weight != 1; });
  ScotchObject<SCOTCH_Graph, SCOTCH_graphInit, SCOTCH_graphExit> plain;
  ScotchObject<SCOTCH_Graph, SCOTCH_graphInit, SCOTCH_graphExit> bound;
  require_success(SCOTCH_graphBuild(plain.get(), 0, n, graph.starts.data(), nullptr,
                                    is_weighted ? graph.weights.data() : nullptr, nullptr,
                                    graph.starts.back(), graph.neighbours.data(), nullptr));
  require_success(SCOTCH_contextBindGraph(context.get(), plain.get(), bound.get()));
  Order inner(inner_vertices);
  std::iota(inner.begin(), inner.end(), 0);
  Blocks blocks{Order(n), std::vector<Vertex>(n + 1)};
  Vertex count = 0;
  require_success(SCOTCH_graphOrderList(bound.get(), inner_vertices, inner.data(), strategy.get(), nullptr,
                                        blocks.order.data(), &count, blocks.starts.data(), nullptr));
  blocks.order.resize(inner_vertices);
  blocks.starts.resize(count + 1);
  return blocks;
}

// A std::thread has the default stack, which is as small as 2 MB.
void run_with_stack(std::size_t bytes, std::packaged_task<Order()>& task) {
  const auto run = [](void* given) -> void* {
    (*static_cast<std::packaged_task<Order()>*>(given))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, bytes);
  pthread_t thread{};
  const int status = pthread_create(&thread, &attributes, run, &task);
  pthread_attr_destroy(&attributes);
  require_success(status);
  pthread_join(thread, nullptr);
}

}  // namespace

std::vector<std::uint8_t> multilevel_sides(const Subgraph& graph) {
  // One level of nested dissection, whose blocks are the parts and the separator.
  const Blocks blocks = order_by(
      "n{sep=/(levl<1)?m{rat=0.7,vert=100,low=h{pass=4},asc=f{bal=0.2}};,ole=s,ose=s}", graph, graph.size());
  std::vector<std::uint8_t> sides(graph.size());
  for (std::size_t side = 1; side + 1 < blocks.starts.size(); ++side) {
    for (Vertex k = blocks.starts[side]; k < blocks.starts[side + 1]; ++k) sides[blocks.order[k]] = side;
  }
  return sides;
}

Order minimum_fill_order(const Subgraph& graph, Vertex inner_vertices) {
  // Scotch recurses through the elimination tree, which may be a path. A level takes 80 bytes in Debian's
  // build.
  constexpr std::size_t bytes_per_level = 256;
  constexpr std::size_t spare_in_any_stack = 1 << 18;
  constexpr std::size_t for_all_else = 1 << 23;
  std::packaged_task<Order()> task([&] { return order_by("f{cmin=0,frat=0}", graph, inner_vertices).order; });
  const std::size_t bytes = bytes_per_level * inner_vertices;
  bytes <= spare_in_any_stack ? task() : run_with_stack(for_all_else + bytes, task);
  return task.get_future().get();
}

}  // namespace tegula::detail
