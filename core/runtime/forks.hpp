#pragma once

namespace tegula::detail {

/// Says whether a runtime is running, for the children that are forked from now on.
void note_for_forks(bool is_running);

/// Whether this process was forked from one with a runtime. It has that runtime's memory and locks but none
/// of its threads, so whatever waits for those must be left undone.
bool has_lost_workers();

/// Throws InvalidInput in such a process.
void require_workers();

}  // namespace tegula::detail
