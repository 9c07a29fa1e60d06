#include "host/models/ou/ou_paths.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/statistics.hpp"
#include "host/diagnostics/draws.hpp"

namespace nadir {
namespace {

/// Works through the cohort a block at a time, in the unit of the priors.
class OuPathBlocks {
 public:
  static constexpr std::size_t block = 256;

  OuPathBlocks(const Backend& backend, const DrawStore& store, const OuModel& model,
               const OuCohort& cohort, int draws, double mass)
      : backend_(backend),
        store_(store),
        model_(model),
        cohort_(cohort),
        view_(backend.buffer<OuPredictive::View>()) {
    draws = static_cast<int>(std::min<std::size_t>(draws, store.chains() * store.draws()));
    arrays_ = RealBuffer(backend, std::min(block, cohort.series.size()) * backend.padded(draws) *
                                      OuPredictive::fields);
    view_[0] = {.kind = model.kind,
                .draws = draws,
                .padded_draws = backend.padded(draws),
                .jitter = model.jitter,
                .tail = (1 - mass) / 2,
                .tail_z = normal_quantile((1 + mass) / 2),
                .arrays = arrays_.view()};
    for (std::size_t group = 0; group < cohort.groups.size(); ++group) {
      theta_.push_back(spaced("theta", group, 0, 1));
      sigma_.push_back(spaced("sigma", group, 0, model.unit));
    }
    tau_ = spaced("tau", 0, 0, model.unit);
  }

  /// Adds the paths of the next block.
  void extend(std::vector<OuPath>& paths) {
    const std::size_t first = paths.size();
    const auto series =
        std::span(cohort_.series).subspan(first, std::min(block, cohort_.series.size() - first));
    const auto first_visit = backend_.buffer<int>(series.size() + 1);
    for (std::size_t i = 0; i < series.size(); ++i) {
      first_visit[i + 1] = first_visit[i] + static_cast<int>(series[i].years.size());
    }
    const auto years = backend_.buffer<double>(first_visit[series.size()]);
    const auto values = backend_.buffer<double>(years.size());
    const auto predictions = backend_.buffer<OuPrediction>(years.size());
    for (std::size_t i = 0; i < series.size(); ++i) {
      std::copy(series[i].years.begin(), series[i].years.end(), &years[first_visit[i]]);
      std::transform(series[i].values.begin(), series[i].values.end(), &values[first_visit[i]],
                     [&](double value) { return (value - model_.origin) / model_.unit; });
      fill(i, OuPredictive::theta, theta_[series[i].group]);
      fill(i, OuPredictive::sigma, sigma_[series[i].group]);
      fill(i, OuPredictive::tau, tau_);
      fill(i, OuPredictive::mu, spaced("mu", first + i, model_.origin, model_.unit));
    }
    view_->first_visit = first_visit.input();
    view_->years = years.input();
    view_->values = values.input();
    view_->predictions = predictions.output();
    run_tasks(backend_.target,
              backend_.tasks<OuPredictive>(view_.input(), static_cast<int>(series.size())));
    for (std::size_t i = 0; i < series.size(); ++i) {
      paths.push_back(in_own_unit(series[i], &predictions[first_visit[i]]));
    }
  }

 private:
  std::vector<double> spaced(std::string_view variable, std::size_t element, double origin,
                             double unit) const {
    std::vector<double> some =
        spaced_draws(store_, store_.layout().column(variable) + element, view_->draws);
    for (double& draw : some) draw = (draw - origin) / unit;
    return some;
  }

  void fill(std::size_t patient, int field, const std::vector<double>& draws) const {
    const std::size_t start = patient * view_->padded_draws * OuPredictive::fields;
    const int width = backend_.width();
    for (int first = 0; first < view_->draws; first += width) {
      const std::size_t at = start + packed_index(first, field, OuPredictive::fields, width);
      for (int i = 0; i < std::min(width, view_->draws - first); ++i) {
        arrays_.set(at + i, draws[first + i]);
      }
    }
  }

  OuPath in_own_unit(const OuSeries& series, const OuPrediction* predicted) const {
    const auto own = [&](double value) { return model_.origin + model_.unit * value; };
    const double start = series.values.front();
    OuPath path{{start, start, start, start, undefined, undefined}};
    for (const OuPrediction& next : std::span(predicted + 1, series.transitions())) {
      path.push_back({own(next.mean), own(next.lower), own(next.median), own(next.upper),
                      own(next.one_step), next.log_likelihood - std::log(model_.unit)});
    }
    return path;
  }

  Backend backend_;
  const DrawStore& store_;
  const OuModel& model_;
  const OuCohort& cohort_;
  Buffer<OuPredictive::View> view_;
  RealBuffer arrays_;
  std::vector<std::vector<double>> theta_;
  std::vector<std::vector<double>> sigma_;
  std::vector<double> tau_;
};

}  // namespace

std::vector<OuPath> predict_ou_paths(const Backend& backend, const DrawStore& store,
                                     const OuModel& model, const OuCohort& cohort, int draws,
                                     double mass, const Context& context) {
  OuPathBlocks blocks(backend, store, model, cohort, draws, mass);
  std::vector<OuPath> paths;
  while (paths.size() < cohort.series.size()) {
    context.throw_if_cancelled();
    blocks.extend(paths);
  }
  return paths;
}

}  // namespace nadir
