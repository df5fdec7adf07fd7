#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>

namespace coalign {

/// Work that is done once. A worker that has to wait for it helps with the tasks that it shares out.
class Once {
 public:
  [[nodiscard]] bool done() const { return done_; }
  /// If `work` throws, the next caller tries again.
  void run(const std::function<void()>& work);

 private:
  std::mutex mutex_;
  std::atomic<bool> done_{false};
};

/// A value made once, by the first thread that asks for it.
template <class Value>
class Lazy {
 public:
  template <class Make>
  const Value& get(const Make& make) const {
    if (!once_.done()) once_.run([&] { value_.emplace(make()); });
    return *value_;
  }

 private:
  mutable Once once_;
  mutable std::optional<Value> value_;
};

}  // namespace coalign
