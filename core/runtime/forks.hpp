#pragma once

namespace tegula::detail {

/// The process in which a runtime was started. A forked child has that runtime's memory and locks but none of
/// its threads, so whatever waits for those must be left undone.
class HomeProcess {
 public:
  HomeProcess();

  [[nodiscard]] bool is_lost() const;
  /// Throws InvalidInput in a child.
  void require() const;

 private:
  int forks_;
};

/// Whether this process was forked from one with a running runtime, and has not yet started its own.
bool has_inherited_starpu();

/// For the process's one runtime, before it uses StarPU. False if there is one already. In a child it makes
/// StarPU forget the parent's, and throws InvalidInput if that is the host program's.
bool claim_starpu(bool is_attached);
void release_starpu();

}  // namespace tegula::detail
