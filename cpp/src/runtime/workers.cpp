#include "coalign/runtime/workers.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

#include "coalign/runtime/lazy.hpp"
#include "coalign/runtime/memory.hpp"
#include "runtime/sharing.hpp"

#ifdef __linux__
#include <sched.h>
#endif

namespace coalign {
namespace {

using Clock = std::chrono::steady_clock;
using Task = std::function<void(int)>;

constexpr int kMostThreads = 64;
constexpr auto kCheckpointInterval = std::chrono::milliseconds(50);
// Waking a sleeping thread takes longer than most tasks, so a thread looks for work before it sleeps. It
// yields meanwhile, and so keeps no other thread from its core.
constexpr auto kPatience = std::chrono::microseconds(500);

int usable_cores() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

class Crew;

/// What a thread is working towards: a job or a Once, and whatever that serves in turn.
struct Goal {
  Crew* crew;
  const void* identity;
  const Goal* parent;

  [[nodiscard]] bool serves(const void* other) const {
    return identity == other || (parent != nullptr && parent->serves(other));
  }
};

thread_local const Goal* current_goal = nullptr;

Crew* current_crew() { return current_goal != nullptr ? current_goal->crew : nullptr; }

class Pursuit {
 public:
  explicit Pursuit(const Goal& goal) : previous_(std::exchange(current_goal, &goal)) {}
  Pursuit(const Pursuit&) = delete;
  Pursuit& operator=(const Pursuit&) = delete;
  ~Pursuit() { current_goal = previous_; }

 private:
  const Goal* previous_;
};

/// The tasks of one for_each. Its owner takes them from the front and visitors from the back, so that jobs
/// over the same data find it in the same caches.
struct Job {
  Job(Crew* crew, int count, const Task& work)
      : goal{crew, this, current_goal}, task(work), unclaimed(count), back(count) {}

  Goal goal;
  const Task& task;
  std::atomic<int> unclaimed;
  std::atomic<int> back;
  std::atomic<int> visitors{0};
  std::atomic<bool> failed{false};
  std::exception_ptr error;
};

class Crew {
 public:
  explicit Crew(Execution execution) : execution_(std::move(execution)) {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew() {
    closing_ = true;
    announce();
    for (std::thread& helper : helpers_) helper.join();
  }

  [[nodiscard]] bool alone() const { return execution_.threads == 1; }

  void run(int count, const Task& task) {
    if (current_crew() != this) caller_ = std::this_thread::get_id();
    Job job(this, count, task);
    const bool shared = count > 1 && !alone();
    if (shared) {
      if (on_calling_thread()) hire(std::min(count, execution_.threads) - 1);
      with_jobs([&] { jobs_.push_back(&job); });
      announce();
    }
    int front = 0;
    work_on(job, [&] { return front++; });
    if (shared) {
      with_jobs([&] { jobs_.erase(std::find(jobs_.begin(), jobs_.end(), &job)); });
      help_or_sleep_until(&job, [&] { return job.visitors == 0; });
    }
    if (job.failed) std::rethrow_exception(job.error);
  }

  /// Works on the jobs that serve `awaited`, or on any if it is null; another job might need a Once that this
  /// thread is in the middle of. False if it ran out of patience.
  template <class Condition>
  bool help_until(const void* awaited, const Condition& condition) {
    unsigned seen = news_ - 1;
    for (auto idle_since = Clock::now(); !condition();) {
      if (const unsigned news = news_; news != seen) {
        if (visit(awaited)) {
          idle_since = Clock::now();
        } else {
          seen = news;
        }
      } else if (Clock::now() - idle_since > kPatience) {
        return false;
      } else {
        std::this_thread::yield();
      }
    }
    return true;
  }

 private:
  [[nodiscard]] bool on_calling_thread() const { return std::this_thread::get_id() == caller_; }

  void hire(int helpers) {
    while (static_cast<int>(helpers_.size()) < helpers) {
      helpers_.emplace_back([this, scoped = MemoryScope::active()] {
        std::optional<MemoryScope> memory;
        if (scoped) memory.emplace();
        help_or_sleep_until(nullptr, [this] { return closing_.load(); });
      });
    }
  }

  /// The list is held for nanoseconds, which is not worth a sleep.
  template <class Action>
  void with_jobs(const Action& action) {
    std::unique_lock lock(jobs_mutex_, std::defer_lock);
    while (!lock.try_lock()) std::this_thread::yield();
    action();
  }

  template <class Condition>
  void help_or_sleep_until(const void* awaited, const Condition& condition) {
    for (unsigned seen = news_; !help_until(awaited, condition); seen = news_) {
      std::unique_lock lock(sleep_mutex_);
      ++sleepers_;
      woken_.wait(lock, [&] { return news_ != seen; });
      --sleepers_;
    }
  }

  void announce() {
    ++news_;
    if (sleepers_ == 0) return;
    const std::scoped_lock lock(sleep_mutex_);
    woken_.notify_all();
  }

  /// Works on the oldest job that it may, which has the longest tasks. False if there is none.
  bool visit(const void* awaited) {
    Job* job = nullptr;
    with_jobs([&] {
      const auto open = std::find_if(jobs_.begin(), jobs_.end(), [&](const Job* candidate) {
        return candidate->unclaimed > 0 && (awaited == nullptr || candidate->goal.serves(awaited));
      });
      if (open == jobs_.end()) return;
      job = *open;
      ++job->visitors;
    });
    if (job == nullptr) return false;
    work_on(*job, [&] { return --job->back; });
    if (--job->visitors == 0) announce();
    return true;
  }

  template <class Next>
  void work_on(Job& job, const Next& next) {
    const Pursuit pursuit(job.goal);
    while (job.unclaimed-- > 0) {
      try {
        checkpoint();
        job.task(next());
      } catch (...) {
        if (!job.failed.exchange(true)) job.error = std::current_exception();
        job.unclaimed = 0;
      }
    }
  }

  void checkpoint() {
    if (!execution_.checkpoint || !on_calling_thread() ||
        Clock::now() - last_checkpoint_ < kCheckpointInterval)
      return;
    execution_.checkpoint();
    last_checkpoint_ = Clock::now();
  }

  Execution execution_;
  std::atomic<std::thread::id> caller_{};
  Clock::time_point last_checkpoint_ = Clock::now();
  std::vector<std::thread> helpers_;
  std::atomic<bool> closing_{false};

  std::mutex jobs_mutex_;
  std::vector<Job*> jobs_;
  std::atomic<unsigned> news_{0};  // Counts the jobs that have opened and the visits that have ended.

  std::mutex sleep_mutex_;
  std::condition_variable woken_;
  std::atomic<int> sleepers_{0};
};

}  // namespace

struct Workers::Team : Crew {
  using Crew::Crew;
};

Workers::Workers(Execution execution) {
  if (execution.threads < 0) throw std::invalid_argument("the number of threads cannot be negative");
  execution.threads = std::min(execution.threads > 0 ? execution.threads : usable_cores(), kMostThreads);
  team_ = std::make_unique<Team>(std::move(execution));
}

Workers::~Workers() = default;

void Workers::for_each(int count, const Task& task) { team_->run(count, task); }

void in_bands(int rows, double pixels_per_row, const std::function<void(int, int)>& band) {
  constexpr double kPixels = 40e3;  // Less work would not pay for moving it to another core.
  Crew* const crew = current_crew();
  if (crew == nullptr || crew->alone() || rows * pixels_per_row < 2 * kPixels) return band(0, rows);
  const int step = kBandRows * (1 + static_cast<int>(kPixels / (kBandRows * pixels_per_row)));
  crew->run((rows + step - 1) / step, [&](int i) { band(i * step, std::min(rows, (i + 1) * step)); });
}

void Once::run(const std::function<void()>& work) {
  Crew* const crew = current_crew();
  std::unique_lock lock(mutex_, std::defer_lock);
  if (crew == nullptr || !crew->help_until(this, [&] { return lock.try_lock(); })) lock.lock();
  if (done_) return;
  const Goal goal{crew, this, current_goal};
  const Pursuit pursuit(goal);
  work();
  done_ = true;
}

}  // namespace coalign
