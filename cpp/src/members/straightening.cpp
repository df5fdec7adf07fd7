#include "members/straightening.hpp"

#include <Eigen/LU>
#include <stdexcept>

#include "coalign/geometry/fit.hpp"
#include "coalign/image/resample.hpp"
#include "geometry/box.hpp"

namespace coalign {

Straightening::Straightening(ImageView moving, const SearchSpace& space) : moving_(moving), space_(space) {
  if (!space_.prior) return;
  constexpr double kNegligible = 0.01;  // Of the image's side.
  constexpr double kMostGrowth = 1.25;  // How far the result reaches from its centre, in longer sides.
  Matrix3& prior = space_.prior->matrix;
  const Size size = size_of(moving);
  const Point centre = size.centre();
  if (!(linear_part(prior, centre).determinant() > 0)) {
    throw std::invalid_argument("the prior's matrix mirrors or collapses the moving image at its centre");
  }

  // Only what the answer may contain is taken out.
  const Matrix3 upright = nearest_in_family(prior, size, std::max(space.transform, Transform::similarity));
  prior = shift_by(map_point(prior, centre)) * turn_by(angle_at(upright, centre), scale_at(upright, centre)) *
          shift_by(-centre);
  const Matrix3 bend =
      shift_by(centre - map_point(invert(prior) * upright, centre)) * invert(prior) * upright;
  const bool bent = bend.allFinite() &&
                    corner_distance(bend, Matrix3::Identity(), size) > kNegligible * std::sqrt(size.area());
  if (!bent) return;

  const Box box = Box::of(size).mapped(bend);
  const Point half =
      (box.high - centre).cwiseMax(centre - box.low).cwiseMin(2 * kMostGrowth * centre.maxCoeff());
  if (!half.allFinite()) return;
  const Size canvas{std::max(16, static_cast<int>(2 * half.x()) + 1),
                    std::max(16, static_cast<int>(2 * half.y()) + 1)};
  matrix_ = shift_by(canvas.centre() - centre) * bend;
  prior = prior * shift_by(centre - canvas.centre());
  resampled_ = warp(moving, matrix_, canvas);
}

}  // namespace coalign
