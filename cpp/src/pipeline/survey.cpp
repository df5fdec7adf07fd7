#include "coalign/survey.hpp"

#include <stdexcept>

#include "pipeline/search.hpp"

namespace coalign {
namespace {

std::vector<Hypothesis> hypotheses_of(const std::string& proposer, Search& search) {
  auto hypotheses = search.propose(proposer);
  if (!hypotheses) throw std::invalid_argument("unknown proposer '" + proposer + "'");
  return std::move(*hypotheses);
}

}  // namespace

Findings survey(ImageView moving, ImageView fixed, const std::vector<std::string>& proposers,
                const RegisterOptions& options) {
  if (has_mirrored_prior(options, moving))
    throw std::invalid_argument("flip a mirrored image before training on it");
  const MemoryScope memory;
  Workers workers(options.execution);
  Search search(moving, fixed, {options.transform, options.prior}, false, options, workers);
  Findings findings = search.findings();
  for (const std::string& proposer : proposers)
    findings.proposals.push_back({proposer, hypotheses_of(proposer, search)});
  return findings;
}

std::vector<std::optional<Matrix3>> best_guesses(ImageView moving, ImageView fixed,
                                                 const std::vector<std::string>& proposers,
                                                 const RegisterOptions& options) {
  const MemoryScope memory;
  Workers workers(options.execution);
  Search search(moving, fixed, {options.transform, options.prior}, has_mirrored_prior(options, moving),
                options, workers);
  std::vector<std::optional<Matrix3>> guesses;
  for (const std::string& proposer : proposers) {
    const std::vector<Hypothesis> found = hypotheses_of(proposer, search);
    guesses.push_back(found.empty() ? std::nullopt
                                    : std::optional(search.refined(found.front().matrix).matrix));
  }
  return guesses;
}

}  // namespace coalign
