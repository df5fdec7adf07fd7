#pragma once

#include <functional>
#include <memory>

namespace coalign {

/// How a call may use the machine.
struct Execution {
  int threads = 0;  ///< 0: as many as the process may run on. Results never depend on it.
  /// Called now and then on the calling thread; throw from it to abandon the work.
  std::function<void()> checkpoint;
};

/// Threads that belong to one call: they start when first needed and end with this object.
class Workers {
 public:
  /// Throws std::invalid_argument on a negative number of threads.
  explicit Workers(Execution execution = {});
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  /// Runs `task(0)` to `task(count - 1)` in any order, and rethrows the first exception.
  /// A task may call it too, and idle threads then help.
  void for_each(int count, const std::function<void(int)>& task);

 private:
  struct Team;
  std::unique_ptr<Team> team_;
};

}  // namespace coalign
