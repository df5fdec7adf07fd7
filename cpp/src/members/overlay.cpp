#include "members/overlay.hpp"

#include <cmath>
#include <limits>
#include <tuple>

#include "coalign/image/filters.hpp"
#include "coalign/members/network.hpp"
#include "image/information.hpp"

namespace coalign {
namespace {

constexpr float kNoData = std::numeric_limits<float>::quiet_NaN();

constexpr Look kPooledLook{Cue::orientation, 8, 3};
constexpr double kPooledBlocksAcross = 6;
constexpr double kSharpBlocksAcross = 7;
// The band, as sigmas in pixels, in which sharp fields are compared.
constexpr double kFinestDetail = 1.1;
constexpr double kCoarsestDetail = 5;

Cells pooled(const Subject& subject, int level) {
  constexpr int kSamples = 2;
  return cells_of(subject, kPooledLook, Pyramid::factor_of(level) / kSamples, kSamples);
}

int source_level(const Matrix3& grid_from_moving, Size grid) {
  return Pyramid::level_near(1 / scale_at(invert(grid_from_moving), grid.centre()));
}

/// Correlation is linear, so this filter of the fixed image's field serves for both images.
Image detail_of(const Image& channel, const Image& known) {
  Image detail = blur(channel, kFinestDetail);
  const Image coarse = blur(channel, kCoarsestDetail);
  for (std::size_t i = 0; i < detail.size(); ++i) {
    const float value = detail.data()[i] - coarse.data()[i];
    detail.data()[i] = std::isnan(known.data()[i]) ? 0 : value;
  }
  return padded_for_blocks(detail);
}

/// NaN where cells, which may be a pixel larger or smaller than `size`, have no data.
Image known_from(const Image& channel, Size size) {
  Image known(size.width, size.height, kNoData);
  for (int y = 0; y < std::min(size.height, channel.height()); ++y) {
    const float* in = channel.row(y);
    float* out = known.row(y);
    for (int x = 0; x < std::min(size.width, channel.width()); ++x) out[x] = in[x] != 0 ? 1 : kNoData;
  }
  return known;
}

template <class First, class Second>
void both(Workers& workers, const First& first, const Second& second) {
  workers.for_each(2, [&](int i) { i == 0 ? first() : second(); });
}

bool before_horizon(const Matrix3& matrix, const Box& box, const Point& inside) {
  const auto depth = [&](const Point& p) {
    return matrix(2, 0) * p.x() + matrix(2, 1) * p.y() + matrix(2, 2);
  };
  const std::array<Point, 4> corners = box.corners();
  return std::all_of(corners.begin(), corners.end(),
                     [&](const Point& p) { return depth(p) / depth(inside) > 0.05; });
}

}  // namespace

bool Overlay::moving_is_inner(const Matrix3& matrix) const {
  return scale_at(matrix, moving_.centroid()) * moving_.side() <= 1.001 * fixed_.side();
}

double Overlay::width(const Matrix3& matrix) const {
  return std::min(scale_at(matrix, moving_.centroid()) * moving_.side(), fixed_.side());
}

double Overlay::distance(const Matrix3& a, const Matrix3& b) const {
  const bool forward = moving_is_inner(a);
  const Subject& inner = forward ? moving_ : fixed_;
  const Matrix3 there_and_back = forward ? Matrix3(invert(a) * b) : Matrix3(a * invert(b));
  double total = 0;
  for (const Point& corner : inner.core(0.5).corners())
    total += (map_point(there_and_back, corner) - corner).norm();
  return total / (4 * inner.side());
}

bool Overlay::reaches_ends(const Matrix3& matrix, double reach) const {
  const Subject& inner = moving_is_inner(matrix) ? moving_ : fixed_;
  const Box core = inner.core(reach);
  return core.low == inner.box().low && core.high == inner.box().high;
}

std::optional<Overlay::Grid> Overlay::grid_for(const Matrix3& matrix, double pixels, double reach) const {
  constexpr int kSmallestSide = 12;
  constexpr double kMostEnlargement = 1.3;
  const double scale = scale_at(matrix, moving_.centroid());
  const bool forward = moving_is_inner(matrix);
  const Box part = forward ? moving_.core(reach) : moving_.box();
  if (!matrix.allFinite() || !(scale > 1e-6) || !before_horizon(matrix, part, moving_.centroid())) return {};
  const Box box = part.mapped(matrix).within(forward ? fixed_.box() : fixed_.core(reach));
  if (!((box.high - box.low).minCoeff() > 0)) return {};

  const double side = std::min(width(matrix), std::sqrt((box.high - box.low).prod()));
  const int level = Pyramid::level_near(std::min(pixels / side, kMostEnlargement / scale));
  const Size whole = size_of(fixed_.pyramid().level(level));
  const Eigen::Vector2i low = (box.low * Pyramid::factor_of(level)).cast<int>();
  const Eigen::Vector2i high = (box.high * Pyramid::factor_of(level)).cast<int>();
  const Size size{std::min(whole.width, high.x() + 2) - low.x(),
                  std::min(whole.height, high.y() + 2) - low.y()};
  if (std::min(size.width, size.height) < kSmallestSide) return {};
  return Grid{level, low.x(), low.y(), size};
}

Matches Overlay::match(const Matrix3& matrix, View view, double reach) const {
  const std::optional<Grid> grid = grid_for(matrix, view.pixels, reach);
  if (!grid) return {Matrix3::Identity(), {}};
  const Matrix3 onto_grid = grid->from_fixed() * matrix;
  return {grid->from_fixed(), view.pooled ? match_pooled(onto_grid, *grid) : match_sharp(onto_grid, *grid)};
}

void Overlay::prepare(const std::vector<Matrix3>& poses, View view) const {
  workers_.for_each(view.pooled ? 2 : 0, [&](int i) {
    for (const Matrix3& pose : poses) {
      const std::optional<Grid> grid = grid_for(pose, view.pixels, kUsualReach);
      if (grid && i == 0) std::ignore = pooled_source(source_level(grid->from_fixed() * pose, grid->size));
      if (grid && i == 1) std::ignore = pooled_target(grid->level);
    }
  });
}

const Cells& Overlay::pooled_source(int level) const {
  return pooled_moving_.at(level).get([&] { return pooled(moving_, level); });
}

const Overlay::Target& Overlay::pooled_target(int level) const {
  return pooled_fixed_.at(level).get([&] {
    const Cells cells = pooled(fixed_, level);
    return Target{{padded_for_blocks(cells.channels[0]), padded_for_blocks(cells.channels[1])},
                  known_from(cells.cover, size_of(fixed_.pyramid().level(level)))};
  });
}

std::vector<Block> Overlay::match_pooled(const Matrix3& grid_from_moving, const Grid& grid) const {
  const int level = source_level(grid_from_moving, grid.size);
  const std::array<Image, 2> source =
      warp_cells(pooled_source(level), Cue::orientation,
                 grid_from_moving * zoom_by(1 / Pyramid::factor_of(level)), grid.size);
  return match_blocks({{source[0], source[1]}, known_from(source[0], grid.size)},
                      pooled_target(grid.level).in(grid), kPooledBlocksAcross, workers_);
}

std::vector<Block> Overlay::match_sharp(const Matrix3& grid_from_moving, const Grid& grid) const {
  const auto target_of = [](const OrientationField& field) {
    return Target{{detail_of(field.cosine, field.gradient), detail_of(field.sine, field.gradient)},
                  field.gradient};
  };
  OrientationField source;
  Target part;
  FieldView target;
  both(
      workers_, [&] { source = usual_field(moving_.pyramid().warp(grid_from_moving, grid.size)); },
      [&] {
        // A whole level is worth keeping for other poses, unless it dwarfs the grid.
        const ImageView whole = fixed_.pyramid().level(grid.level);
        if (size_of(whole).area() > 6 * grid.size.area()) {
          part = target_of(usual_field(grid.in(whole)));
          target = part.in({grid.level, 0, 0, grid.size});
        } else {
          target =
              sharp_fixed_.at(grid.level).get([&] { return target_of(fixed_.field(grid.level)); }).in(grid);
        }
      });
  return match_blocks({{source.cosine, source.sine}, source.gradient}, target, kSharpBlocksAcross, workers_);
}

template <class Measure>
double Overlay::measured(const Matrix3& matrix, double pixels, const Measure& measure) const {
  const std::optional<Grid> grid = grid_for(matrix, pixels, kUsualReach);
  if (!grid) return 0;
  return measure(moving_.pyramid().warp(grid->from_fixed() * matrix, grid->size),
                 grid->in(fixed_.pyramid().level(grid->level)));
}

double Overlay::opinion(const Matrix3& matrix) const {
  return measured(matrix, kNetworkPixels, [&](ImageView moving, ImageView fixed) {
    return network_opinion(moving, fixed, workers_);
  });
}

double Overlay::information(const Matrix3& matrix) const {
  constexpr double kPixels = 64;
  return measured(matrix, kPixels, mutual_information);
}

}  // namespace coalign
