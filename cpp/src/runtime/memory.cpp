#include "coalign/runtime/memory.hpp"

#include <algorithm>
#include <mutex>
#include <new>
#include <vector>

#if defined(__SANITIZE_ADDRESS__)
#define COALIGN_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define COALIGN_ADDRESS_SANITIZER
#endif
#endif

namespace coalign {
namespace {

constexpr std::size_t kAlignment = 64;

#ifdef COALIGN_ADDRESS_SANITIZER
constexpr std::size_t kArenaBytes = 0;  // Each image is then an allocation that the sanitizer guards.
#else
/// Enough for a usual pair, and under the 32 MB above which glibc maps every block afresh. Pages that are
/// never touched cost nothing.
constexpr std::size_t kArenaBytes = std::size_t{30} << 20U;
#endif

const std::shared_ptr<Arena>*& arena_of_thread() {
  thread_local const std::shared_ptr<Arena>* arena = nullptr;
  return arena;
}

}  // namespace

/// Hands out the lowest gap that fits, which keeps the pages in use few and in the cache.
class Arena {
 public:
  Arena() {
    if (!block_) return;
    void* first = block_.get();
    std::size_t room = kArenaBytes + kAlignment;
    char* const begin = static_cast<char*>(std::align(kAlignment, kArenaBytes, first, room));
    gaps_.push_back({begin, begin + kArenaBytes});
  }

  /// Null if there is no room.
  void* take(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    const auto gap = std::find_if(gaps_.begin(), gaps_.end(), [&](const Gap& candidate) {
      return static_cast<std::size_t>(candidate.end - candidate.begin) >= bytes;
    });
    if (gap == gaps_.end()) return nullptr;
    const auto index = gap - gaps_.begin();
    // There is at most one more gap than there are pieces, so giving back never allocates.
    if (gaps_.capacity() < pieces_ + 2) gaps_.reserve(2 * (pieces_ + 2));
    ++pieces_;
    char* const piece = gaps_[index].begin;
    gaps_[index].begin += bytes;
    if (gaps_[index].begin == gaps_[index].end) gaps_.erase(gaps_.begin() + index);
    return piece;
  }

  void give_back(void* piece, std::size_t bytes) {
    Gap freed{static_cast<char*>(piece), static_cast<char*>(piece) + bytes};
    const std::scoped_lock lock(mutex_);
    --pieces_;
    auto next = std::partition_point(gaps_.begin(), gaps_.end(),
                                     [&](const Gap& gap) { return gap.begin < freed.begin; });
    if (next != gaps_.end() && next->begin == freed.end) {
      freed.end = next->end;
      next = gaps_.erase(next);
    }
    if (next != gaps_.begin() && std::prev(next)->end == freed.begin) {
      std::prev(next)->end = freed.end;
    } else {
      gaps_.insert(next, freed);
    }
  }

 private:
  struct Gap {
    char* begin;
    char* end;
  };

  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would touch every page
  std::unique_ptr<char[]> block_{new (std::nothrow) char[kArenaBytes + kAlignment]};
  std::mutex mutex_;
  std::vector<Gap> gaps_;  // By address; none touches the next.
  std::size_t pieces_ = 0;
};

void ReleaseFloats::operator()(float* floats) const {
  if (arena) {
    arena->give_back(floats, bytes);
  } else {
    ::operator delete(floats, std::align_val_t{kAlignment});
  }
}

Floats allocate_floats(std::size_t count) {
  const std::size_t bytes = count * sizeof(float);
  if (const std::shared_ptr<Arena>* arena = arena_of_thread()) {
    const std::size_t rounded = (bytes / kAlignment + 1) * kAlignment;
    if (void* piece = (*arena)->take(rounded)) return {static_cast<float*>(piece), {*arena, rounded}};
  }
  return {static_cast<float*>(::operator new(bytes, std::align_val_t{kAlignment})), {}};
}

MemoryScope::MemoryScope() {
  if (active()) return;
  arena_ = std::make_shared<Arena>();
  arena_of_thread() = &arena_;
}

MemoryScope::~MemoryScope() {
  if (arena_) arena_of_thread() = nullptr;
}

bool MemoryScope::active() { return arena_of_thread() != nullptr; }

}  // namespace coalign
