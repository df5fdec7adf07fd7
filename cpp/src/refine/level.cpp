#include "refine/level.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <limits>

#include "coalign/image/resample.hpp"
#include "geometry/box.hpp"
#include "image/crop.hpp"
#include "image/plane.hpp"

namespace coalign::refining {
namespace {

constexpr float kNoData = std::numeric_limits<float>::quiet_NaN();
constexpr int kBorder = 16;  // Binned pixels kept around the overlap.

struct Factors {
  int moving;
  int fixed;
  double ratio;  ///< The size of a binned moving pixel over that of a binned fixed one.
};

Factors factors_for(const Matrix3& matrix, const Overlap& overlap, int binning) {
  const double scale = scale_at(matrix, map_point(invert(matrix), overlap.centre()));
  const auto whole = [binning](double factor) {
    return static_cast<int>(std::lround(std::clamp(factor, 1.0, 1e4) * binning));
  };
  const int moving = whole(1 / scale);
  const int fixed = whole(scale);
  return {moving, fixed, scale * moving / fixed};
}

/// Near a tie the choice is fixed, so that it does not hang on the last digits of the start.
bool fixed_is_finer(const Factors& factors) { return factors.ratio > 0.98; }

Eigen::Vector2i rounded_down(const Point& point) {
  return point.array().floor().max(-1e9).min(1e9).cast<int>();
}

std::vector<Point> mapped(const Matrix3& matrix, std::vector<Point> points) {
  for (Point& point : points) point = map_point(matrix, point);
  return points;
}

}  // namespace

const float* block_in(const Image& plane, int margin, int block) {
  using kernels::kBlockSide;
  return plane.row(margin + block / kBlocksAcross * kBlockSide) + margin + block % kBlocksAcross * kBlockSide;
}

PatchMoments moments_of(const Image& a, const Image& b, int margin) {
  PatchMoments moments{};
  for (int i = 0; i < kPatchBlocks; ++i) {
    COALIGN_KERNEL(block_moments)(block_in(a, margin, i), block_in(b, margin, i), a.width(), &moments.at(i));
  }
  return moments;
}

double Level::pixel_size(const Matrix3& matrix, const Overlap& overlap, int binning) {
  const Factors factors = factors_for(matrix, overlap, binning);
  return factors.fixed * (fixed_is_finer(factors) ? 1 : factors.ratio);
}

Level::Binned Level::bin(ImageView image, int factor, const std::vector<Point>& needed) {
  if (factor == 1) return {{}, image, Matrix3::Identity()};
  const auto [low, high] = Box::around(needed);
  const Eigen::Vector2i cells(image.width / factor, image.height / factor);
  const Eigen::Vector2i first = (rounded_down(low / factor).array() - kBorder).max(0);
  const Eigen::Vector2i size =
      (rounded_down(high / factor).array() + kBorder).min(cells.array()) - first.array();
  Binned binned{{}, {}, shift_by(-first.cast<double>()) * zoom_by(1.0 / factor)};
  if (size.minCoeff() > 0) {
    binned.storage =
        shrink(image.crop(first.x() * factor, first.y() * factor, size.x() * factor, size.y() * factor),
               1.0 / factor);
    binned.view = binned.storage;
  }
  return binned;
}

Level::Level(ImageView moving, ImageView fixed, const Matrix3& matrix, const Overlap& overlap, int binning,
             Workers& workers)
    : binning_(binning), centre_(overlap.centre()), width_(overlap.width()) {
  std::vector<Point> outline;  // Opposite corners of the lattice's cells.
  outline.reserve(2 * overlap.points().size());
  for (const Point& point : overlap.points()) {
    for (const double side : {-0.499, 0.499}) outline.emplace_back(point + side * overlap.cell());
  }
  const Factors factors = factors_for(matrix, overlap, binning);
  on_fixed_ = fixed_is_finer(factors);
  workers.for_each(2, [&](int i) {
    if (i == 1) {
      fixed_ = bin(fixed, factors.fixed, outline);
    } else {
      moving_ = bin(moving, factors.moving, mapped(invert(matrix), outline));
    }
  });

  const std::vector<Point> covered = mapped(invert(fixed_from_reference(matrix)), std::move(outline));
  const Eigen::Vector2i origin = (rounded_down(Box::around(covered).low).array() + 1).max(0);
  std::vector<std::pair<int, int>> tiles;
  for (const Point& point : covered) {
    const Eigen::Vector2i tile = (rounded_down(point) - origin) / kPatchSide;
    if (tiles.empty() || tiles.back() != std::pair(tile.y(), tile.x()))
      tiles.emplace_back(tile.y(), tile.x());
  }
  std::sort(tiles.begin(), tiles.end());
  tiles.erase(std::unique(tiles.begin(), tiles.end()), tiles.end());
  const Matrix3 to_other = other_from_reference(matrix);
  for (const auto& [row, column] : tiles) {
    const Eigen::Vector2i corner = origin + kPatchSide * Eigen::Vector2i(column, row);
    const double detail = detail_at(corner, to_other);
    if (detail >= 0) candidates_.push_back({corner, detail});
  }
}

Matrix3 Level::fixed_from_reference(const Matrix3& matrix) const {
  return on_fixed_ ? invert(fixed_.from_whole) : matrix * invert(moving_.from_whole);
}

Matrix3 Level::other_from_reference(const Matrix3& matrix) const {
  return other().from_whole * (on_fixed_ ? invert(matrix) : matrix) * invert(reference().from_whole);
}

/// Negative if no probe has data in both images.
double Level::detail_at(const Eigen::Vector2i& corner, const Matrix3& to_other) const {
  const auto roughness = [](ImageView image, const Point& at) {
    const double here = pixel_near(image, at);
    return std::abs(pixel_near(image, at + Point(2, 0)) - here) +
           std::abs(pixel_near(image, at + Point(0, 2)) - here);
  };
  double detail = -1;
  for (int y = 0; y < kBlocksAcross; ++y) {
    for (int x = 0; x < kBlocksAcross; ++x) {
      const Point at = corner.cast<double>() + kernels::kBlockSide * Point(x + 0.4, y + 0.4);
      const double both = roughness(reference().view, at) * roughness(other().view, map_point(to_other, at));
      if (std::isfinite(both)) detail = std::max(detail, 0.0) + std::sqrt(both);
    }
  }
  return detail;
}

Sites Level::sites(int most) const {
  const auto count = static_cast<std::ptrdiff_t>(candidates_.size());
  const std::ptrdiff_t parts = std::min<std::ptrdiff_t>(most, count);
  Sites sites;
  for (std::ptrdiff_t part = 0; part < parts; ++part) {
    const auto best = std::max_element(
        candidates_.begin() + part * count / parts, candidates_.begin() + (part + 1) * count / parts,
        [](const Candidate& a, const Candidate& b) { return a.detail < b.detail; });
    sites.corners.push_back(best->corner);
    sites.detail += best->detail;
  }
  return sites;
}

std::vector<Patch> Level::patches(const Sites& sites, const Matrix3& matrix, int margin,
                                  Workers& workers) const {
  const Matrix3 to_fixed = fixed_from_reference(matrix);
  const Matrix3 to_other = other_from_reference(matrix);
  const int side = kPatchSide + 2 * margin;
  const Eigen::Matrix2d linear = linear_part(to_other, map_point(invert(to_fixed), centre_));
  const double drift = (linear.array() - linear.array().round()).abs().rowwise().sum().minCoeff();
  const bool in_step = drift * width_ < 1.5 * scale_at(to_fixed, map_point(invert(to_fixed), centre_));
  std::vector<Patch> patches(sites.corners.size());
  workers.for_each(static_cast<int>(patches.size()), [&](int i) {
    const Eigen::Vector2i outer = sites.corners[i].array() - margin;
    Patch& patch = patches[i];
    patch.margin = margin;
    patch.in_step = in_step;
    patch.reference = padded_crop(reference().view, outer.x(), outer.y(), {side, side}, kNoData);
    patch.warped = Image(side, side);
    const Eigen::Matrix<double, 3, 3, Eigen::RowMajor> sampling = to_other * shift_by(outer.cast<double>());
    COALIGN_KERNEL(warp_lagrange)(plane_of(other().view), sampling.data(), side, patch.warped.data());
    for (int k = 0; k < side; ++k) {
      patch.warped(k, 0) = patch.warped(0, k) = patch.warped(k, side - 1) = patch.warped(side - 1, k) =
          kNoData;
    }
    COALIGN_KERNEL(standardise_jointly)(patch.warped.data(), patch.reference.data(), side * side,
                                        &patch.warped_standard, &patch.reference_standard);
    patch.moments = moments_of(patch.warped, patch.reference, margin);
    patch.fixed_from_patch = to_fixed * shift_by(sites.corners[i].cast<double>());
    patch.response = (on_fixed_ ? -1.0 : 1.0) *
                     linear_part(patch.fixed_from_patch, Point::Constant(kPatchSide / 2.0)).inverse();
  });
  return patches;
}

}  // namespace coalign::refining
