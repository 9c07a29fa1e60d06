// The OU kernels against the multivariate normal that the model implies, written out in full.
#include <algorithm>
#include <numbers>

#include "host/core/statistics.hpp"
#include "host/models/ou/ou_posterior.hpp"
#include "kernels/samplers/nuts_view.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/ou_cohorts.hpp"

namespace nadir {
namespace {

/// Of the values after the first, with mu ~ Normal(process.mu, mu_sd). `process.tau` has the
/// jitter.
double dense_log_likelihood(OuKind kind, const OuSeries& series, const OuProcess& process,
                            double mu_sd) {
  const std::size_t n = series.transitions();
  const auto kept = [&](std::size_t from, std::size_t to) {
    return std::exp(-process.theta * (series.years[to] - series.years[from]));
  };
  const double noise = process.tau * process.tau;
  std::vector<double> state{kind == OuKind::latent ? noise : 0};
  for (std::size_t j = 1; j <= n; ++j) {
    const double gained =
        -std::expm1(-2 * process.theta * (series.years[j] - series.years[j - 1])) /
        (2 * process.theta);
    state.push_back(std::pow(kept(j - 1, j), 2) * state.back() +
                    process.sigma * process.sigma * gained + (kind == OuKind::direct ? noise : 0));
  }
  std::vector<std::vector<double>> factor(n + 1, std::vector<double>(n + 1));  // Cholesky's
  std::vector<double> z(n + 1);
  double total = 0;
  for (std::size_t j = 1; j <= n; ++j) {
    z[j] = series.values[j] - process.mu - (series.values[0] - process.mu) * kept(0, j);
    for (std::size_t k = 1; k <= j; ++k) {
      double entry = kept(k, j) * state[k] + mu_sd * mu_sd * (1 - kept(0, j)) * (1 - kept(0, k));
      if (k == j && kind == OuKind::latent) entry += noise;
      for (std::size_t m = 1; m < k; ++m) entry -= factor[j][m] * factor[k][m];
      factor[j][k] = k == j ? std::sqrt(entry) : entry / factor[k][k];
      z[j] = k == j ? z[j] / factor[j][j] : z[j] - factor[j][k] * z[k];
    }
    total -= z[j] * z[j] / 2 + std::log(factor[j][j]) + std::log(2 * std::numbers::pi) / 2;
  }
  return total;
}

/// In the unit of the priors, and with the kernel's choice of constant.
double dense_log_posterior(const OuModel& model, const OuCohort& cohort,
                           const std::vector<double>& u) {
  const std::size_t groups = cohort.groups.size();
  std::vector<double> x;
  double total = 0;
  for (const OuPrior& prior : ou_coordinate_priors(model, groups)) {
    const double at = u[x.size()];
    const double linked = prior.link == OuLink::softplus
                              ? std::log1p(std::exp(at))
                              : (prior.link == OuLink::exp ? std::exp(at) : at);
    x.push_back(prior.floor + prior.gain * linked);
    if (prior.sd > 0) total -= std::pow((at - prior.centre) / prior.sd, 2) / 2;
    if (prior.half_normal > 0)
      total -= std::pow(x.back() / prior.half_normal, 2) / 2 + std::log1p(std::exp(-at));
  }
  for (OuSeries series : cohort.series) {
    for (double& value : series.values) value = (value - model.origin) / model.unit;
    const OuProcess process{x[2 * groups + 1], x[series.group], x[groups + series.group],
                            std::hypot(x[2 * groups], std::sqrt(model.jitter))};
    total += dense_log_likelihood(model.kind, series, process, x[2 * groups + 2]) +
             static_cast<double>(series.transitions()) * std::log(2 * std::numbers::pi) / 2;
  }
  return total;
}

/// One chain, warmed up, whose state can be read after each draw.
class WatchedOuChain {
 public:
  WatchedOuChain(const Backend& backend, const OuModel& model, const OuCohort& cohort)
      : backend_(backend),
        posterior_(ou_posterior(model, cohort)),
        layout_(posterior_->layout(settings_)),
        chains_(posterior_->start(backend, settings_, {1, 2})),
        draw_(backend.buffer<float>(layout_.columns())) {
    for (Tasks tasks; !(tasks = chains_->warm_up()).empty();) run_tasks(backend.target, tasks);
  }

  void step() {
    const Tasks tasks = chains_->sample({draw_.output(), 1, 1, draw_.size()}, 1);
    run_tasks(backend_.target, tasks);
    view_ = testing::download(backend_, static_cast<const NutsView*>(tasks[0].call.view), 1)[0];
  }

  double operator()(std::string_view variable, std::size_t element = 0) const {
    return draw_[layout_.column(variable) + element];
  }

  std::vector<double> vector(int which, std::size_t size) const {
    const std::size_t first = view_.offset(0, which);
    const std::vector<double> all = testing::download(backend_, view_.workspace, first + size);
    return {all.begin() + static_cast<std::ptrdiff_t>(first), all.end()};
  }

 private:
  SamplerSettings settings_{.chains = 1, .warmup = 60, .target_acceptance = 0.8, .max_depth = 6};
  Backend backend_;
  std::shared_ptr<const Posterior> posterior_;
  DrawLayout layout_;
  std::unique_ptr<Chains> chains_;
  Buffer<float> draw_;
  NutsView view_;
};

void expect_exact_ou_gradient(const Backend& backend, const OuModel& model,
                              const OuCohort& cohort) {
  const bool single = backend.precision == Precision::float32;
  const std::vector<OuPrior> priors = ou_coordinate_priors(model, cohort.groups.size());
  WatchedOuChain chain(backend, model, cohort);
  for (int draw = 0; draw < 3; ++draw) {
    chain.step();
    const std::vector<double> u = chain.vector(nuts_vector::position, priors.size());
    const std::vector<double> gradient = chain.vector(nuts_vector::gradient, priors.size());
    EXPECT_NEAR(chain("lp"), dense_log_posterior(model, cohort, u), single ? 2e-3 : 1e-4);
    for (std::size_t i = 0; i < u.size(); ++i) {
      const auto moved = [&](double by) {
        std::vector<double> at = u;
        at[i] += by;
        return dense_log_posterior(model, cohort, at);
      };
      if (priors[i].fixed()) continue;
      EXPECT_NEAR(gradient[i], (moved(1e-5) - moved(-1e-5)) / 2e-5, single ? 2e-3 : 1e-5) << i;
    }
  }
}

std::vector<int> awkward_visit_counts() {
  std::vector<int> visits{2, 31, 32, 33};
  for (int i = 0; i < 31; ++i) visits.push_back(2 + i % 5);
  return visits;
}

NADIR_BACKEND_SUITE(OuKernel);

TEST_P(OuKernel, DensityAndGradientMatchTheDenseNormal) {
  for (const OuKind kind : {OuKind::direct, OuKind::latent}) {
    OuModel model = testing::default_ou_model(kind);
    expect_exact_ou_gradient(GetParam(), model, testing::ragged_ou_cohort(model, {3}, 1));
    model.origin = 5000;
    model.unit = 40;
    expect_exact_ou_gradient(GetParam(), model,
                             testing::ragged_ou_cohort(model, awkward_visit_counts(), 17));
  }
}

TEST_P(OuKernel, StaysExactWithThetaNearZeroAndFixedParameters) {
  for (const OuKind kind : {OuKind::direct, OuKind::latent}) {
    OuModel model = testing::default_ou_model(kind);
    model.theta = {.link = OuLink::exp, .centre = std::log(1e-8), .sd = 1};
    model.tau = OuPrior::fixed_at(0.2);
    model.mu_sd = OuPrior::fixed_at(2.5);
    expect_exact_ou_gradient(GetParam(), model, testing::ragged_ou_cohort(model, {9, 4, 12}, 2));
  }
}

/// The log-likelihood is a quadratic in mu, so three of its values give mu's exact conditional.
TEST_P(OuKernel, DrawsEachLevelFromItsConditionalAndRecordsItsLikelihood) {
  for (const OuKind kind : {OuKind::direct, OuKind::latent}) {
    OuModel model = testing::default_ou_model(kind);
    model.pointwise = true;
    model.origin = -3;
    model.unit = 2;
    const OuCohort cohort = testing::ragged_ou_cohort(model, awkward_visit_counts(), 3);
    WatchedOuChain chain(GetParam(), model, cohort);
    std::vector<double> scores;
    for (int draw = 0; draw < 200; ++draw) {
      chain.step();
      for (std::size_t i = 0; i < cohort.series.size(); ++i) {
        const OuSeries& series = cohort.series[i];
        const auto given = [&](double mu) {
          const OuProcess process{mu, chain("theta", series.group), chain("sigma", series.group),
                                  chain("tau")};
          return ou_log_likelihood(model, process, series.years, series.values);
        };
        const double mu = chain("mu", i);
        ASSERT_NEAR(chain("log_likelihood", i), given(mu), 2e-3);
        const double prior_precision = std::pow(chain("mu_sd"), -2);
        const double precision = 2 * given(mu) - given(mu + 1) - given(mu - 1) + prior_precision;
        const double slope =
            (given(mu + 1) - given(mu - 1)) / 2 - (mu - chain("mu_mean")) * prior_precision;
        scores.push_back(slope / std::sqrt(precision));
      }
    }
    EXPECT_NEAR(mean(scores), 0, 4 / std::sqrt(scores.size()));
    EXPECT_NEAR(variance(scores), 1, 4 * std::sqrt(2.0 / scores.size()));
  }
}

TEST(OuModel, HostLikelihoodMatchesTheDenseNormal) {
  for (const OuKind kind : {OuKind::direct, OuKind::latent}) {
    const OuModel model = testing::default_ou_model(kind);
    for (const OuSeries& series : testing::ragged_ou_cohort(model, {2, 7, 200}, 1).series) {
      EXPECT_NEAR(ou_log_likelihood(model, {0.3, 1.7, 0.6, 0.25}, series.years, series.values),
                  dense_log_likelihood(kind, series, {0.3, 1.7, 0.6, std::hypot(0.25, 1e-4)}, 0),
                  1e-8);
    }
  }
}

/// The score has mean 0 only where the data come from the likelihood's own law.
TEST(OuModel, SimulatorFollowsTheLikelihood) {
  const std::vector<double> years{0, 0.02, 0.3, 0.31, 2};
  const OuProcess truth{0.2, 1.5, 0.5, 0.3};
  for (const OuKind kind : {OuKind::direct, OuKind::latent}) {
    const OuModel model = testing::default_ou_model(kind);
    Random random(3, {});
    for (double OuProcess::* parameter :
         {&OuProcess::mu, &OuProcess::theta, &OuProcess::sigma, &OuProcess::tau}) {
      OuProcess above = truth;
      OuProcess below = truth;
      above.*parameter += 1e-4;
      below.*parameter -= 1e-4;
      std::vector<double> scores(5000);
      for (double& score : scores) {
        const std::vector<double> values = simulate_ou_values(model, truth, years, 1, random);
        score = ou_log_likelihood(model, above, years, values) -
                ou_log_likelihood(model, below, years, values);
      }
      EXPECT_NEAR(mean(scores), 0, 4 * standard_deviation(scores) / std::sqrt(scores.size()));
    }
  }
}

}  // namespace
}  // namespace nadir
