// The distribution functions of statistics.hpp, apart because Boost.Math is slow to compile.
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <numbers>

#include "host/core/statistics.hpp"

namespace nadir {
namespace {

namespace policies = boost::math::policies;
/// NaN or infinity in place of an exception, and no long double.
using QuietMath = policies::policy<policies::domain_error<policies::ignore_error>,
                                   policies::overflow_error<policies::ignore_error>,
                                   policies::promote_double<false>>;
using StudentT = boost::math::students_t_distribution<double, QuietMath>;

}  // namespace

double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

double normal_quantile(double probability) {
  if (std::isnan(probability)) return undefined;
  return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * probability, QuietMath());
}

double student_t_cdf(double t, double degrees) { return cdf(StudentT(degrees), t); }

double student_t_quantile(double probability, double degrees) {
  return boost::math::quantile(StudentT(degrees), probability);
}

double chi_squared_tail(double statistic, double degrees) {
  if (!(statistic >= 0 && degrees > 0)) return undefined;
  if (std::isinf(statistic)) return 0;
  return boost::math::gamma_q(degrees / 2, statistic / 2, QuietMath());
}

}  // namespace nadir
