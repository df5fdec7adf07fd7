#include "members/sweep.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "members/correlator.hpp"

namespace coalign {
namespace {

// A large scene is searched a part at a time, so that it takes little memory.
constexpr double kCellsAtOnce = 4e5;
constexpr int kStretchDirections = 5;

Turns turns_in(const SweepRange& range, int full_turn) {
  const double step = 2 * kPi / full_turn;
  Turns turns{{}, range.angle_reach >= kPi / 2};
  const int reach = static_cast<int>(std::ceil(range.angle_reach / step - 0.25));
  const auto [first, last] =
      turns.with_half_turns ? std::pair(0, full_turn / 2 - 1) : std::pair(-reach, reach);
  for (int i = first; i <= last; ++i) turns.angles.push_back(range.angle + i * step);
  return turns;
}

/// The scales of a sweep at which one of the images has the smaller footprint; its poses map that one to the
/// other.
class Nesting {
 public:
  Nesting(const Subject& inner, const Subject& outer, const Sweep& how, SweepRange range)
      : inner_(inner), outer_(outer), how_(how), range_(std::move(range)) {}

  [[nodiscard]] std::vector<Peak> peaks(Workers& workers) const {
    constexpr double kFewestCells = 16;
    if (range_.scales.empty()) return {};
    std::optional<Pattern> pattern;
    workers.for_each(2, [&](int i) {
      if (i == 0) {
        pattern.emplace(inner_, how_.look, how_.cells, turns_in(range_, how_.angles));
      } else {
        for (const double scale : range_.scales) prepare_cells(outer_, how_.look, factor_at(scale));
      }
    });
    if (pattern->area() < kFewestCells) return {};
    std::vector<Peak> peaks;
    std::vector<double> scales;
    double cells = 0;
    for (const double& scale : range_.scales) {
      scales.push_back(scale);
      cells += outer_.pyramid().size().area() * std::pow(factor_at(scale), 2);
      if (cells < kCellsAtOnce && &scale != &range_.scales.back()) continue;
      search(*pattern, scales, workers, peaks);
      scales.clear();
      cells = 0;
    }
    return peaks;
  }

 private:
  /// Cells a pixel of the outer image.
  [[nodiscard]] double factor_at(double scale) const { return how_.cells / (inner_.side() * scale); }

  void search(Pattern& pattern, const std::vector<double>& scales, Workers& workers,
              std::vector<Peak>& peaks) const {
    std::vector<Scene> scenes(scales.size());
    workers.for_each(static_cast<int>(scenes.size()), [&](int i) {
      const Point arm = scales[i] * (inner_.centroid() - range_.anchor);
      const Disc disc{range_.landing + map_point(turn_by(range_.angle), arm),
                      range_.shift_reach + arm.norm() * std::min(range_.angle_reach + 0.1, 2.0)};
      scenes[i] = scene_of(outer_, how_, factor_at(scales[i]), pattern, disc);
    });
    std::vector<Tile> tiles;
    for (const Scene& scene : scenes) {
      for (const Tile& tile : tiles_of(scene, pattern.radius())) tiles.push_back(tile);
    }
    const int directions = how_.stretch > 1 ? kStretchDirections : 1;
    for (int i = 0; i < directions; ++i) {
      pattern.stretch(how_.stretch, i * kPi / directions);
      for (const Hit& hit : search_tiles(tiles, pattern, workers)) {
        const Matrix3 placed = zoom_by(1 / hit.factor) * shift_by(hit.cell) * turn_by(hit.angle);
        peaks.push_back({placed * pattern.cells_from_pixels(), hit.score});
      }
    }
  }

  const Subject& inner_;
  const Subject& outer_;
  const Sweep& how_;
  SweepRange range_;
};

}  // namespace

std::vector<Peak> sweep(const Subject& moving, const Subject& fixed, const Sweep& how,
                        const SweepRange& range, Workers& workers) {
  SweepRange forward = range;
  SweepRange backward{{}, -range.angle, range.angle_reach, range.landing, range.anchor, 0};
  forward.scales.clear();
  for (const double scale : range.scales) {
    if (scale * moving.side() <= 1.001 * fixed.side()) {
      forward.scales.push_back(scale);
    } else {
      backward.scales.push_back(1 / scale);
      backward.shift_reach = std::max(backward.shift_reach, range.shift_reach / scale);
    }
  }
  // Here as elsewhere, the first task reads the moving image, which so stays in the same core's cache.
  const std::array nestings{Nesting(fixed, moving, how, backward), Nesting(moving, fixed, how, forward)};
  std::array<std::vector<Peak>, 2> found;
  workers.for_each(2, [&](int i) { found.at(i) = nestings.at(i).peaks(workers); });
  std::vector<Peak> peaks = std::move(found[1]);
  for (const Peak& peak : found[0]) peaks.push_back({invert(peak.matrix), peak.score});
  std::stable_sort(peaks.begin(), peaks.end(),
                   [](const Peak& a, const Peak& b) { return a.score > b.score; });
  // Beside a peak that chance cannot explain, those of chance are not worth the cost of a closer look.
  constexpr double kOverwhelming = 16;
  constexpr double kLeastShare = 0.25;
  if (!peaks.empty() && peaks.front().score > kOverwhelming) {
    while (peaks.back().score < kLeastShare * peaks.front().score) peaks.pop_back();
  }
  return peaks;
}

}  // namespace coalign
