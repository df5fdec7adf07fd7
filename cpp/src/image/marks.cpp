#include "image/marks.hpp"

#include <cmath>
#include <limits>
#include <vector>

#include "coalign/image/resample.hpp"
#include "kernels/gradient.hpp"

namespace coalign {
namespace {

constexpr int kHalo = 3;         // Pixels masked round a mark's edge.
constexpr float kUnlike = 0.1F;  // The power of the difference between two steps, as a share of theirs.

struct Step {
  float x;
  float y;

  [[nodiscard]] float power() const { return x * x + y * y; }
};

bool alike(Step p, Step q) { return Step{p.x - q.x, p.y - q.y}.power() < kUnlike * (p.power() + q.power()); }

Step step_at(const Image& image, int x, int y) {
  return {image(x + 1, y) - image(x, y), image(x, y + 1) - image(x, y)};
}

double median_power(const Image& image) {
  const int stride = std::max(1, static_cast<int>(std::sqrt(static_cast<double>(image.size())) / 24));
  std::vector<float> powers{0};
  for (int y = 0; y + 1 < image.height(); y += stride) {
    for (int x = y % 7; x + 1 < image.width(); x += stride) {
      const float power = step_at(image, x, y).power();
      if (!std::isnan(power)) powers.push_back(power);
    }
  }
  const auto middle = powers.begin() + static_cast<std::ptrdiff_t>(powers.size() / 2);
  std::nth_element(powers.begin(), middle, powers.end());
  return *middle;
}

/// The pixels with the same strong step in both images; none unless that is usual for their strong steps.
std::vector<Eigen::Vector2i> shared_steps(const Image& a, const Image& b, float strong) {
  std::vector<int> alike(a.width());
  const auto compare_row = [&](int y) {
    return COALIGN_KERNEL(shared_steps)(a.row(y), b.row(y), a.width(), a.width() - 1, strong, kUnlike,
                                        alike.data());
  };
  std::size_t strong_in_both = 0;
  std::size_t count = 0;
  for (int y = 0; y + 1 < a.height(); ++y) {
    const kernels::SharedSteps steps = compare_row(y);
    strong_in_both += steps.strong;
    count += steps.alike;
  }
  std::vector<Eigen::Vector2i> shared;
  if (count < 8 || 5 * count < 2 * strong_in_both) return shared;
  for (int y = 0; y + 1 < a.height(); ++y) {
    if (compare_row(y).alike == 0) continue;
    for (int x = 0; x + 1 < a.width(); ++x) {
      if (alike[x] != 0) shared.emplace_back(x, y);
    }
  }
  return shared;
}

Image without(Image image, const std::vector<Eigen::Vector2i>& marks) {
  for (const Eigen::Vector2i& mark : marks) {
    const int left = std::max(0, mark.x() - kHalo);
    const int right = std::min(image.width(), mark.x() + kHalo + 2);
    for (int y = std::max(0, mark.y() - kHalo); y < std::min(image.height(), mark.y() + kHalo + 2); ++y) {
      std::fill(image.row(y) + left, image.row(y) + right, std::numeric_limits<float>::quiet_NaN());
    }
  }
  return image;
}

/// Whether both images still show a scene, more than noise, and not the same one at the same place.
bool scenes_differ(const Image& a, const Image& b, double fine_power) {
  constexpr double kCoarse = 0.25;
  const Image p = shrink(a, kCoarse);
  const Image q = shrink(b, kCoarse);
  double product = 0;
  double power = 0;
  double count = 0;
  for (int y = 0; y + 1 < p.height(); ++y) {
    for (int x = 0; x + 1 < p.width(); ++x) {
      const Step u = step_at(p, x, y);
      const Step v = step_at(q, x, y);
      if (std::isnan(u.power() + v.power())) continue;
      product += u.x * v.x + u.y * v.y;
      power += (u.power() + v.power()) / 2;
      ++count;
    }
  }
  // Shrinking leaves white noise a sixteenth of its power.
  return count > 0.4 * static_cast<double>(p.size()) && power > 0.3 * fine_power * count &&
         product < 0.6 * power;
}

}  // namespace

Unmarked::Unmarked(std::array<Image, 2> images) : whole_(std::move(images)) {
  const Image& a = whole_[0];
  const Image& b = whole_[1];
  if (a.width() != b.width() || a.height() != b.height()) return;
  constexpr double kStrong = 5;  // Times the median power of a step.
  const double usual = std::max(median_power(a), median_power(b));
  std::vector<Eigen::Vector2i> marks = shared_steps(a, b, static_cast<float>(kStrong * usual + 1e-6));
  // Marks are sparse; so many shared steps are the scene itself.
  if (marks.empty() || marks.size() > a.size() / 12) return;
  std::array<Image, 2> masked{without(a, marks), without(b, marks)};
  if (!scenes_differ(masked[0], masked[1], usual)) return;
  masked_ = std::move(masked);
  marks_ = std::move(marks);
}

std::array<ImageView, 2> Unmarked::images() const {
  const std::array<Image, 2>& chosen = marks_.empty() ? whole_ : masked_;
  return {chosen[0], chosen[1]};
}

std::array<ImageView, 2> Unmarked::images(const Matrix3& pose) const {
  if (marks_.empty()) return images();
  const Image second = warp(whole_[1], invert(pose), size_of(whole_[0]));
  const auto matching = std::count_if(marks_.begin(), marks_.end(), [&](const Eigen::Vector2i& mark) {
    return alike(step_at(whole_[0], mark.x(), mark.y()), step_at(second, mark.x(), mark.y()));
  });
  const bool scene = static_cast<double>(matching) > 0.7 * static_cast<double>(marks_.size());
  return scene ? std::array<ImageView, 2>{whole_[0], whole_[1]} : images();
}

}  // namespace coalign
