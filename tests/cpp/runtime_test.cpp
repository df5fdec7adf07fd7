#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <random>
#include <stdexcept>
#include <thread>
#include <vector>

#include "check.hpp"
#include "coalign/image/field.hpp"
#include "coalign/image/resample.hpp"
#include "coalign/runtime/lazy.hpp"
#include "coalign/runtime/workers.hpp"
#include "scenes.hpp"

using namespace coalign;

namespace {

bool holds_only(const Image& image, float value) {
  return std::all_of(image.data(), image.data() + image.size(), [&](float pixel) { return pixel == value; });
}

/// Whether `count` threads arrive, within a time that only a fault exceeds.
bool meet(std::atomic<int>& arrived, int count) {
  ++arrived;
  for (int wait = 0; arrived < count && wait < 20000; ++wait)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return arrived >= count;
}

}  // namespace

TEST(images_of_a_scope_are_aligned_and_never_overlap) {
  const MemoryScope memory;
  std::mt19937 random(1);
  std::vector<Image> images(40);
  for (int round = 0; round < 600; ++round) {
    const std::size_t slot = random() % images.size();
    CHECK(holds_only(images[slot], static_cast<float>(slot)));
    const int rows = round % 50 == 0 ? 40000 : static_cast<int>(random() % 200);  // Some overflow the block.
    images[slot] = Image(static_cast<int>(random() % 300), rows, static_cast<float>(slot));
    CHECK(reinterpret_cast<std::uintptr_t>(images[slot].data()) % 64 == 0);
  }
}

TEST(a_scope_joins_freed_neighbours) {
  const MemoryScope memory;
  std::vector<Floats> pieces;
  for (int i = 0; i < 3; ++i) pieces.push_back(allocate_floats(1000));
  const float* const first = pieces[0].get();
  const bool pooled = pieces[0].get_deleter().arena != nullptr;  // Not under a sanitizer.
  for (const int i : {0, 2, 1}) pieces[i].reset();
  CHECK(!pooled || allocate_floats(5000).get() == first);
}

TEST(an_image_may_outlive_its_scope_and_its_thread) {
  Image kept;
  std::thread([&] {
    const MemoryScope memory;
    {
      const MemoryScope inner;
    }
    CHECK(MemoryScope::active());
    kept = Image(100, 100, 7);
  }).join();
  CHECK(!MemoryScope::active());
  const MemoryScope memory;
  const Image other(100, 100, 8);
  CHECK(holds_only(kept, 7) && holds_only(other, 8));
}

TEST(workers_run_every_task_once_and_pass_on_errors) {
  Workers workers({4, {}});
  std::atomic<int> total{0};
  for (int round = 0; round < 50; ++round) {
    workers.for_each(10, [&](int i) { workers.for_each(3, [&](int j) { total += i * j; }); });
  }
  CHECK(total == 50 * 45 * 3);
  const auto failing = [](int i) {
    if (i == 5) throw std::range_error("five");
  };
  CHECK_THROWS(std::range_error, workers.for_each(9, failing));
}

TEST(a_thread_that_waits_for_a_lazy_value_helps_to_make_it) {
  Workers workers({2, {}});
  const Lazy<int> value;
  std::atomic<int> outer{0}, inner{0}, met{0}, total{0};
  workers.for_each(2, [&](int i) {
    meet(outer, 2);
    while (i == 1 && inner == 0) std::this_thread::yield();
    total += value.get([&] {
      workers.for_each(2, [&](int /*task*/) { met += meet(inner, 2) ? 1 : 0; });
      return 21;
    });
  });
  CHECK(met == 2 && total == 42);
}

TEST(lazy_values_that_need_each_other_are_made_once) {
  Workers workers({5, {}});
  for (int round = 0; round < 200; ++round) {
    const std::array<Lazy<int>, 12> values;
    std::atomic<int> made{0};
    const std::function<int(int)> fibonacci = [&](int n) {
      return values.at(n).get([&] {
        ++made;
        std::atomic<int> total{n == 1 ? 1 : 0};
        workers.for_each(n < 2 ? 0 : 2, [&](int i) { total += fibonacci(n - 1 - i); });
        return total.load();
      });
    };
    workers.for_each(12, [&](int i) { fibonacci(11 - i); });
    CHECK(made == 12 && fibonacci(11) == 89);
  }
}

TEST(a_lazy_value_is_tried_again_after_an_error) {
  const Lazy<int> value;
  CHECK_THROWS(std::range_error, value.get([]() -> int { throw std::range_error("first"); }));
  CHECK(value.get([] { return 2; }) == 2);
}

TEST(bands_give_the_very_same_pixels) {
  Image image = scenes::noise(611, 523, 1);
  image(300, 80) = std::nanf("");
  const auto filtered = [&] {
    const OrientationField field = orientation_field(image, 3);
    return std::array{field.cosine, shrink(field.gradient, 0.37), warp(field.sine, turn_by(0.3), {500, 401})};
  };
  const std::array<Image, 3> whole = filtered();
  std::array<Image, 3> banded;
  Workers({3, {}}).for_each(1, [&](int /*task*/) { banded = filtered(); });
  for (int i = 0; i < 3; ++i) {
    CHECK(std::memcmp(whole[i].data(), banded[i].data(), whole[i].size() * sizeof(float)) == 0);
  }
}
