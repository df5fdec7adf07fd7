#include <algorithm>
#include <cstdint>
#include <random>
#include <thread>
#include <vector>

#include "check.hpp"
#include "coalign/image/image.hpp"

using namespace coalign;

namespace {

bool holds_only(const Image& image, float value) {
  return std::all_of(image.data(), image.data() + image.size(), [&](float pixel) { return pixel == value; });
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
