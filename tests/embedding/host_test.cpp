// Tegula inside a program that has started StarPU, and StarPU-MPI on several ranks.

#include <malloc.h>
#include <starpu_mpi.h>

#include <thread>

#include "core/machine/environment.hpp"
#include "core/runtime/bus_files.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/hardware.hpp"
#include "tests/support/structured.hpp"
#include "traces/file/trace_file.hpp"
#include "traces/report/report.hpp"

namespace tegula::test {
namespace {

class Host {
 public:
  explicit Host(const char* scheduler, bool starts_mpi = true) {
    rank = shared_runtime().rank();
    ranks = shared_runtime().ranks();
    stop_shared_runtime();
    // These spare StarPU the measuring of the buses.
    const detail::BusFiles bus(detail::survey_machine());
    detail::ScopedEnvironment environment;
    environment.set("STARPU_PERF_MODEL_DIR", bus.folder().string());
    environment.set("STARPU_HOSTNAME", detail::BusFiles::host);
    for (const char* name : {"STARPU_SILENT", "STARPU_WORKERS_NOBIND", "STARPU_MPI_NOBIND"})
      environment.set(name, "1");
    starpu_conf conf{};
    starpu_conf_init(&conf);
    conf.ncpus = 2;
    conf.ncuda = *test_options().gpus;
    conf.catch_signals = 0;
    conf.sched_policy_name = scheduler;
    REQUIRE(starpu_init(&conf) == 0);
    hook_ = starpu_progression_hook_register([](void* /*unused*/) { return std::this_thread::yield(), 1U; },
                                             nullptr);
    with_mpi_ = ranks > 1 && starts_mpi;
    if (with_mpi_) starpu_mpi_init_comm(nullptr, nullptr, 0, MPI_COMM_WORLD);
  }
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host() {
    for (starpu_data_handle_t handle : handles_) starpu_data_unregister(handle);
    if (with_mpi_) starpu_mpi_shutdown();
    starpu_progression_hook_deregister(hook_);
    starpu_shutdown();
  }

  starpu_data_handle_t new_tile(Index rows, Index columns, Index element_size = sizeof(double)) {
    starpu_matrix_data_register(&handles_.emplace_back(), -1, 0, rows, rows, columns, element_size);
    return handles_.back();
  }

  /// This rank's, in a distribution that is no grid.
  std::vector<TileHandle> new_tiles(Index rows, Index columns, Index side, Structure structure) {
    std::vector<TileHandle> tiles;
    for (Index j = 0; j < columns; j += side) {
      for (Index i = 0; i < rows; i += side) {
        if (is_stored(structure, i, j) && (i * i / side + j) / side % ranks == rank)
          tiles.push_back({i, j, new_tile(std::min(side, rows - i), std::min(side, columns - j))});
      }
    }
    return tiles;
  }

  int rank = 0;
  int ranks = 1;

 private:
  std::vector<starpu_data_handle_t> handles_;
  int hook_ = 0;
  bool with_mpi_ = false;
};

using Visit = std::function<void(Index i, Index j, double& entry)>;

starpu_task* host_task(const char* name, const TileHandle& tile, starpu_data_access_mode mode, Visit visit) {
  static starpu_codelet codelet = [] {
    starpu_codelet made{};
    made.nbuffers = STARPU_VARIABLE_NBUFFERS;
    made.cpu_funcs[0] = [](void** buffers, void* argument) {
      const std::unique_ptr<Visit> body(static_cast<Visit*>(argument));
      const auto& matrix = *static_cast<starpu_matrix_interface*>(buffers[0]);
      auto* data = reinterpret_cast<double*>(matrix.ptr);  // NOLINT(performance-no-int-to-ptr)
      for (Index j = 0; j < matrix.ny; ++j) {
        for (Index i = 0; i < matrix.nx; ++i) (*body)(i, j, data[i + j * matrix.ld]);
      }
    };
    return made;
  }();
  starpu_task* task = starpu_task_build(&codelet, mode, tile.handle, STARPU_NAME, name, 0);
  task->cl_arg =
      new Visit([=](Index i, Index j, double& entry) { visit(tile.row + i, tile.column + j, entry); });
  return task;
}

void host_assigns(Runtime& runtime, const std::vector<TileHandle>& tiles, const Dense& a) {
  for (const TileHandle& tile : tiles) {
    const auto assign = [&a](Index i, Index j, double& entry) { entry = rounded<double>(a(i, j)); };
    REQUIRE(runtime.submit(host_task("assemble", tile, STARPU_W, assign)) == 0);
  }
}

void check_attached_solve(Runtime& runtime, Index n = 45, Index tile = 8) {
  const Dense a = positive_definite(n, false, 1);
  const Dense b = random_matrix(n, 2, false, 2);
  auto x = tiled<double>(runtime, b, {.tile = tile});
  lu(tiled<double>(runtime, a, {.tile = tile})).solve(x);
  CHECK(backward_error_of(a, dense_of(x), b) <= 1e-14);
}

}  // namespace

TEST_CASE("the host's tasks and ours order themselves by the handles, also when both rewrite them") {
  Host host(GENERATE("prio", "lws", "dmda"));
  Runtime runtime({.attach = true});
  CHECK(runtime.cpus() == 2);
  CHECK(runtime.gpus() == test_options().gpus);
  CHECK(runtime.ranks() == host.ranks);
  const Index side = runtime.gpus() > 0 ? 260 : 8;
  const Index n = 2 * side + 5;
  const Structure structure =
      GENERATE(Structure::general, Structure::hermitian_lower, Structure::hermitian_upper);
  const std::vector<TileHandle> of_a = host.new_tiles(n, n, side, structure);
  auto x = TileMatrix<double>::zeros(runtime, n, 3, {.tile = side});
  const auto a = TileMatrix<double>::from_handles(runtime, n, n, of_a, structure);
  for (unsigned round = 0; round < 2; ++round) {
    const Dense exact = positive_definite(n, false, round);
    const Dense b = random_matrix(n, 3, false, round + 2);
    host_assigns(runtime, of_a, exact);
    host_assigns(runtime, x.handles(), b);
    Future<double> size = norm(a, Norm::one);
    auto overwritten = TileMatrix<double>::from_handles(runtime, n, n, of_a, structure);
    const Factorization<double> factor = structure == Structure::general
                                             ? Factorization<double>(lu(std::move(overwritten)))
                                             : cholesky(std::move(overwritten));
    factor.solve(x);
    for (const TileHandle& tile : x.handles())
      REQUIRE(runtime.submit(
                  host_task("halve", tile, STARPU_RW, [](Index, Index, double& entry) { entry /= 2; })) == 0);
    CHECK(backward_error_of(exact, combined(2, dense_of(x), 0, b), b) <= 1e-14);
    CHECK(std::abs(size.get() / norm_of(exact, Norm::one) - 1) < 1e-14);
    CHECK(distance(dense_of(a), dense_of(factor.factor())) == 0);
  }
}

TEST_CASE("a matrix in handles works with others of any tile size") {
  Host host("prio");
  Runtime runtime({.attach = true});
  const Dense a = positive_definite(40, false, 1);
  const Dense b = random_matrix(40, 1, false, 2);
  for (const Index side : {40, 16, 3}) {
    const std::vector<TileHandle> tiles = host.new_tiles(40, 1, side, Structure::general);
    host_assigns(runtime, tiles, b);
    auto x = TileMatrix<double>::from_handles(runtime, 40, 1, tiles);
    CHECK(std::abs(norm(x, Norm::frobenius).get() / norm_of(b, Norm::frobenius) - 1) < 1e-14);
    const auto matrix = tiled<double>(runtime, a, {Structure::hermitian_lower, 7});
    cholesky(matrix).solve(x);
    CHECK(backward_error(matrix, x, tiled<double>(runtime, b, {})).get() <= 1e-14);
    CHECK(backward_error_of(a, dense_of(x), b) <= 1e-14);
  }
  CHECK(norm(TileMatrix<double>::from_handles(runtime, 5, 0, {}), Norm::infinity).get() == 0);
}

TEST_CASE("workers may submit, and threads may poll, while a call waits for room", "[long]") {
  if (shared_runtime().ranks() > 1) return;
  Host host("prio");
  Runtime runtime({.attach = true});
  const Scratch scratch;
  const TraceRecorder recorder(runtime, scratch.path("trace.json"));
  Future<double> earlier = norm(TileMatrix<double>::zeros(runtime, 1, 1), Norm::max);
  const TileHandle own{0, 0, host.new_tile(1, 1)};
  const TileHandle gate{0, 0, host.new_tile(1, 1)};
  // Each of our tasks waits for this one, which waits until there are too many of them.
  const auto submit_when_full = [&](Index /*i*/, Index /*j*/, double& entry) {
    for (int seen = 0; seen < 90'000 || seen != starpu_task_nsubmitted();) {
      seen = starpu_task_nsubmitted();
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    while (!earlier.ready()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    entry =
        1 + runtime.submit(host_task("inner", own, STARPU_W, [](Index, Index, double& other) { other = 0; }));
  };
  REQUIRE(runtime.submit(host_task("outer", gate, STARPU_W, submit_when_full)) == 0);
  constexpr Index columns = 51'000;
  auto x = TileMatrix<double>::zeros(runtime, 1, columns, {.tile = 1});
  const auto one = TileMatrix<double>::from_handles(runtime, 1, 1, {gate}, Structure::lower_triangular);
  for (int round = 0; round < 2; ++round) triangular_solve(Side::left, Op::none, one, x);
  CHECK(dense_of(one)(0, 0) == Exact{1});
}

TEST_CASE("a view takes back what the host's tasks write, and waits for them") {
  const Host host("prio");
  Runtime runtime({.attach = true});
  const Dense a = random_matrix(300, 270, false, 1);
  std::vector<double> array(300 * 270);
  const auto view = TileMatrix<double>::view(runtime, array.data(), 300, 270, 300, {.tile = 260});
  host_assigns(runtime, view.handles(), a);
  view.wait();
  CHECK(array == array_of<double>(a, 300));
}

TEST_CASE("the host's tasks appear in a trace, with what they waited for and their own callbacks") {
  Host host("prio");
  const Scratch scratch;
  const Dense a = positive_definite(40, false, 1);
  std::atomic<Index> epilogues = 0;
  Index consumers = 0;
  {
    Runtime runtime({.attach = true});
    TraceRecorder recorder(runtime, scratch.path("trace.json"));
    const std::vector<TileHandle> tiles = host.new_tiles(40, 40, 8, Structure::hermitian_lower);
    host_assigns(runtime, tiles, a);
    const auto factor =
        cholesky(TileMatrix<double>::from_handles(runtime, 40, 40, tiles, Structure::hermitian_lower));
    for (const TileHandle& tile : factor.factor().handles()) {
      starpu_task* task = host_task("consume", tile, STARPU_R, [](Index, Index, double&) {});
      task->epilogue_callback_func = [](void* count) { ++*static_cast<std::atomic<Index>*>(count); };
      task->epilogue_callback_arg = &epilogues;
      consumers += runtime.submit(task) == 0 ? 1 : 0;
    }
    recorder.finish();
  }
  starpu_task_wait_for_all();
  CHECK(epilogues == consumers);
  CHECK(starpu_profiling_status_get() == STARPU_PROFILING_DISABLE);
  if (host.rank > 0) return;
  const detail::Trace trace = detail::read_trace(scratch.path("trace.json"));
  CHECK(detail::analyse(trace).out_of_order == 0);
  std::map<std::string, int> edges;
  for (const detail::TraceTask& task : trace.tasks) {
    for (const detail::Place earlier : trace.before(task))
      ++edges[trace.names[trace.tasks[earlier].codelet] + " " + trace.names[task.codelet]];
  }
  CHECK(edges["assemble potrf"] == 1);
  CHECK(edges["assemble trsm"] == 4);
  CHECK(edges["potrf consume"] == 5);
  CHECK(edges["trsm consume"] == 10);
}

TEST_CASE("we keep to a scheduling context, wait for none of the host's tasks, and leave it running") {
  Host host("eager");
  std::array<int, 2> cores{};
  starpu_worker_get_ids_by_type(STARPU_CPU_WORKER, cores.data(), 2);
  const unsigned ours =
      starpu_sched_ctx_create(cores.data(), 1, "ours", STARPU_SCHED_CTX_POLICY_NAME, "prio", 0);
  const unsigned theirs =
      starpu_sched_ctx_create(&cores[1], 1, "theirs", STARPU_SCHED_CTX_POLICY_NAME, "eager", 0);
  std::atomic<bool> released = false;
  starpu_task* endless =
      host_task("endless", {0, 0, host.new_tile(1, 1)}, STARPU_W, [&](Index, Index, double&) {
        while (!released) std::this_thread::sleep_for(std::chrono::milliseconds(1));
      });
  endless->sched_ctx = theirs;
  REQUIRE(starpu_task_submit(endless) == 0);
  starpu_profiling_status_set(STARPU_PROFILING_ENABLE);
  for (int round = 0; round < 2; ++round) {
    Runtime runtime({.attach = true, .scheduling_context = ours});
    CHECK(runtime.cpus() == 1);
    CHECK(runtime.gpus() == 0);
    const Scratch scratch;
    TraceRecorder recorder(runtime, scratch.path("trace.json"));
    check_attached_solve(runtime);
    recorder.finish();
    if (host.rank > 0) continue;
    const detail::Trace trace = detail::read_trace(scratch.path("trace.json"));
    CHECK(std::ranges::all_of(trace.tasks,
                              [&](const auto& task) { return trace.worker_of(task).id == cores[0] + 1; }));
  }
  CHECK(starpu_profiling_status_get() == STARPU_PROFILING_ENABLE);
  CHECK(starpu_is_paused() == 0);
  released = true;
  starpu_task_wait_for_all();
  starpu_sched_ctx_delete(theirs);
  CHECK_FAILS(InvalidInput, Runtime({.attach = true, .scheduling_context = theirs}), "no workers");
  CHECK_FAILS(InvalidInput, Runtime({.attach = true, .scheduling_context = 999}), "no workers");
  starpu_sched_ctx_delete(ours);
}

TEST_CASE("the host's StarPU can free the buffers that a runtime has left with it") {
  // Freed memory is overwritten, so that a pointer into the runtime cannot work by luck.
  mallopt(M_PERTURB, 1);
  const std::shared_ptr<void> at_end(nullptr, [](void* /*none*/) { mallopt(M_PERTURB, 0); });
  const Host host("prio");
  Runtime runtime({.attach = true});
  check_attached_solve(runtime);
}

TEST_CASE("the host's messages and ours stay apart, also on a part of its ranks") {
  Host host("prio");
  if (host.ranks == 1) return;
  MPI_Comm team = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, host.rank < 2 ? 0 : 1, -host.rank, &team);
  // It would take any message that we sent on the host's communicator.
  int word = -1;
  MPI_Request any = MPI_REQUEST_NULL;
  MPI_Irecv(&word, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, team, &any);
  starpu_data_handle_t from_left = host.new_tile(1, 1);
  starpu_mpi_irecv_detached(from_left, (host.rank + host.ranks - 1) % host.ranks, 0, MPI_COMM_WORLD, nullptr,
                            nullptr);
  int rank = 0;
  for (MPI_Comm ranks : {team, MPI_COMM_WORLD, team}) {
    Runtime runtime({.communicator = MPI_Comm_c2f(ranks), .attach = true});
    rank = runtime.rank();
    check_attached_solve(runtime);
  }
  MPI_Send(&host.rank, 1, MPI_INT, rank, 0, team);
  MPI_Wait(&any, MPI_STATUS_IGNORE);
  CHECK(word == host.rank);
  MPI_Comm_free(&team);

  const TileHandle own{0, 0, host.new_tile(1, 1)};
  REQUIRE(starpu_task_submit(
              host_task("set", own, STARPU_W, [](Index, Index, double& entry) { entry = 7; })) == 0);
  starpu_mpi_isend_detached(own.handle, (host.rank + 1) % host.ranks, 0, MPI_COMM_WORLD, nullptr, nullptr);
  double received = 0;
  REQUIRE(starpu_task_submit(host_task("get", {0, 0, from_left}, STARPU_R,
                                       [&](Index, Index, double& entry) { received = entry; })) == 0);
  starpu_mpi_wait_for_all(MPI_COMM_WORLD);
  CHECK(received == 7);
}

TEST_CASE("what cannot be attached or shared is refused") {
  using Matrix = TileMatrix<double>;
  CHECK_FAILS(InvalidInput, static_cast<void>(Matrix::zeros(shared_runtime(), 2, 2).handles()), "attached");
  CHECK_FAILS(InvalidInput, Matrix::from_handles(shared_runtime(), 0, 0, {}), "attached");
  CHECK_FAILS(InvalidInput, Runtime({.attach = true}), "already running");
  stop_shared_runtime();
  CHECK_FAILS(InvalidInput, Runtime({.attach = true}), "no StarPU");
  CHECK_FAILS(InvalidInput, Runtime({.scheduling_context = 0}), "only an attached");
  CHECK_FAILS(InvalidInput, Runtime({.local = true, .communicator = 0}), "not local");

  Host host("prio", false);
  CHECK_FAILS(InvalidInput, Runtime({.local = true}), "attach the runtime");
  CHECK_FAILS(InvalidInput, Runtime({.cpus = 1, .local = true, .attach = true}), "of its host");
  if (host.ranks > 1) CHECK_FAILS(InvalidInput, Runtime({.attach = true}), "start StarPU-MPI");
  Runtime runtime({.local = true, .attach = true});
  const auto with_second = [&](Index row, starpu_data_handle_t handle) {
    Matrix::from_handles(runtime, 8, 3, {{0, 0, host.new_tile(4, 3)}, {row, 0, handle}});
  };
  CHECK_FAILS(InvalidInput, with_second(4, nullptr), "after 4 rows and 0 columns has no handle");
  CHECK_FAILS(InvalidInput, with_second(4, host.new_tile(4, 3, 4)), "entries of 4 bytes, not 8");
  CHECK_FAILS(InvalidInput, with_second(4, host.new_tile(3, 3)), "must be 4 x 3, not 3 x 3");
  CHECK_FAILS(InvalidInput, with_second(1, host.new_tile(4, 3)), "off the grid");
  CHECK_FAILS(InvalidInput, with_second(8, host.new_tile(4, 3)), "outside");
  CHECK_FAILS(InvalidInput, with_second(0, host.new_tile(4, 3)), "twice");
  starpu_data_handle_t handle = host.new_tile(4, 3);
  CHECK_FAILS(InvalidInput, Matrix::from_handles(runtime, 8, 3, {{0, 0, handle}, {4, 0, handle}}),
              "handle of another");
  CHECK_FAILS(InvalidInput, Matrix::from_handles(runtime, 8, 3, {{0, 0, handle}}),
              "after 4 rows and 0 columns is missing");
  CHECK_FAILS(InvalidInput, Matrix::from_handles(runtime, 12, 12, {{0, 0, handle}}), "square tiles");
  starpu_data_set_sequential_consistency_flag(handle, 0);
  CHECK_FAILS(InvalidInput, with_second(4, handle), "sequential consistency");
  const double one = 1;
  CHECK_FAILS(InvalidInput, static_cast<void>(Matrix::view(runtime, &one, 1, 1, 1).handles()), "read-only");
}

}  // namespace tegula::test
