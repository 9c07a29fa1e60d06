// Figures are well-formed whatever the data, and users' text stays text.
#include "host/report/report.hpp"

#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <pugixml.hpp>

#include "host/core/random.hpp"
#include "host/report/axis_map.hpp"
#include "host/report/figure.hpp"
#include "tests/support/files.hpp"

namespace nadir {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

std::vector<std::string> tick_labels(AxisScale scale, double low, double high) {
  const Panel panel{.x = {.scale = scale}, .layers = {{.x = {low, high}}}};
  std::vector<std::string> labels;
  for (const Tick& tick : AxisMap(panel, Direction::across).ticks(4)) labels.push_back(tick.label);
  return labels;
}

std::vector<double> awkward_numbers(Random& random) {
  constexpr std::array<double, 9> special{0,      1,   -1,       1e-320,   1e308,
                                          -1e308, NAN, HUGE_VAL, -HUGE_VAL};
  std::vector<double> numbers(random.index(5));
  for (double& number : numbers) {
    number = random.index(2) == 0 ? special.at(random.index(special.size()))
                                  : random.normal() * std::pow(10, 8 * random.normal());
  }
  return numbers;
}

Figure awkward_figure(Random& random) {
  Figure figure{.name = "awkward"};
  for (std::size_t count = 1 + random.index(3); count > 0; --count) {
    Panel& panel = figure.panels.emplace_back();
    for (Axis* axis : {&panel.x, &panel.y}) {
      axis->scale = static_cast<AxisScale>(random.index(names_of(AxisScale{}).size()));
      axis->categories.assign(random.index(4), "a");
      if (random.index(4) == 0) axis->max = random.normal();
    }
    for (std::size_t layers = random.index(4); layers > 0; --layers) {
      panel.layers.push_back({static_cast<Mark>(random.index(names_of(Mark{}).size())), "l",
                              awkward_numbers(random), awkward_numbers(random),
                              awkward_numbers(random), awkward_numbers(random),
                              awkward_numbers(random)});
    }
  }
  return figure;
}

TEST(Axes, TicksAreRoundValues) {
  EXPECT_THAT(tick_labels(AxisScale::linear, -0.1, 0.65), ElementsAre("0.0", "0.2", "0.4", "0.6"));
  EXPECT_THAT(tick_labels(AxisScale::log, 0.008, 20), ElementsAre("0.01", "0.1", "1", "10"));
  // 2024-01-01 is day 19723.
  EXPECT_THAT(tick_labels(AxisScale::calendar, 19723, 20050),
              ElementsAre("2024-01", "2024-04", "2024-07", "2024-10"));
}

TEST(Figures, AnyNumbersGiveWellFormedSvgAndSurviveSaving) {
  const testing::Scratch scratch;
  Random random(1, {});
  for (int trial = 0; trial < 1000; ++trial) {
    const Figure figure = awkward_figure(random);
    const std::string svg = draw_svg(figure);
    ASSERT_TRUE(pugi::xml_document().load_string(svg.c_str())) << svg;
    ASSERT_THAT(svg, Not(::testing::AnyOf(HasSubstr("nan"), HasSubstr("inf"))));
    save_report({.sections = {{"", {figure}}}}, scratch / "");
    ASSERT_EQ(draw_svg(std::get<Figure>(load_report(scratch / "").sections[0].items[0])), svg);
  }
}

TEST(Figures, TheCsvNamesCategoriesAndDates) {
  const testing::Scratch scratch;
  const Panel panel{"P",
                    {.scale = AxisScale::calendar},
                    category_axis("", {"a", "b"}),
                    {{Mark::points, "l", {19723}, {1}}}};
  draw_report({.sections = {{"", {Figure{.name = "f", .panels = {panel}}}}}}, scratch / "");
  EXPECT_EQ(testing::read_file(scratch / "figures/f.csv"),
            "panel,layer,mark,x,y,lower,upper,value\nP,l,points,2024-01-01,b,,,\n");
}

TEST(Reports, UsersTextStaysTextEverywhere) {
  const testing::Scratch scratch;
  const std::string id = "<script>\"&";
  const Panel panel{id,
                    category_axis(id, {id}),
                    {id},
                    {{Mark::bars, "=1+1", {0}, {1}}, {Mark::counts, id, {0}, {1}}}};
  const Figure figure{"../" + id, id, id, {panel}};
  const ResultTable table{{id}, {{id}}, id, id};
  draw_report({id, {id}, {id}, {{id, {id, figure, table}}}, {{id, {figure}}}, id, {table}},
              scratch / "");

  EXPECT_THAT(testing::read_file(scratch / "report.html"), Not(HasSubstr("<script")));
  pugi::xml_document svg;
  ASSERT_TRUE(svg.load_file((scratch / "figures/____script___.svg").c_str()));
  EXPECT_EQ(svg.child("svg").child_value("title"), id);
  EXPECT_THAT(testing::read_file(scratch / "figures/____script____2.csv"), HasSubstr(",'=1+1,"));
}

TEST(Reports, PagesRunOnInFurtherFilesUnderTenMegabytes) {
  const testing::Scratch scratch;
  Report report;
  for (int i = 0; i < 2000; ++i)
    report.pages.push_back({"Patient " + std::to_string(i), {std::string(6000, 'x')}});
  draw_report(report, scratch / "");
  EXPECT_LT(std::filesystem::file_size(scratch / "report.html"), 10'000'000U);
  EXPECT_NE(testing::read_file(scratch / "report-2.html").find("Patient 1999"), std::string::npos);
}

}  // namespace
}  // namespace nadir
