// Visit gradients a second on every back end, on one core or a full GPU, beside the limit.
#include <benchmark/benchmark.h>

#include <cmath>
#include <random>

#include "bench/kernels/timed.hpp"
#include "host/core/parallel.hpp"
#include "host/models/packed_cohort.hpp"

namespace nadir {
namespace {

struct Workload {
  std::string name;
  int patients;
  int fewest_visits;
  int most_visits;
  double detection_limit;
  ErrorScale error;
};

/// All patients share one curve; `trial` censors about a fifth of its visits.
CurveFit simulated_fit(const Workload& workload, std::vector<Patient>& patients) {
  std::mt19937 random(1);
  std::uniform_int_distribution visits(workload.fewest_visits, workload.most_visits);
  std::normal_distribution noise(0.0, 0.3);
  CurveFit fit{.model = {curve_named("biexponential"), {{workload.error}}}};
  patients.resize(workload.patients);
  for (Patient& patient : patients) {
    for (int visit = visits(random) - 1; visit >= 0; --visit) {
      const double day = 28.0 * visit;
      const double value =
          (std::exp(-0.03 * day) + 0.05 * std::exp(0.002 * day)) * std::exp(noise(random));
      patient.visits.insert(patient.visits.begin(), {day, std::max(value, workload.detection_limit),
                                                     value < workload.detection_limit});
    }
    fit.members.push_back({.patient = &patient});
  }
  return fit;
}

/// A kernel that is ready to launch. Several waves of blocks fill any GPU.
template <class Kernel>
class Launch {
 public:
  Launch(const Backend& backend, const CurveFit& fit, int repeats)
      : target_(backend.target),
        cohort_(backend, fit),
        results_(backend.buffer<double>(target_ == Target::cuda ? 8192 : 1)),
        view_(backend.buffer<TimedView>()),
        tasks_(backend.tasks<Kernel>(view_.input(), static_cast<int>(results_.size()))) {
    view_[0] = {cohort_.view(), {-3.5, -6, -2.5, 0.1}, repeats, results_.output()};
    run();
  }

  void run() const { run_tasks(target_, tasks_); }
  double result() const { return *(results_.end() - 1); }
  double passes() const { return static_cast<double>(tasks_.size()) * view_->repeats; }

 private:
  Target target_;
  PackedCohort cohort_;
  Buffer<double> results_;
  Buffer<TimedView> view_;
  Tasks tasks_;
};

void time_gradients(benchmark::State& state, const Backend& backend, const Workload& workload) {
  std::vector<Patient> patients;
  const CurveFit fit = simulated_fit(workload, patients);
  const Launch<TimedGradients> launch(backend, fit, 200);
  const Launch<TimedGradients> exact({usable_cpu_targets().front(), Precision::float64}, fit, 1);
  if (!(std::abs(launch.result() / exact.result() - 1) < 1e-4)) {
    state.SkipWithError("the gradient differs from that in double precision");
    return;
  }
  while (state.KeepRunning()) launch.run();
  double visits = 0;
  for (const Patient& patient : patients) visits += static_cast<double>(patient.visits.size());
  state.counters["visit_gradients"] = {visits * launch.passes(),
                                       benchmark::Counter::kIsIterationInvariantRate};
}

/// An exact visit with additive error takes two exp2 and 9 multiplications or multiply-adds. On a
/// CPU each exp2 is a polynomial of degree 5, or 11 in double precision.
void time_limit(benchmark::State& state, const Backend& backend, const Workload& workload) {
  std::vector<Patient> patients;
  const Launch<TimedPeak> launch(backend, simulated_fit(workload, patients), 2000);
  while (state.KeepRunning()) launch.run();
  const int degree = backend.precision == Precision::float32 ? 5 : 11;
  const int operations = backend.target == Target::cuda ? 2 : 9 + 2 * degree;
  state.counters["visit_gradients"] = {
      launch.passes() * workload.patients * peak_chains / operations,
      benchmark::Counter::kIsIterationInvariantRate};
}

void register_benchmarks(const Backend& backend) {
  const Workload even{"even", 256, 20, 20, 0, ErrorScale::additive};
  const Workload trial{"trial", 229, 5, 37, 0.08, ErrorScale::additive};
  const Workload lognormal{"lognormal", 256, 20, 20, 0, ErrorScale::lognormal};
  const bool single = backend.precision == Precision::float32;
  const auto add = [&](const std::string& name, auto function, const Workload& workload) {
    const std::string path =
        target_name(backend.target) + (single ? "/single/" : "/double/") + name;
    auto* added = benchmark::RegisterBenchmark(path.c_str(), function, backend, workload);
    if (backend.target == Target::cuda) added->UseRealTime();
  };
  // The compiler would vectorise the scalar peak loop.
  if (backend.target != Target::scalar) add("limit", time_limit, even);
  for (const Workload& workload : {even, trial, lognormal}) {
    add(workload.name, time_gradients, workload);
  }
}

}  // namespace
}  // namespace nadir

int main(int count, char** words) {
  benchmark::Initialize(&count, words);
  if (benchmark::ReportUnrecognizedArguments(count, words)) return 2;
  nadir::set_threads(1);
  std::vector<nadir::Target> targets = nadir::usable_cpu_targets();
  if (nadir::cuda_usable()) targets.push_back(nadir::Target::cuda);
  for (const nadir::Target target : targets) {
    nadir::register_benchmarks({target, nadir::Precision::float32});
    nadir::register_benchmarks({target, nadir::Precision::float64});
  }
  return benchmark::RunSpecifiedBenchmarks() > 0 ? 0 : 1;
}
