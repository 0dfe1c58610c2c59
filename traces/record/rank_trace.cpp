#include "traces/record/rank_trace.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <type_traits>

namespace tegula::detail {
namespace {

// Visits every plain value of a part. `size` is first given each list, to store or to restore its length.
template <class Value>
void walk(Value& value, const auto& plain, const auto& size) {
  using Type = std::remove_const_t<Value>;
  const auto each = [&](auto&... members) { (walk(members, plain, size), ...); };
  if constexpr (std::is_trivially_copyable_v<Type>) {
    plain(value);
  } else if constexpr (std::is_same_v<Type, RankTrace>) {
    each(value.trace.ranks, value.trace.workers, value.trace.names, value.trace.tasks, value.trace.transfers,
         value.trace.memories, value.origins, value.sent, value.received);
  } else if constexpr (std::is_same_v<Type, TraceWorker>) {
    each(value.rank, value.id, value.kind, value.name, value.device);
  } else if constexpr (std::is_same_v<Type, TraceTransfer>) {
    each(value.rank, value.from, value.to, value.bytes);
  } else if constexpr (std::is_same_v<Type, TraceMemory>) {
    each(value.rank, value.name, value.bytes);
  } else if constexpr (requires { value.second; }) {
    each(value.first, value.second);
  } else {
    size(value);
    for (auto& item : value) each(item);
  }
}

class Merger {
 public:
  explicit Merger(std::vector<RankTrace> parts) : parts_(std::move(parts)), sources_(parts_.size()) {
    std::map<std::pair<int, int>, std::deque<LoggedMessage>> in_flight;
    Place tasks = 0;
    for (int rank = 0; rank < std::ssize(parts_); ++rank) {
      first_tasks_.push_back(std::exchange(tasks, tasks + parts_[rank].trace.task_count()));
      for (const LoggedMessage& message : parts_[rank].sent)
        in_flight[{rank, message.peer}].push_back(message);
    }
    for (const auto& [ends, messages] : in_flight) {
      TraceTraffic& traffic =
          whole_.traffic.emplace_back(TraceTraffic{ends.first, ends.second, std::ssize(messages)});
      for (const LoggedMessage& message : messages) traffic.bytes += message.bytes;
    }
    for (int rank = 0; rank < std::ssize(parts_); ++rank) {
      for (const LoggedMessage& message : parts_[rank].received) {
        auto& queue = in_flight[{message.peer, rank}];
        sources_[rank].emplace_back(message.peer, queue.at(0).origin);
        queue.pop_front();
      }
    }
  }

  Trace merge() {
    for (int rank = 0; rank < std::ssize(parts_); ++rank) {
      Trace& part = parts_[rank].trace;
      for (; !part.tasks.empty(); part.tasks.pop_front()) add_task(rank, part.tasks.front());
      std::ranges::move(part.ranks, std::back_inserter(whole_.ranks));
      std::ranges::move(part.workers, std::back_inserter(whole_.workers));
      std::ranges::move(part.transfers, std::back_inserter(whole_.transfers));
      std::ranges::move(part.memories, std::back_inserter(whole_.memories));
    }
    return std::move(whole_);
  }

 private:
  [[nodiscard]] std::optional<Place> task_behind(int rank, Origin origin) const {
    while (origin < 0 && origin != no_origin) std::tie(rank, origin) = sources_[rank][-1 - origin];
    return origin == no_origin ? std::nullopt
                               : std::optional(first_tasks_[rank] + static_cast<Place>(origin));
  }

  void add_task(int rank, TraceTask task) {
    const RankTrace& part = parts_[rank];
    std::vector<Place> before;
    for (const Origin origin :
         std::span(part.origins).subspan(task.first_predecessor, task.predecessor_count)) {
      if (const auto place = task_behind(rank, origin)) before.push_back(*place);
    }
    std::ranges::sort(before);
    before.erase(std::unique(before.begin(), before.end()), before.end());
    task.first_predecessor = whole_.predecessors.size();
    task.predecessor_count = before.size();
    task.codelet = names_.place_in(whole_.names, part.trace.names[task.codelet]);
    task.algorithm = names_.place_in(whole_.names, part.trace.names[task.algorithm]);
    task.worker += static_cast<Place>(whole_.workers.size());
    whole_.predecessors.insert(whole_.predecessors.end(), before.begin(), before.end());
    whole_.tasks.push_back(task);
  }

  std::vector<RankTrace> parts_;
  std::vector<Place> first_tasks_;
  /// For each rank and each message that it received: the sender, and the origin there.
  std::vector<std::vector<std::pair<int, Origin>>> sources_;
  NameIndex names_;
  Trace whole_;
};

}  // namespace

std::string pack(const RankTrace& part) {
  std::string bytes;
  const auto put = [&](const auto& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  };
  walk(part, put, [&](const auto& list) { put(list.size()); });
  return bytes;
}

RankTrace unpack(std::string_view bytes) {
  const auto get = [&](auto& value) {
    std::memcpy(&value, bytes.data(), sizeof value);
    bytes.remove_prefix(sizeof value);
  };
  RankTrace part;
  walk(part, get, [&](auto& list) {
    std::size_t size = 0;
    get(size);
    list.resize(size);
  });
  return part;
}

Trace merge(std::vector<RankTrace> parts) { return Merger(std::move(parts)).merge(); }

}  // namespace tegula::detail
