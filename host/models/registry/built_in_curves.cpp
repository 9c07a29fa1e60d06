// The one host file that includes the curves, in a folder of its own so that it is compiled alone.
#include "generated/curve_headers.hpp"
#include "host/models/describe_curve.hpp"
#include "kernels/models/registered_curves.hpp"

namespace nadir {

const std::vector<CurveSpec>& built_in_curves() {
  static const auto curves = std::apply(
      []<class... Curve, int... effects>(OneCurve<Curve, effects>...) {
        int index = 0;
        return std::vector{describe_curve<Curve, RegisteredCurves<effects>>(index++)...};
      },
      CurveList());
  return curves;
}

}  // namespace nadir
