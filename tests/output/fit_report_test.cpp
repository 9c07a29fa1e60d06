// A curve fit's report, made as users make it.
#include <gmock/gmock.h>

#include <cmath>

#include "host/report/fit/patient_panel.hpp"
#include "host/report/report.hpp"
#include "tests/support/files.hpp"

namespace nadir {
namespace {

Figure figure_named(const Report& report, const std::string& name) {
  for (const ReportSection& section : report.sections) {
    for (const ReportItem& item : section.items) {
      const auto* figure = std::get_if<Figure>(&item);
      if (figure != nullptr && figure->name == name) return *figure;
    }
  }
  throw std::out_of_range(name);
}

TEST(PatientPanel, DrawsTheCurveItsResistantPartAndAFallingProgressionLine) {
  const Patient patient{"A", {{0, 2}, {50, 1}, {100, 1.2}}};
  const ProgressionRule rule{.rise = 0.5, .ratio = 1.25};
  const PatientCurve curve =
      patient_curve(curve_named("biexponential"), {{-0.02, 0.01, 0.1, 2}}, 100);
  const Panel panel = patient_panel(patient, {}, curve, {.rule = rule});
  EXPECT_NEAR(panel.layers[0].y.back(), 2 * (0.1 * std::exp(1) + 0.9 * std::exp(-2)), 1e-4);
  EXPECT_NEAR(panel.layers[1].y.front(), 0.2, 1e-4);
  EXPECT_NEAR(panel.layers[1].y.back(), 0.2 * std::exp(1), 1e-4);
  EXPECT_THAT(panel.layers[2].y, ::testing::ElementsAre(2.5, 1.5, 1.5));
}

/// The share of observed percentiles that lie within their simulated bands.
double share_within_bands(const testing::Scratch& scratch, const std::string& model) {
  scratch.nadir("fit " + model +
                " c/measurements.csv --unit g/dL --draws 100 --threads 1 --force --out fit");
  const Panel panel = figure_named(load_report(scratch / "fit"), "predictive_check").panels.front();
  double within = 0;
  double all = 0;
  for (std::size_t band = 0; band < 3; ++band) {
    const std::vector<double>& observed = panel.layers[band + 3].y;
    for (std::size_t bin = 0; bin < observed.size(); ++bin, ++all) {
      within += observed[bin] >= panel.layers[band].lower[bin] &&
                        observed[bin] <= panel.layers[band].upper[bin]
                    ? 1
                    : 0;
    }
  }
  return within / all;
}

TEST(PredictiveCheck, PassesTheTrueModelDespiteDropoutAndFailsAWrongOne) {
  const testing::Scratch scratch;
  ASSERT_EQ(scratch.nadir("simulate biexponential --size 300 --out c").status, 0);
  EXPECT_GT(share_within_bands(scratch, "biexponential"), 0.8);
  EXPECT_LT(share_within_bands(scratch, "stein-fojo"), 0.7);
}

TEST(FitReport, OddIdsStayTextAndAnUnknownOneIsRefused) {
  const testing::Scratch scratch;
  std::string data = "patient,time,value\n";
  for (const std::string id : {"<script>", "=1+1", "007"}) {
    for (const char* visit : {",0,3\n", ",28,1.4\n", ",56,0.9\n", ",84,1.1\n"}) data += id + visit;
  }
  scratch.write("m.csv", data);
  const std::string fit = "fit biexponential m.csv --draws 20 --threads 1 --out fit";
  EXPECT_EQ(scratch.nadir(fit + " --show 7").status, 2);
  EXPECT_FALSE(std::filesystem::exists(scratch / "fit"));

  ASSERT_EQ(scratch.nadir(fit).status, 3);
  const std::string page = testing::read_file(scratch / "fit/report.html");
  EXPECT_EQ(page.find("<script"), std::string::npos);
  EXPECT_NE(page.find(">&lt;script&gt;</text>"), std::string::npos);
  const std::string csv = testing::read_file(scratch / "fit/figures/patients.csv");
  EXPECT_NE(csv.find("\n'=1+1,"), std::string::npos);
  EXPECT_NE(csv.find("\n007,"), std::string::npos);

  std::filesystem::remove(scratch / "fit/report.html");
  EXPECT_EQ(scratch.nadir("report fit").status, 0);
  EXPECT_EQ(testing::read_file(scratch / "fit/report.html"), page);
}

}  // namespace
}  // namespace nadir
