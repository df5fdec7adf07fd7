#include "coalign/runtime/workers.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <thread>
#include <vector>

#include "coalign/runtime/memory.hpp"

#ifdef __linux__
#include <sched.h>
#endif

namespace coalign {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kMostThreads = 64;
constexpr auto kCheckpointInterval = std::chrono::milliseconds(50);
// Waking a sleeping thread takes about as long as a short task, so a thread looks for work before it sleeps.
constexpr auto kPatience = std::chrono::microseconds(300);

int usable_cores() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace

struct Workers::Team {
  Execution execution;
  std::vector<std::thread> helpers;
  Clock::time_point last_checkpoint = Clock::now();
  bool busy = false;  // Written by the calling thread, only while no task runs.

  std::mutex mutex;
  std::condition_variable changed;
  const std::function<void(int)>* task = nullptr;
  int count = 0;
  std::atomic<int> unclaimed{0};
  std::atomic<int> unfinished{0};
  std::atomic<bool> failed{false};
  std::atomic<bool> closing{false};
  std::exception_ptr error;

  template <class Condition>
  void wait_until(const Condition& condition) {
    for (const auto start = Clock::now(); Clock::now() - start < kPatience; std::this_thread::yield()) {
      if (condition()) return;
    }
    std::unique_lock lock(mutex);
    changed.wait(lock, condition);
  }

  void announce() {
    const std::scoped_lock lock(mutex);
    changed.notify_all();
  }

  void checkpoint() {
    if (!execution.checkpoint || Clock::now() - last_checkpoint < kCheckpointInterval) return;
    execution.checkpoint();
    last_checkpoint = Clock::now();
  }

  void work(bool on_calling_thread) {
    for (int left = unclaimed; left > 0; left = unclaimed) {
      if (!unclaimed.compare_exchange_weak(left, left - 1)) continue;
      try {
        if (on_calling_thread) checkpoint();
        if (!failed) (*task)(count - left);
      } catch (...) {
        if (!failed.exchange(true)) error = std::current_exception();
      }
      if (--unfinished == 0 && !on_calling_thread) announce();
    }
  }

  void help(bool scoped) {
    std::optional<MemoryScope> memory;
    if (scoped) memory.emplace();
    while (!closing) {
      work(false);
      wait_until([this] { return closing || unclaimed > 0; });
    }
  }
};

Workers::Workers(Execution execution) : team_(std::make_unique<Team>()) {
  if (execution.threads < 0) throw std::invalid_argument("the number of threads cannot be negative");
  execution.threads = std::min(execution.threads > 0 ? execution.threads : usable_cores(), kMostThreads);
  team_->execution = std::move(execution);
}

Workers::~Workers() {
  team_->closing = true;
  team_->announce();
  for (std::thread& helper : team_->helpers) helper.join();
}

void Workers::for_each(int count, const std::function<void(int)>& task) {
  Team& team = *team_;
  if (team.busy || count <= 1) {
    for (int i = 0; i < count; ++i) task(i);
    return;
  }
  while (static_cast<int>(team.helpers.size()) + 1 < std::min(count, team.execution.threads)) {
    team.helpers.emplace_back([&team, scoped = MemoryScope::active()] { team.help(scoped); });
  }
  team.busy = true;
  team.task = &task;
  team.count = count;
  team.failed = false;
  team.unfinished = count;
  team.unclaimed = count;
  team.announce();
  team.work(true);
  team.wait_until([&team] { return team.unfinished == 0; });
  team.busy = false;
  if (team.failed) std::rethrow_exception(team.error);
}

}  // namespace coalign
