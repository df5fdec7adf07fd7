#pragma once

#include <cstddef>
#include <memory>

namespace coalign {

class Arena;

/// Gives floats back to where they came from.
struct ReleaseFloats {
  std::shared_ptr<Arena> arena;  ///< Null for the heap.
  std::size_t bytes = 0;

  void operator()(float* floats) const;
};

/// Any thread may release them, at any time.
using Floats = std::unique_ptr<float, ReleaseFloats>;

/// Floats that are not set, aligned for the widest vectors.
[[nodiscard]] Floats allocate_floats(std::size_t count);

/// While this lives, its thread takes floats from one block and uses them again, as do the workers that the
/// thread starts. A registration makes thousands of short-lived images; were each from the heap, the
/// allocator would hand their pages to the system and fault them in again many times over.
class MemoryScope {
 public:
  /// Does nothing inside another scope.
  MemoryScope();
  MemoryScope(const MemoryScope&) = delete;
  MemoryScope& operator=(const MemoryScope&) = delete;
  ~MemoryScope();

  /// Whether this thread is inside a scope.
  [[nodiscard]] static bool active();

 private:
  std::shared_ptr<Arena> arena_;
};

}  // namespace coalign
