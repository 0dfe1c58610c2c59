#pragma once

#include <vector>

#include "core/mpi/communicator.hpp"

namespace tegula::detail {

/// The way of each item in the ranks' lists to the rank that needs it. All that takes the ranks is
/// collective.
class Routing {
 public:
  /// `destination(visit)` calls `visit(rank)` for each of this rank's items, in order.
  Routing(const Communicator& ranks, const auto& destinations) {
    ranks.together([&] { destinations([&](int rank) { places_.push_back(rank); }); });
    plan(ranks);
  }

  /// This rank's items.
  [[nodiscard]] Index count() const { return std::ssize(places_); }

  /// `items(visit)` calls `visit(item)` for each in the same way. Those of lower ranks arrive first.
  template <class Item>
  [[nodiscard]] std::vector<Item> deliver(const Communicator& ranks, const auto& items) const {
    std::vector<Item> sent;
    std::vector<Item> received;
    ranks.together([&] {
      sent.resize(places_.size());
      received.resize(received_.back());
      auto place = places_.begin();
      items([&](const Item& item) { sent[*place++] = item; });
    });
    ranks.exchange(sizeof(Item), sent.data(), sent_, received.data(), received_);
    return received;
  }

  /// Takes an answer to each item that arrived, and gives those to this rank's own.
  template <class Item>
  [[nodiscard]] std::vector<Item> bring_back(const Communicator& ranks,
                                             const std::vector<Item>& answers) const {
    std::vector<Item> returned;
    std::vector<Item> in_order;
    ranks.together([&] {
      returned.resize(places_.size());
      in_order.reserve(places_.size());
    });
    ranks.exchange(sizeof(Item), answers.data(), received_, returned.data(), sent_);
    for (const int place : places_) in_order.push_back(returned[place]);
    return in_order;
  }

 private:
  /// Turns the items' ranks into their places.
  void plan(const Communicator& ranks);

  /// Among the items sorted by their ranks.
  std::vector<int> places_;
  /// Where those for each rank start, and those from each; and where the last ones end.
  std::vector<int> sent_;
  std::vector<int> received_;
};

}  // namespace tegula::detail
