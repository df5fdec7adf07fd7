// What a refusal tells the user: the cause, then what to try.
#pragma once

#include <string>

#include "pipeline/search.hpp"

namespace coalign {

/// Why the vote of a search was not accepted, from that search alone.
[[nodiscard]] std::string reason_for_doubt(const Search& search);

/// What the first stage finds beyond the search that the options ask for; empty if nothing.
[[nodiscard]] std::string reason_beyond_search(const Search& search, ImageView moving, ImageView fixed,
                                               const RegisterOptions& options, Workers& workers);

/// Why an accepted pose of a nearly symmetric scene has left and right confused; empty if it has not.
[[nodiscard]] std::string reason_for_better_mirror(const Search& search, ImageView moving, ImageView fixed,
                                                   const RegisterOptions& options, Workers& workers);

/// Why an accepted pose is too uncertain for an overlap of this width; empty if it is not.
[[nodiscard]] std::string reason_for_inaccuracy(const Refinement& refinement, Transform transform,
                                                double width);

}  // namespace coalign
