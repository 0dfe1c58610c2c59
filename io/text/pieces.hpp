#pragma once

#include <condition_variable>
#include <mutex>

#include "core/base/threads.hpp"
#include "core/files/input_file.hpp"

namespace tegula::detail {

/// Parses the rest of a file's lines on several threads. `parse(piece, before)` takes a run of lines, as a
/// file of its own, after so many items, and gives what has a `count` of its own. `take` gets those results
/// in order. It gives the number of all items.
///
/// A piece is parsed before its place is known. If that fails, or its items pass the `most` that parse
/// allows, it is parsed again in its place, so that the failure is the one that a single thread would find.
Index parse_in_pieces(InputFile& file, int threads, Index most, const auto& parse, const auto& take) {
  std::mutex reading;
  std::mutex taking;
  std::condition_variable turn_came;
  Index pieces = 0;
  Index turn = 0;
  Index items = 0;
  std::atomic<bool> has_failed = false;
  const auto take_piece = [&](InputFile& piece) {
    std::unique_lock lock(reading);
    const Index own = pieces++;
    std::exception_ptr unreadable;
    bool has_lines = false;
    try {
      has_lines = !has_failed && file.pass_lines(piece);
    } catch (...) {
      unreadable = std::current_exception();
    }
    lock.unlock();
    std::optional<decltype(parse(piece, 0))> result;
    try {
      if (has_lines) result = parse(piece, 0);
    } catch (...) {  // NOLINT(bugprone-empty-catch): it comes again below
    }
    lock = std::unique_lock(taking);
    turn_came.wait(lock, [&] { return turn == own; });
    ++turn;
    turn_came.notify_all();
    if (has_failed) return false;
    try {
      if (unreadable) std::rethrow_exception(unreadable);
      if (!has_lines) return false;
      if (!result || result->count > most - items)
        result = parse(piece.rewound_to(file.line_number()), items);
      items += result->count;
      file.skip_lines_of(piece);
      take(std::move(*result));
    } catch (...) {
      has_failed = true;
      throw;
    }
    return true;
  };
  const Index workers = file.peek(InputFile::piece_bytes).size() < InputFile::piece_bytes ? 1 : threads;
  in_parallel(threads, workers, [&](Index /*worker*/) {
    for (InputFile piece = file.empty_piece(); take_piece(piece);) {
    }
  });
  return items;
}

}  // namespace tegula::detail
